# The reference compiler's planted faults. This run is meant to fail.
# Its targets, packages and build equal samebits.yaml's, so the two share one build.
version: 1
targets: [x86_64, aarch64, s390x]
packages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]
build:
  cmake: { source: compiler, args: [-DHLS_PYTHON=ON] }
tools:
  hls-opt: "{build}/bin/hls-opt"
corpus: [compiler/faults/*.mlir]
pipelines:
  evaluation-order: "hls-opt {input} --plant-fault=evaluation-order"
  own-ops: "hls-opt {input} --plant-fault=own-ops"
  pointer-order: "hls-opt {input} --plant-fault=pointer-order"
  listed-set: "hls-opt {input} --plant-fault=listed-set"
  clock: "hls-opt {input} --plant-fault=clock"
  start-up-seed: "hls-opt {input} --plant-fault=start-up-seed"
  race: "hls-opt {input} --plant-fault=race"
  byte-order: "hls-opt {input} --plant-fault=byte-order"
  signed-char: "hls-opt {input} --plant-fault=signed-char"
  fma: "hls-opt {input} --plant-fault=fma"
  use-after-free: "hls-opt {input} --plant-fault=use-after-free"
  verifier: "hls-opt {input} --plant-fault=verifier"
  buried:
    corpus: [compiler/faults/many/*.mlir]
    run: >-
      hls-opt {input} --canonicalize --cse --affine-loop-normalize --affine-loop-unroll=unroll-factor=2
      --plant-fault=evaluation-order
      --affine-scalrep --hls-partition-arrays --hls-pipeline-loops --cse --symbol-dce
suites:
  lit: { path: compiler/faults/test }
