// Relaxation in place: each point depends on the two just written.
func.func @relax_in_place(%u: memref<13x13xf64>) {
  %half = arith.constant 0.5 : f64
  affine.for %y = 1 to 13 {
    affine.for %x = 1 to 13 {
      %above = affine.load %u[%y - 1, %x] : memref<13x13xf64>
      %left = affine.load %u[%y, %x - 1] : memref<13x13xf64>
      %sum = arith.addf %above, %left : f64
      %mean = arith.mulf %sum, %half : f64
      affine.store %mean, %u[%y, %x] : memref<13x13xf64>
    }
  }
  return
}
