//! Files, locks and processes, with the guarantees that the rest relies on.

pub mod descendants;
pub mod files;
pub mod gzip;
pub mod lock;
pub mod process;
pub mod reaper;
pub mod temporary;
