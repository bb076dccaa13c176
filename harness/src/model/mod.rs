//! Plain data: runs, outcomes, findings and reports.
//!
//! A *case* is one test, or one input of a pipeline. A *target* is one build of the compiler,
//! usually for one architecture. `record` holds what each case did on each target. *Judging* those
//! records gives the `finding`s, and a `report` holds them with the verdict.

pub mod difference;
pub mod excerpt;
pub mod failure;
pub mod finding;
pub mod kind;
pub mod lit_helpers;
pub mod location;
pub mod piece;
pub mod policy;
pub mod problem;
pub mod record;
pub mod report;
pub mod run_finding;
pub mod shard;
