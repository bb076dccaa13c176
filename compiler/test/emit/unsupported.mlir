// RUN: hls-translate %s --emit-hls-cpp -split-input-file -verify-diagnostics

// expected-error @+1 {{cannot emit 'memref<?xf32>' as C++}}
func.func @unknown_size(%array: memref<?xf32>) {
  return
}

// -----

func.func @unknown_op(%x: f32) -> f32 {
  // expected-error @+1 {{cannot emit 'math.erf' as C++}}
  %y = math.erf %x : f32
  return %y : f32
}
