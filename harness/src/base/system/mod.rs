//! Files, locks and processes, with the guarantees that the rest relies on.

pub mod container;
pub mod descendants;
pub mod environment;
pub mod files;
pub mod gzip;
pub mod lock;
pub mod process;
pub mod programs;
pub mod reaper;
pub mod streams;
pub mod temporary;
