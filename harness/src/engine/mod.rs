//! The work behind each command: a run's stages, `why` and `doctor`.

pub mod cases;
pub mod doctor;
pub mod execute;
pub mod investigate;
pub mod prepare;
