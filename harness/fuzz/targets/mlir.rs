//! Fuzzes the comparison and the reduction of MLIR.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| samebits::internals::mlir(input));
