//! Turns bytes and records into findings. Nothing here does I/O.

pub mod causes;
pub mod compare;
pub mod diagnose;
#[cfg(test)]
pub mod fixtures;
pub mod judge;
pub mod merge;
