// A five-tap convolution that reads zeros beyond both ends.
func.func @padded_conv_1d(%in: memref<20xi32>, %weights: memref<5xi32>, %out: memref<20xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 20 {
    affine.store %zero, %out[%i] : memref<20xi32>
    affine.for %k = 0 to 5 {
      affine.if affine_set<(i, k) : (i + k - 2 >= 0, 21 - i - k >= 0)>(%i, %k) {
        %sample = affine.load %in[%i + %k - 2] : memref<20xi32>
        %weight = affine.load %weights[%k] : memref<5xi32>
        %old = affine.load %out[%i] : memref<20xi32>
        %product = arith.muli %sample, %weight : i32
        %new = arith.addi %old, %product : i32
        affine.store %new, %out[%i] : memref<20xi32>
      }
    }
  }
  return
}
