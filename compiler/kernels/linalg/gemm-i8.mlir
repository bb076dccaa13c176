// A quantised matrix product with 32-bit accumulators.
func.func @gemm_i8(%A: memref<8x12xi8>, %B: memref<12x8xi8>, %C: memref<8x8xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %total = affine.for %k = 0 to 12 iter_args(%sum = %zero) -> i32 {
        %a = affine.load %A[%i, %k] : memref<8x12xi8>
        %b = affine.load %B[%k, %j] : memref<12x8xi8>
        %wide_a = arith.extsi %a : i8 to i32
        %wide_b = arith.extsi %b : i8 to i32
        %product = arith.muli %wide_a, %wide_b : i32
        %next = arith.addi %sum, %product : i32
        affine.yield %next : i32
      }
      affine.store %total, %C[%i, %j] : memref<8x8xi32>
    }
  }
  return
}
