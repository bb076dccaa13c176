// The five-point Laplacian.
func.func @laplace_2d(%in: memref<18x18xi32>, %out: memref<16x16xi32>) {
  %four = arith.constant 4 : i32
  affine.for %y = 0 to 16 {
    affine.for %x = 0 to 16 {
      %north = affine.load %in[%y, %x + 1] : memref<18x18xi32>
      %south = affine.load %in[%y + 2, %x + 1] : memref<18x18xi32>
      %west = affine.load %in[%y + 1, %x] : memref<18x18xi32>
      %east = affine.load %in[%y + 1, %x + 2] : memref<18x18xi32>
      %centre = affine.load %in[%y + 1, %x + 1] : memref<18x18xi32>
      %vertical = arith.addi %north, %south : i32
      %horizontal = arith.addi %west, %east : i32
      %around = arith.addi %vertical, %horizontal : i32
      %weight = arith.muli %centre, %four : i32
      %result = arith.subi %around, %weight : i32
      affine.store %result, %out[%y, %x] : memref<16x16xi32>
    }
  }
  return
}
