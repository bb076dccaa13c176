//! `samebits github publish`, which shows a recorded run on GitHub as checks, and
//! `samebits github matrix` and `caches`, which help a workflow to split a run over jobs.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::cli::args::PublishArgs;
use crate::cli::status::Status;
use crate::engine::caches;
use crate::present::github::{self, Delivery};
use crate::present::output::print;
use crate::project::config::{Config, Container};

/// GitHub's limit on a matrix.
const MOST_JOBS: usize = 256;

/// The exit status says whether the run was published, and not whether it passed.
pub fn publish(args: &PublishArgs) -> Result<Status> {
    Ok(match github::publish(args.options())? {
        Delivery::Done => Status::Success,
        Delivery::Failed => Status::Undecided,
    })
}

/// Prints the targets and the shard numbers as JSON lists, for a workflow's job matrix, and the
/// configuration's image. A shard is one of N parts of the test cases. The `NAME=VALUE` lines
/// are in the form of `$GITHUB_OUTPUT`.
pub fn matrix(config: Option<&Path>, shards: NonZeroUsize) -> Result<Status> {
    ensure!(
        shards.get() <= MOST_JOBS,
        "GitHub runs at most {MOST_JOBS} jobs in a matrix; ask for fewer shards"
    );
    let config = Config::load(config)?;
    let targets: Vec<&String> = config.targets.iter().map(|target| &target.name).collect();
    let shards: Vec<usize> = (1..=shards.get()).collect();
    let image = match &config.container {
        Some(Container::Image(image)) => image,
        Some(Container::Never) | None => "",
    };
    let llvm = caches::one_target_per_host_llvm(&config)?;
    let llvm: Vec<&String> = llvm.iter().map(|target| &target.name).collect();
    print(format!(
        "targets={}\nshards={}\ncontainer={image}\nllvm={}\n",
        json!(targets),
        json!(shards),
        json!(llvm)
    ))?;
    Ok(Status::Success)
}

/// Prints the keys and paths for a workflow's cache steps, in the form of `$GITHUB_OUTPUT`.
pub fn caches(config: Option<&Path>, targets: &[String]) -> Result<Status> {
    let caches = caches::of(&Config::load(config)?, targets)?;
    print(github::cache_outputs(&caches)?)?;
    Ok(Status::Success)
}
