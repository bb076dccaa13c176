// Four sweeps of a three-point average, copied back after each.
func.func @smooth_1d(%u: memref<34xf32>, %next: memref<34xf32>) {
  %third = arith.constant 0.33333334 : f32
  affine.for %sweep = 0 to 4 {
    affine.for %i = 1 to 33 {
      %left = affine.load %u[%i - 1] : memref<34xf32>
      %centre = affine.load %u[%i] : memref<34xf32>
      %right = affine.load %u[%i + 1] : memref<34xf32>
      %pair = arith.addf %left, %centre : f32
      %sum = arith.addf %pair, %right : f32
      %mean = arith.mulf %sum, %third : f32
      affine.store %mean, %next[%i] : memref<34xf32>
    }
    affine.for %i = 1 to 33 {
      %mean = affine.load %next[%i] : memref<34xf32>
      affine.store %mean, %u[%i] : memref<34xf32>
    }
  }
  return
}
