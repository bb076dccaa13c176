// Marks the pixels at which the gradient exceeds a threshold.
func.func @edge_threshold(%threshold: i32, %image: memref<17x17xi32>, %edges: memref<16x16xi8>) {
  %on = arith.constant -1 : i8
  %off = arith.constant 0 : i8
  affine.for %y = 0 to 16 {
    affine.for %x = 0 to 16 {
      %here = affine.load %image[%y, %x] : memref<17x17xi32>
      %right = affine.load %image[%y, %x + 1] : memref<17x17xi32>
      %below = affine.load %image[%y + 1, %x] : memref<17x17xi32>
      %dx = arith.subi %right, %here : i32
      %dy = arith.subi %below, %here : i32
      %across = math.absi %dx : i32
      %down = math.absi %dy : i32
      %gradient = arith.addi %across, %down : i32
      %steep = arith.cmpi sgt, %gradient, %threshold : i32
      %mark = arith.select %steep, %on, %off : i8
      affine.store %mark, %edges[%y, %x] : memref<16x16xi8>
    }
  }
  return
}
