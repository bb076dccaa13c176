//! Plain data: runs, outcomes, findings and reports.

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
