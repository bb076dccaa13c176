// A callee's partitioning does not reach the arrays that its callers pass.
// XFAIL: *
// RUN: hls-opt %s --hls-partition-arrays | FileCheck %s

func.func @pairs(%in: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %a = affine.load %in[%i] : memref<9xi32>
    %b = affine.load %in[%i + 1] : memref<9xi32>
  }
  return
}

// CHECK-LABEL: func.func @caller
// CHECK-NEXT:    hls.partition
func.func @caller(%in: memref<9xi32>) {
  func.call @pairs(%in) : (memref<9xi32>) -> ()
  return
}
