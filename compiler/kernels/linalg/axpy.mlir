// y += a * x
func.func @axpy(%a: f64, %x: memref<64xf64>, %y: memref<64xf64>) {
  affine.for %i = 0 to 64 {
    %xi = affine.load %x[%i] : memref<64xf64>
    %yi = affine.load %y[%i] : memref<64xf64>
    %scaled = arith.mulf %a, %xi : f64
    %sum = arith.addf %yi, %scaled : f64
    affine.store %sum, %y[%i] : memref<64xf64>
  }
  return
}
