// RUN: hls-opt %s --hls-pipeline-loops=target-ii=2 -verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @too_ambitious
// CHECK:         hls.pipeline ii 4
func.func @too_ambitious(%step: f32) -> f32 {
  // expected-warning @+1 {{cannot reach II=2, using 4}}
  %total = affine.for %i = 0 to 8 iter_args(%sum = %step) -> f32 {
    %next = arith.addf %sum, %step : f32
    affine.yield %next : f32
  }
  return %total : f32
}
