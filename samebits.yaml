# The reference compiler on three architectures. faults.yaml runs its planted faults.
version: 1
targets: [x86_64, aarch64, s390x]
packages: [libmlir-19-dev, pybind11-dev, libpython3-dev, python3]
build:
  cmake: { source: compiler, args: [-DHLS_PYTHON=ON] }
tools:
  hls-opt: "{build}/bin/hls-opt"
  hls-translate: "{build}/bin/hls-translate"
  python3: "{sysroot}/usr/bin/python3"
requires: [FileCheck, pybind11]
corpus: [compiler/kernels/**/*.mlir]
pipelines:
  tile: "hls-opt {input} --affine-loop-tile=tile-size=4 --canonicalize"
  fuse: "hls-opt {input} --affine-loop-fusion --affine-scalrep --cse"
  unroll: "hls-opt {input} --affine-loop-unroll=unroll-factor=4 --canonicalize --cse"
  pass:
    run: "hls-opt {input} --{pass}"
    passes: ["hls-*"]
    corpus: ["compiler/kernels/{linalg,tables}/*.mlir", compiler/test/passes/partition-arrays.mlir]
  schedule: "hls-opt {input} --hls-partition-arrays --hls-pipeline-loops"
  emit: "hls-opt {input} --hls-optimize | hls-translate --emit-hls-cpp"
  bytecode:
    # Not tables/: MLIR writes dense constants in the host's byte order.
    corpus: ["compiler/kernels/{linalg,stencil,filter,conv}/*.mlir"]
    run: "hls-opt {input} --hls-pipeline-loops --emit-bytecode"
suites:
  lit: { lit: "{build}/test" }
golden: golden
timeout: 60
