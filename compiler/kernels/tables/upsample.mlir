// Doubles the sample rate, with one gain for each phase.
memref.global "private" constant @gains : memref<2xi32> = dense<[256, -181]>

func.func @upsample(%in: memref<16xi32>, %out: memref<32xi32>) {
  %gains = memref.get_global @gains : memref<2xi32>
  affine.for %i = 0 to 32 {
    %sample = affine.load %in[%i floordiv 2] : memref<16xi32>
    %gain = affine.load %gains[%i mod 2] : memref<2xi32>
    %result = arith.muli %sample, %gain : i32
    affine.store %result, %out[%i] : memref<32xi32>
  }
  return
}
