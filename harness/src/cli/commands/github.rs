//! `samebits github publish`, which shows a recorded run on GitHub as checks, and
//! `samebits github matrix` and `caches`, which help a workflow to split a run over jobs.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;

use super::project::Project;
use crate::cli::args::PublishArgs;
use crate::cli::status::Status;
use crate::engine::caches;
use crate::present::github::{self, Delivery};
use crate::present::output::print;
use crate::project::config::Config;

/// The exit status says whether the run was published, and not whether it passed.
pub fn publish(args: &PublishArgs) -> Result<Status> {
    Ok(match github::publish(args.options())? {
        Delivery::Done => Status::Success,
        Delivery::Failed => Status::Undecided,
    })
}

/// Prints what a workflow needs to lay out its jobs, in the form of `$GITHUB_OUTPUT`.
pub fn matrix(config: Option<&Path>, shards: NonZeroUsize) -> Result<Status> {
    print(github::matrix_outputs(&Config::load(config)?, shards)?)?;
    Ok(Status::Success)
}

/// Prints the keys and paths for a workflow's cache steps, in the form of `$GITHUB_OUTPUT`.
pub fn caches(project: &Project<'_>, targets: &[String]) -> Result<Status> {
    let caches = caches::of(&project.enter()?, targets)?;
    print(github::cache_outputs(&caches)?)?;
    Ok(Status::Success)
}
