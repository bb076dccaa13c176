// Fifty functions, for `samebits why` to cut down.
func.func @fold0(%start: i32, %data: memref<4xi32>) -> i32 {
  %all = affine.for %i = 0 to 4 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<4xi32>
    %next = arith.addi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map1(%k: i32, %data: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    %old = affine.load %data[%i] : memref<6xi32>
    %new = arith.muli %old, %k : i32
    affine.store %new, %data[%i] : memref<6xi32>
  }
  return
}
func.func @fold2(%start: i32, %data: memref<8xi32>) -> i32 {
  %all = affine.for %i = 0 to 8 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<8xi32>
    %next = arith.subi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map3(%k: i32, %data: memref<10xi32>) {
  affine.for %i = 0 to 10 {
    %old = affine.load %data[%i] : memref<10xi32>
    %new = arith.xori %old, %k : i32
    affine.store %new, %data[%i] : memref<10xi32>
  }
  return
}
func.func @fold4(%start: i32, %data: memref<12xi32>) -> i32 {
  %all = affine.for %i = 0 to 12 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<12xi32>
    %next = arith.maxsi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map5(%k: i32, %data: memref<14xi32>) {
  affine.for %i = 0 to 14 {
    %old = affine.load %data[%i] : memref<14xi32>
    %new = arith.addi %old, %k : i32
    affine.store %new, %data[%i] : memref<14xi32>
  }
  return
}
func.func @fold6(%start: i32, %data: memref<16xi32>) -> i32 {
  %all = affine.for %i = 0 to 16 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<16xi32>
    %next = arith.muli %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map7(%k: i32, %data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %old = affine.load %data[%i] : memref<4xi32>
    %new = arith.subi %old, %k : i32
    affine.store %new, %data[%i] : memref<4xi32>
  }
  return
}
func.func @fold8(%start: i32, %data: memref<6xi32>) -> i32 {
  %all = affine.for %i = 0 to 6 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<6xi32>
    %next = arith.xori %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map9(%k: i32, %data: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %data[%i] : memref<8xi32>
    %new = arith.maxsi %old, %k : i32
    affine.store %new, %data[%i] : memref<8xi32>
  }
  return
}
func.func @fold10(%start: i32, %data: memref<10xi32>) -> i32 {
  %all = affine.for %i = 0 to 10 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<10xi32>
    %next = arith.addi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map11(%k: i32, %data: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %old = affine.load %data[%i] : memref<12xi32>
    %new = arith.muli %old, %k : i32
    affine.store %new, %data[%i] : memref<12xi32>
  }
  return
}
func.func @fold12(%start: i32, %data: memref<14xi32>) -> i32 {
  %all = affine.for %i = 0 to 14 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<14xi32>
    %next = arith.subi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map13(%k: i32, %data: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %old = affine.load %data[%i] : memref<16xi32>
    %new = arith.xori %old, %k : i32
    affine.store %new, %data[%i] : memref<16xi32>
  }
  return
}
func.func @fold14(%start: i32, %data: memref<4xi32>) -> i32 {
  %all = affine.for %i = 0 to 4 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<4xi32>
    %next = arith.maxsi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map15(%k: i32, %data: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    %old = affine.load %data[%i] : memref<6xi32>
    %new = arith.addi %old, %k : i32
    affine.store %new, %data[%i] : memref<6xi32>
  }
  return
}
func.func @fold16(%start: i32, %data: memref<8xi32>) -> i32 {
  %all = affine.for %i = 0 to 8 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<8xi32>
    %next = arith.muli %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map17(%k: i32, %data: memref<10xi32>) {
  affine.for %i = 0 to 10 {
    %old = affine.load %data[%i] : memref<10xi32>
    %new = arith.subi %old, %k : i32
    affine.store %new, %data[%i] : memref<10xi32>
  }
  return
}
func.func @fold18(%start: i32, %data: memref<12xi32>) -> i32 {
  %all = affine.for %i = 0 to 12 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<12xi32>
    %next = arith.xori %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map19(%k: i32, %data: memref<14xi32>) {
  affine.for %i = 0 to 14 {
    %old = affine.load %data[%i] : memref<14xi32>
    %new = arith.maxsi %old, %k : i32
    affine.store %new, %data[%i] : memref<14xi32>
  }
  return
}
func.func @fold20(%start: i32, %data: memref<16xi32>) -> i32 {
  %all = affine.for %i = 0 to 16 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<16xi32>
    %next = arith.addi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map21(%k: i32, %data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %old = affine.load %data[%i] : memref<4xi32>
    %new = arith.muli %old, %k : i32
    affine.store %new, %data[%i] : memref<4xi32>
  }
  return
}
func.func @fold22(%start: i32, %data: memref<6xi32>) -> i32 {
  %all = affine.for %i = 0 to 6 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<6xi32>
    %next = arith.subi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map23(%k: i32, %data: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %data[%i] : memref<8xi32>
    %new = arith.xori %old, %k : i32
    affine.store %new, %data[%i] : memref<8xi32>
  }
  return
}
func.func @fold24(%start: i32, %data: memref<10xi32>) -> i32 {
  %all = affine.for %i = 0 to 10 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<10xi32>
    %next = arith.maxsi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map25(%k: i32, %data: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %old = affine.load %data[%i] : memref<12xi32>
    %new = arith.addi %old, %k : i32
    affine.store %new, %data[%i] : memref<12xi32>
  }
  return
}
func.func @fold26(%start: i32, %data: memref<14xi32>) -> i32 {
  %all = affine.for %i = 0 to 14 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<14xi32>
    %next = arith.muli %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map27(%k: i32, %data: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %old = affine.load %data[%i] : memref<16xi32>
    %new = arith.subi %old, %k : i32
    affine.store %new, %data[%i] : memref<16xi32>
  }
  return
}
func.func @fold28(%start: i32, %data: memref<4xi32>) -> i32 {
  %all = affine.for %i = 0 to 4 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<4xi32>
    %next = arith.xori %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map29(%k: i32, %data: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    %old = affine.load %data[%i] : memref<6xi32>
    %new = arith.maxsi %old, %k : i32
    affine.store %new, %data[%i] : memref<6xi32>
  }
  return
}
func.func @fold30(%start: i32, %data: memref<8xi32>) -> i32 {
  %all = affine.for %i = 0 to 8 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<8xi32>
    %next = arith.addi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map31(%k: i32, %data: memref<10xi32>) {
  affine.for %i = 0 to 10 {
    %old = affine.load %data[%i] : memref<10xi32>
    %new = arith.muli %old, %k : i32
    affine.store %new, %data[%i] : memref<10xi32>
  }
  return
}
func.func @fold32(%start: i32, %data: memref<12xi32>) -> i32 {
  %all = affine.for %i = 0 to 12 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<12xi32>
    %next = arith.subi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map33(%k: i32, %data: memref<14xi32>) {
  affine.for %i = 0 to 14 {
    %old = affine.load %data[%i] : memref<14xi32>
    %new = arith.xori %old, %k : i32
    affine.store %new, %data[%i] : memref<14xi32>
  }
  return
}
func.func @fold34(%start: i32, %data: memref<16xi32>) -> i32 {
  %all = affine.for %i = 0 to 16 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<16xi32>
    %next = arith.maxsi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map35(%k: i32, %data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %old = affine.load %data[%i] : memref<4xi32>
    %new = arith.addi %old, %k : i32
    affine.store %new, %data[%i] : memref<4xi32>
  }
  return
}
func.func @fold36(%start: i32, %data: memref<6xi32>) -> i32 {
  %all = affine.for %i = 0 to 6 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<6xi32>
    %next = arith.muli %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map37(%k: i32, %data: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %data[%i] : memref<8xi32>
    %new = arith.subi %old, %k : i32
    affine.store %new, %data[%i] : memref<8xi32>
  }
  return
}
func.func @fold38(%start: i32, %data: memref<10xi32>) -> i32 {
  %all = affine.for %i = 0 to 10 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<10xi32>
    %next = arith.xori %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map39(%k: i32, %data: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %old = affine.load %data[%i] : memref<12xi32>
    %new = arith.maxsi %old, %k : i32
    affine.store %new, %data[%i] : memref<12xi32>
  }
  return
}
func.func @fold40(%start: i32, %data: memref<14xi32>) -> i32 {
  %all = affine.for %i = 0 to 14 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<14xi32>
    %next = arith.addi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map41(%k: i32, %data: memref<16xi32>) {
  affine.for %i = 0 to 16 {
    %old = affine.load %data[%i] : memref<16xi32>
    %new = arith.muli %old, %k : i32
    affine.store %new, %data[%i] : memref<16xi32>
  }
  return
}
func.func @fold42(%start: i32, %data: memref<4xi32>) -> i32 {
  %all = affine.for %i = 0 to 4 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<4xi32>
    %next = arith.subi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map43(%k: i32, %data: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    %old = affine.load %data[%i] : memref<6xi32>
    %new = arith.xori %old, %k : i32
    affine.store %new, %data[%i] : memref<6xi32>
  }
  return
}
func.func @fold44(%start: i32, %data: memref<8xi32>) -> i32 {
  %all = affine.for %i = 0 to 8 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<8xi32>
    %next = arith.maxsi %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map45(%k: i32, %data: memref<10xi32>) {
  affine.for %i = 0 to 10 {
    %old = affine.load %data[%i] : memref<10xi32>
    %new = arith.addi %old, %k : i32
    affine.store %new, %data[%i] : memref<10xi32>
  }
  return
}
func.func @fold46(%start: i32, %data: memref<12xi32>) -> i32 {
  %all = affine.for %i = 0 to 12 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<12xi32>
    %next = arith.muli %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map47(%k: i32, %data: memref<14xi32>) {
  affine.for %i = 0 to 14 {
    %old = affine.load %data[%i] : memref<14xi32>
    %new = arith.subi %old, %k : i32
    affine.store %new, %data[%i] : memref<14xi32>
  }
  return
}
func.func @fold48(%start: i32, %data: memref<16xi32>) -> i32 {
  %all = affine.for %i = 0 to 16 iter_args(%so_far = %start) -> i32 {
    %item = affine.load %data[%i] : memref<16xi32>
    %next = arith.xori %so_far, %item : i32
    affine.yield %next : i32
  }
  return %all : i32
}
func.func @map49(%k: i32, %data: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %old = affine.load %data[%i] : memref<4xi32>
    %new = arith.maxsi %old, %k : i32
    affine.store %new, %data[%i] : memref<4xi32>
  }
  return
}
