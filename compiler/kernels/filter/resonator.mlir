// A two-pole recursive filter whose delay line is carried by the loop.
func.func @resonator(%in: memref<48xf32>, %out: memref<48xf32>) {
  %zero = arith.constant 0.0 : f32
  %a1 = arith.constant 1.2 : f32
  %a2 = arith.constant -0.72 : f32
  %state:2 = affine.for %n = 0 to 48 iter_args(%y1 = %zero, %y2 = %zero) -> (f32, f32) {
    %x = affine.load %in[%n] : memref<48xf32>
    %first = arith.mulf %a1, %y1 : f32
    %second = arith.mulf %a2, %y2 : f32
    %feedback = arith.addf %first, %second : f32
    %y = arith.addf %x, %feedback : f32
    affine.store %y, %out[%n] : memref<48xf32>
    affine.yield %y, %y1 : f32, f32
  }
  return
}
