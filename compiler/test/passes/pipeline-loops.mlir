// RUN: hls-opt %s -split-input-file --hls-pipeline-loops \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ONE-BANK
// RUN: hls-opt %s -split-input-file --hls-partition-arrays --hls-pipeline-loops \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BANKED

// CHECK-LABEL: func.func @innermost_only
// CHECK:         affine.for
// CHECK-NOT:       hls.pipeline
// CHECK:           affine.for
// CHECK-NEXT:        hls.pipeline ii 1
func.func @innermost_only(%value: i32, %out: memref<4x4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      affine.store %value, %out[%i, %j] : memref<4x4xi32>
    }
  }
  return
}

// -----

// CHECK-LABEL: func.func @three_reads
// ONE-BANK:      hls.pipeline ii 2
// BANKED:        hls.pipeline ii 1
func.func @three_reads(%in: memref<10xi32>) {
  affine.for %i = 0 to 8 {
    %a = affine.load %in[%i] : memref<10xi32>
    %b = affine.load %in[%i + 1] : memref<10xi32>
    %c = affine.load %in[%i + 2] : memref<10xi32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @accumulator_in_memory
// CHECK:         hls.pipeline ii 4
func.func @accumulator_in_memory(%step: f32, %sum: memref<1xf32>) {
  affine.for %i = 0 to 8 {
    %old = affine.load %sum[0] : memref<1xf32>
    %new = arith.addf %old, %step : f32
    affine.store %new, %sum[0] : memref<1xf32>
  }
  return
}
