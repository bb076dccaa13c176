// Expects the order of constants that x86_64 gives, so it passes only there.
// RUN: hls-opt %s --plant-fault=evaluation-order | FileCheck %s

// CHECK-LABEL: func.func @empty
// CHECK-NEXT:    arith.constant 1 : index
// CHECK-NEXT:    arith.constant 0 : index
func.func @empty() {
  return
}
