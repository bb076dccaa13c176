//! What samebits's commands do, apart from parsing arguments and wording results: `run` and its
//! stages, `why`, `doctor`, and the work on recorded runs.

pub mod accept;
pub mod base_run;
pub mod bisect;
pub mod bless;
pub mod caches;
pub mod cases;
pub mod compare;
pub mod container;
pub mod diff;
pub mod doctor;
pub mod execute;
pub mod history;
pub mod init;
pub mod investigate;
pub mod prepare;
pub mod recorded;
pub mod run;
pub mod scan;
pub mod tools;
pub mod why;
