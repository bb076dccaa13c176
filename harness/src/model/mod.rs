//! Plain data: runs, outcomes, findings and reports.

pub mod difference;
pub mod excerpt;
pub mod finding;
pub mod kind;
pub mod lit_helpers;
pub mod location;
pub mod policy;
pub mod problem;
pub mod record;
pub mod shard;
