# shellcheck shell=bash
# Sourced by the scripts that run tests: what the tests need installed, and how they are started.
source scripts/packages.sh

# What tests know as CARGO_TARGET_TMPDIR.
test_files=${CARGO_TARGET_DIR:-target}/tmp

set_up_native_tests() {
  need_packages g++ cmake ninja-build make pkgconf ccache bsdutils git curl ca-certificates man-db \
    python3 python3-venv llvm-19 llvm-19-tools mlir-19-tools llvm-16-tools clang-format-19 pre-commit yosys
  # Unpacked and not installed, as in a sysroot, where its script cannot find its package.
  if [[ ! -d $test_files/llvm-22 ]]; then
    unpack_packages "$test_files/llvm-22" llvm-22-tools
  fi
  local lit=$test_files/newest-lit
  if [[ ! -x $lit/bin/lit ]]; then
    /usr/bin/python3 -m venv "$lit"
    "$lit/bin/pip" install --quiet lit==23.1.8
  fi
}

# QEMU, the other cross compilers and the sysroots come from `samebits run --install`.
set_up_cross_tests() {
  need_packages g++-powerpc64le-linux-gnu clang meson gdb gdb-multiarch chromium chromium-driver firefox-esr fonts-dejavu-core
  scripts/set-up-cross
}

# Much of a test is waiting, for a time limit or for the second before a rerun, so several share a core.
cargo_test() {
  RUST_TEST_THREADS=${RUST_TEST_THREADS:-$((4 * $(nproc)))} cargo test --locked --all-features "$@"
}

# The compilers whose outputs are altered, and the programs that judge each altered copy.
set_up_oracles() {
  need_packages python3 g++ clang-19 llvm-19 llvm-19-runtime mlir-19-tools csmith libcsmith-dev yosys
}
