// y += transpose(A) * (A * x), through a local buffer.
func.func @normal_equations(%A: memref<12x8xf64>, %x: memref<8xf64>, %y: memref<8xf64>) {
  %zero = arith.constant 0.0 : f64
  %Ax = memref.alloc() : memref<12xf64>
  affine.for %i = 0 to 12 {
    affine.store %zero, %Ax[%i] : memref<12xf64>
    affine.for %j = 0 to 8 {
      %a = affine.load %A[%i, %j] : memref<12x8xf64>
      %xj = affine.load %x[%j] : memref<8xf64>
      %old = affine.load %Ax[%i] : memref<12xf64>
      %product = arith.mulf %a, %xj : f64
      %new = arith.addf %old, %product : f64
      affine.store %new, %Ax[%i] : memref<12xf64>
    }
  }
  affine.for %i = 0 to 12 {
    affine.for %j = 0 to 8 {
      %a = affine.load %A[%i, %j] : memref<12x8xf64>
      %t = affine.load %Ax[%i] : memref<12xf64>
      %old = affine.load %y[%j] : memref<8xf64>
      %product = arith.mulf %a, %t : f64
      %new = arith.addf %old, %product : f64
      affine.store %new, %y[%j] : memref<8xf64>
    }
  }
  memref.dealloc %Ax : memref<12xf64>
  return
}
