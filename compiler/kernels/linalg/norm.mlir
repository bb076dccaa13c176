// The Euclidean norm, through a call to a dot product.
func.func @dot(%x: memref<32xf32>, %y: memref<32xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %total = affine.for %i = 0 to 32 iter_args(%sum = %zero) -> f32 {
    %xi = affine.load %x[%i] : memref<32xf32>
    %yi = affine.load %y[%i] : memref<32xf32>
    %product = arith.mulf %xi, %yi : f32
    %next = arith.addf %sum, %product : f32
    affine.yield %next : f32
  }
  return %total : f32
}

func.func @norm(%x: memref<32xf32>) -> f32 {
  %squares = func.call @dot(%x, %x) : (memref<32xf32>, memref<32xf32>) -> f32
  %length = math.sqrt %squares : f32
  return %length : f32
}
