func.func @scale(%gain: i32, %data: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %data[%i] : memref<8xi32>
    %new = arith.muli %old, %gain : i32
    affine.store %new, %data[%i] : memref<8xi32>
  }
  return
}
