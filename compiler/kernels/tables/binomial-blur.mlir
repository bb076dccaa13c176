// A blur whose weights are a constant table.
memref.global "private" constant @binomial : memref<5xf32> = dense<[0.0625, 0.25, 0.375, 0.25, 0.0625]>

func.func @binomial_blur(%in: memref<36xf32>, %out: memref<32xf32>) {
  %zero = arith.constant 0.0 : f32
  %weights = memref.get_global @binomial : memref<5xf32>
  affine.for %i = 0 to 32 {
    %total = affine.for %k = 0 to 5 iter_args(%sum = %zero) -> f32 {
      %sample = affine.load %in[%i + %k] : memref<36xf32>
      %weight = affine.load %weights[%k] : memref<5xf32>
      %product = arith.mulf %sample, %weight : f32
      %next = arith.addf %sum, %product : f32
      affine.yield %next : f32
    }
    affine.store %total, %out[%i] : memref<32xf32>
  }
  return
}
