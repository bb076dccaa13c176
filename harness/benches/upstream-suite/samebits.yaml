# Upstream MLIR 19's own lit suite, with Debian's tools. scripts/try-upstream copies this beside the tests.
version: 1
targets: [x86_64, aarch64, s390x]
packages: [mlir-19-tools, llvm-19-tools]
tools:
  mlir-opt: "{llvm}/bin/mlir-opt"
  mlir-translate: "{llvm}/bin/mlir-translate"
  mlir-reduce: "{llvm}/bin/mlir-reduce"
  mlir-query: "{llvm}/bin/mlir-query"
  mlir-cpu-runner: "{llvm}/bin/mlir-cpu-runner"
suites:
  mlir:
    lit: .
    params: { llvm: "{llvm}", processor: "{target}" }
    exclude: ["*.{c,py,td,ll,tc,toy,yaml,test,pdll}"]
