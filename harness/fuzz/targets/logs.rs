//! Fuzzes the readers of logs and of error messages.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| samebits::internals::logs(input));
