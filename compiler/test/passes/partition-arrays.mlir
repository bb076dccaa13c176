// RUN: hls-opt %s --hls-partition-arrays | FileCheck %s --check-prefixes=CHECK,WIDE
// RUN: hls-opt %s --hls-partition-arrays=max-factor=2 | FileCheck %s --check-prefixes=CHECK,NARROW

// CHECK-LABEL: func.func @corner
// CHECK-SAME:    (%[[IN:.*]]: memref<9x11xi32>, %[[OUT:.*]]: memref<8x8xi32>)
// WIDE-DAG:      hls.partition %[[IN]] dim 1 factor 4
// WIDE-DAG:      hls.partition %[[IN]] dim 0 factor 2
// NARROW-DAG:    hls.partition %[[IN]] dim 1 factor 2
// NARROW-DAG:    hls.partition %[[IN]] dim 0 factor 2
// CHECK-NOT:     hls.partition %[[OUT]]
// CHECK:         affine.for
func.func @corner(%in: memref<9x11xi32>, %out: memref<8x8xi32>) {
  affine.for %y = 0 to 8 {
    affine.for %x = 0 to 8 {
      %a = affine.load %in[%y, %x] : memref<9x11xi32>
      %b = affine.load %in[%y + 1, %x + 3] : memref<9x11xi32>
      %sum = arith.addi %a, %b : i32
      affine.store %sum, %out[%y, %x] : memref<8x8xi32>
    }
  }
  return
}
