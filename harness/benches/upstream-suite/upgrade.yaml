# Compares MLIR 16 with MLIR 19 on the reference compiler's kernels, to show what an upgrade changes.
version: 1
targets:
  - { name: mlir-16, from: x86_64, packages: [mlir-16-tools] }
  - { name: mlir-19, from: x86_64, packages: [mlir-19-tools] }
tools:
  mlir-opt: "{llvm}/bin/mlir-opt"
corpus: [../../../compiler/kernels/**/*.mlir]
pipelines:
  pass: { run: "mlir-opt {input} --{pass}", passes: ["affine-*", canonicalize, cse, lower-affine] }
