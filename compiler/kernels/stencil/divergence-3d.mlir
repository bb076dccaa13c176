// Forward differences along three axes.
func.func @divergence_3d(%f: memref<9x9x9xf32>, %out: memref<8x8x8xf32>) {
  %three = arith.constant 3.0 : f32
  affine.for %z = 0 to 8 {
    affine.for %y = 0 to 8 {
      affine.for %x = 0 to 8 {
        %here = affine.load %f[%z, %y, %x] : memref<9x9x9xf32>
        %dz = affine.load %f[%z + 1, %y, %x] : memref<9x9x9xf32>
        %dy = affine.load %f[%z, %y + 1, %x] : memref<9x9x9xf32>
        %dx = affine.load %f[%z, %y, %x + 1] : memref<9x9x9xf32>
        %two = arith.addf %dz, %dy : f32
        %ahead = arith.addf %two, %dx : f32
        %behind = arith.mulf %here, %three : f32
        %result = arith.subf %ahead, %behind : f32
        affine.store %result, %out[%z, %y, %x] : memref<8x8x8xf32>
      }
    }
  }
  return
}
