//! Fuzzes the comparison of two outputs. `scripts/fuzz` seeds it with LLVM IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| samebits::internals::outputs(input));
