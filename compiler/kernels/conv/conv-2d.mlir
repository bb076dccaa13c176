// A 3x3 convolution.
func.func @conv_2d(%image: memref<14x14xf32>, %weights: memref<3x3xf32>, %out: memref<12x12xf32>) {
  affine.for %y = 0 to 12 {
    affine.for %x = 0 to 12 {
      affine.for %ky = 0 to 3 {
        affine.for %kx = 0 to 3 {
          %pixel = affine.load %image[%y + %ky, %x + %kx] : memref<14x14xf32>
          %weight = affine.load %weights[%ky, %kx] : memref<3x3xf32>
          %old = affine.load %out[%y, %x] : memref<12x12xf32>
          %product = arith.mulf %pixel, %weight : f32
          %new = arith.addf %old, %product : f32
          affine.store %new, %out[%y, %x] : memref<12x12xf32>
        }
      }
    }
  }
  return
}
