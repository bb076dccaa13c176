// RUN: hls-opt %s -split-input-file -verify-diagnostics

func.func @outside_a_loop() {
  // expected-error @+1 {{must be directly inside an 'affine.for'}}
  hls.pipeline ii 1
  return
}

// -----

func.func @no_interval() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{initiation interval of at least 1}}
    hls.pipeline ii 0
  }
  return
}

// -----

func.func @no_such_dimension(%array: memref<8xi32>) {
  // expected-error @+1 {{a dimension that the array does not have}}
  hls.partition %array dim 1 factor 2 : memref<8xi32>
  return
}

// -----

func.func @more_banks_than_elements(%array: memref<8xi32>) {
  // expected-error @+1 {{a factor between 2 and 8}}
  hls.partition %array dim 0 factor 9 : memref<8xi32>
  return
}
