//! Fuzzes the parsing and expansion of the RUN lines of a lit test.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| samebits::internals::run_lines(input));
