// Solves L * x = b in place for a lower triangular L.
func.func @forward_substitution(%L: memref<10x10xf64>, %x: memref<10xf64>) {
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      %l = affine.load %L[%i, %j] : memref<10x10xf64>
      %xj = affine.load %x[%j] : memref<10xf64>
      %xi = affine.load %x[%i] : memref<10xf64>
      %known = arith.mulf %l, %xj : f64
      %rest = arith.subf %xi, %known : f64
      affine.store %rest, %x[%i] : memref<10xf64>
    }
    %pivot = affine.load %L[%i, %i] : memref<10x10xf64>
    %rest = affine.load %x[%i] : memref<10xf64>
    %solved = arith.divf %rest, %pivot : f64
    affine.store %solved, %x[%i] : memref<10xf64>
  }
  return
}
