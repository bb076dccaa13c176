// The median of three neighbours.
func.func @median(%in: memref<34xi16>, %out: memref<32xi16>) {
  affine.for %i = 0 to 32 {
    %a = affine.load %in[%i] : memref<34xi16>
    %b = affine.load %in[%i + 1] : memref<34xi16>
    %c = affine.load %in[%i + 2] : memref<34xi16>
    %low = arith.minsi %a, %b : i16
    %high = arith.maxsi %a, %b : i16
    %capped = arith.minsi %high, %c : i16
    %middle = arith.maxsi %low, %capped : i16
    affine.store %middle, %out[%i] : memref<32xi16>
  }
  return
}
