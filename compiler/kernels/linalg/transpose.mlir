func.func @transpose(%in: memref<12x20xi16>, %out: memref<20x12xi16>) {
  affine.for %i = 0 to 12 {
    affine.for %j = 0 to 20 {
      %element = affine.load %in[%i, %j] : memref<12x20xi16>
      affine.store %element, %out[%j, %i] : memref<20x12xi16>
    }
  }
  return
}
