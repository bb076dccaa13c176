// A sparse matrix with four entries a row, times a dense vector.
func.func @sparse_gather(%values: memref<16x4xf32>, %columns: memref<16x4xi32>, %x: memref<16xf32>, %y: memref<16xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %row = 0 to 16 {
    %total = affine.for %k = 0 to 4 iter_args(%sum = %zero) -> f32 {
      %value = affine.load %values[%row, %k] : memref<16x4xf32>
      %column = affine.load %columns[%row, %k] : memref<16x4xi32>
      %index = arith.index_cast %column : i32 to index
      %xj = memref.load %x[%index] : memref<16xf32>
      %product = arith.mulf %value, %xj : f32
      %next = arith.addf %sum, %product : f32
      affine.yield %next : f32
    }
    affine.store %total, %y[%row] : memref<16xf32>
  }
  return
}
