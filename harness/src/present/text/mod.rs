//! What each command prints for people, other than a run's report.

pub mod accept;
pub mod bisect;
pub mod bless;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod history;
pub mod scan;
pub mod why;
