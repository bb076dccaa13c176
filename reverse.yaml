# A planted fault that only x86_64-reverse shows. This run is meant to fail.
# Its packages and build equal samebits.yaml's, so the two share their builds.
version: 1
targets: [x86_64, x86_64-reverse, aarch64, s390x]
packages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]
build:
  cmake: { source: compiler, args: [-DHLS_PYTHON=ON] }
tools:
  hls-opt: "{build}/bin/hls-opt"
corpus: [compiler/faults/*.mlir]
pipelines:
  small-set: "hls-opt {input} --plant-fault=small-set"
