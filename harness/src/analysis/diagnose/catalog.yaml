# Well-known dependencies. `requires:` needs only the name of one, and a finding about one names its Debian package.
# `also` holds other names in their plain form: lower case, without `lib`, a folder, `.so` or `.h`.
# `python_package` has the Python module of the same name.
# `{llvm}` is LLVM's major version.

- { name: FileCheck, is: program, package: "llvm-{llvm}-tools" }
- { name: not, is: program, package: "llvm-{llvm}-tools" }
- { name: count, is: program, package: "llvm-{llvm}-tools" }
- { name: split-file, is: program, package: "llvm-{llvm}-tools" }
- { name: lit, is: program, package: "llvm-{llvm}-tools", also: [llvm-lit, lit.py] }
- { name: llvm-tblgen, is: program, package: "llvm-{llvm}" }
- { name: llvm-config, is: program, package: "llvm-{llvm}" }
- { name: mlir-tblgen, is: program, package: "mlir-{llvm}-tools" }
- { name: mlir-opt, is: program, package: "mlir-{llvm}-tools" }
- { name: mlir-translate, is: program, package: "mlir-{llvm}-tools" }
- { name: cmake, is: program, package: cmake }
- { name: ninja, is: program, package: ninja-build, also: [ninja-build] }
- { name: make, is: program, package: make, also: [unix makefiles] }
- { name: meson, is: program, package: meson }
- { name: pkg-config, is: program, package: pkgconf, also: [pkgconfig, pkgconf] }
- { name: git, is: program, package: git }
- { name: bison, is: program, package: bison }
- { name: flex, is: program, package: flex }
- { name: ccache, is: program, package: ccache }
- { name: doxygen, is: program, package: doxygen }
- { name: dot, is: program, package: graphviz }
- { name: lld, is: program, package: lld, also: [ld.lld] }
- { name: protoc, is: program, package: protobuf-compiler }
- { name: verilator, is: program, package: verilator }
- { name: iverilog, is: program, package: iverilog }
- { name: yosys, is: program, package: yosys }
- { name: python3, is: program, package: python3 }

- { name: LLVM, is: cmake, package: "llvm-{llvm}-dev" }
- { name: MLIR, is: cmake, package: "libmlir-{llvm}-dev" }
- { name: Clang, is: cmake, package: "libclang-{llvm}-dev" }
# Without PYBIND11_NOPYTHON its CMake files run the target's interpreter, which a cross build cannot do.
- { name: pybind11, is: cmake, package: pybind11-dev, python_package: python3-pybind11, defines: [PYBIND11_NOPYTHON] }
- { name: Python3, is: cmake, package: libpython3-dev, components: [Development], also: [python, pythonlibs, pyconfig] }
- { name: ZLIB, is: cmake, package: zlib1g-dev, also: [z] }
- { name: Boost, is: cmake, package: libboost-dev }
- { name: Eigen3, is: cmake, package: libeigen3-dev, also: [eigen] }
- { name: GTest, is: cmake, package: libgtest-dev }
- { name: OpenSSL, is: cmake, package: libssl-dev, also: [ssl, crypto] }
- { name: LibXml2, is: cmake, package: libxml2-dev, also: [xml-2.0] }
- { name: CURL, is: cmake, package: libcurl4-openssl-dev }
- { name: Protobuf, is: cmake, package: libprotobuf-dev }
- { name: fmt, is: cmake, package: libfmt-dev }

- { name: zstd, is: library, package: libzstd-dev }
- { name: edit, is: library, package: libedit-dev, also: [histedit] }
- { name: ffi, is: library, package: libffi-dev }
- { name: tinfo, is: library, package: libncurses-dev, also: [terminfo, curses, ncurses] }
- { name: gmp, is: library, package: libgmp-dev }
- { name: isl, is: library, package: libisl-dev }
- { name: z3, is: library, package: libz3-dev }

- { name: numpy, is: python, package: python3-numpy }
- { name: yaml, is: python, package: python3-yaml, also: [pyyaml] }
- { name: psutil, is: python, package: python3-psutil }
