// 2x2 pooling with a stride of two.
func.func @max_pool(%in: memref<16x16xi8>, %out: memref<8x8xi8>) {
  affine.for %y = 0 to 8 {
    affine.for %x = 0 to 8 {
      %a = affine.load %in[%y * 2, %x * 2] : memref<16x16xi8>
      %b = affine.load %in[%y * 2, %x * 2 + 1] : memref<16x16xi8>
      %c = affine.load %in[%y * 2 + 1, %x * 2] : memref<16x16xi8>
      %d = affine.load %in[%y * 2 + 1, %x * 2 + 1] : memref<16x16xi8>
      %top = arith.maxsi %a, %b : i8
      %bottom = arith.maxsi %c, %d : i8
      %largest = arith.maxsi %top, %bottom : i8
      affine.store %largest, %out[%y, %x] : memref<8x8xi8>
    }
  }
  return
}
