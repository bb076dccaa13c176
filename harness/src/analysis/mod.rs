//! Turns bytes and records into findings. Nothing here does I/O.

pub mod bisection;
pub mod causes;
pub mod compare;
pub mod diagnose;

pub mod judge;
pub mod merge;
pub mod scan;
pub mod tablegen;
