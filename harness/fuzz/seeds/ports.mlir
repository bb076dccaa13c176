#map = affine_map<(d0, d1)[s0] -> (d0 * -2 + (d1 + s0) mod 4)>
hw.module.extern private @ram(in %a : i1)
hw.module @m(in %a : i1, in %b : i8, out y : i8, out x : i1) {
  %r = seq.compreg %0, %a : i8
  %0 = comb.add %b, %r : i8
  %w = sv.wire : !hw.inout<i8>
  sv.verbatim "assign w = 1;"
  %1 = affine.load %w[%a + symbol(%b) * 2] {map = #map} : memref<4xi8>
  hw.output %r, %a : i8, i1
}
