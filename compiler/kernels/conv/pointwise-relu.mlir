// A 1x1 convolution over channels, then a ReLU that can fuse with it.
func.func @pointwise_relu(%in: memref<16x4xf32>, %weights: memref<4xf32>, %out: memref<16xf32>) {
  %zero = arith.constant 0.0 : f32
  %mixed = memref.alloc() : memref<16xf32>
  affine.for %p = 0 to 16 {
    affine.store %zero, %mixed[%p] : memref<16xf32>
    affine.for %c = 0 to 4 {
      %x = affine.load %in[%p, %c] : memref<16x4xf32>
      %w = affine.load %weights[%c] : memref<4xf32>
      %old = affine.load %mixed[%p] : memref<16xf32>
      %product = arith.mulf %x, %w : f32
      %new = arith.addf %old, %product : f32
      affine.store %new, %mixed[%p] : memref<16xf32>
    }
  }
  affine.for %p = 0 to 16 {
    %x = affine.load %mixed[%p] : memref<16xf32>
    %positive = arith.maxnumf %x, %zero : f32
    affine.store %positive, %out[%p] : memref<16xf32>
  }
  return
}
