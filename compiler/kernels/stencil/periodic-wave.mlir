// A central difference on a ring; the first subscript wraps below zero.
func.func @periodic_wave(%u: memref<24xf32>, %out: memref<24xf32>) {
  affine.for %i = 0 to 24 {
    %left = affine.load %u[(%i - 1) mod 24] : memref<24xf32>
    %right = affine.load %u[(%i + 1) mod 24] : memref<24xf32>
    %slope = arith.subf %right, %left : f32
    affine.store %slope, %out[%i] : memref<24xf32>
  }
  return
}
