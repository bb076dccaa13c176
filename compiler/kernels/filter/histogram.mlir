// Counts samples by their low four bits.
func.func @histogram(%samples: memref<64xi32>, %bins: memref<16xi32>) {
  %one = arith.constant 1 : i32
  %low_bits = arith.constant 15 : i32
  affine.for %i = 0 to 64 {
    %sample = affine.load %samples[%i] : memref<64xi32>
    %key = arith.andi %sample, %low_bits : i32
    %bin = arith.index_cast %key : i32 to index
    %old = memref.load %bins[%bin] : memref<16xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%bin] : memref<16xi32>
  }
  return
}
