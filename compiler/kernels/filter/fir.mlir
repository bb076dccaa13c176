// An eight-tap fixed-point filter.
func.func @fir(%taps: memref<8xi16>, %in: memref<39xi16>, %out: memref<32xi16>) {
  %zero = arith.constant 0 : i32
  %fraction_bits = arith.constant 4 : i32
  affine.for %n = 0 to 32 {
    %total = affine.for %k = 0 to 8 iter_args(%sum = %zero) -> i32 {
      %tap = affine.load %taps[%k] : memref<8xi16>
      %sample = affine.load %in[%n - %k + 7] : memref<39xi16>
      %wide_tap = arith.extsi %tap : i16 to i32
      %wide_sample = arith.extsi %sample : i16 to i32
      %product = arith.muli %wide_tap, %wide_sample : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    %scaled = arith.shrsi %total, %fraction_bits : i32
    %result = arith.trunci %scaled : i32 to i16
    affine.store %result, %out[%n] : memref<32xi16>
  }
  return
}
