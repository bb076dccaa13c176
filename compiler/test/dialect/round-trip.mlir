// RUN: hls-opt %s | hls-opt | FileCheck %s
// RUN: hls-opt %s --emit-bytecode -o %t.mlirbc
// RUN: hls-opt %t.mlirbc --mlir-print-op-generic \
// RUN:   | FileCheck %s --check-prefix=GENERIC

// CHECK-LABEL: func.func @directives
// CHECK-SAME:    %[[ARRAY:.*]]: memref<4x8xf32>
// CHECK-NEXT:  hls.partition %[[ARRAY]] dim 1 factor 4 : memref<4x8xf32>
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 4
// CHECK-NEXT:    hls.pipeline ii 2
// CHECK-NEXT:    hls.probe %[[I]] : index
// GENERIC:     "hls.partition"
// GENERIC-SAME:  dim = 1 : i64, factor = 4 : i64
func.func @directives(%array: memref<4x8xf32>) {
  hls.partition %array dim 1 factor 4 : memref<4x8xf32>
  affine.for %i = 0 to 4 {
    hls.pipeline ii 2
    hls.probe %i : index
  }
  return
}
