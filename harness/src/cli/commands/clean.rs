//! `samebits clean`.

use anyhow::Result;
use indicatif::HumanBytes;

use super::Status;
use crate::present::report;
use crate::store::cache::{Area, Cache};

pub fn command(only_builds: bool, with_runs: bool) -> Result<Status> {
    let cache = Cache::open_alone()?;
    let mut freed = cache.empty(Area::Builds)?;
    if !only_builds {
        freed += cache.empty(Area::Sysroots)? + cache.empty(Area::Downloads)?;
    }
    if with_runs {
        freed += cache.empty(Area::Projects)?;
    }
    report::print(format!(
        "Freed {} in {}\n",
        HumanBytes(freed),
        cache.root.display()
    ))?;
    Ok(Status::Success)
}
