//! `samebits accept`: lists the last run's findings under `known:` in the configuration.

use std::path::Path;

use anyhow::Result;

use crate::cli::args::AcceptArgs;
use crate::cli::status::Status;
use crate::engine::accept::accept;
use crate::present::output::print;
use crate::present::text;
use crate::project::config::Config;

pub fn command(config: Option<&Path>, args: &AcceptArgs) -> Result<Status> {
    let config = Config::load(config)?;
    let accepted = accept(&config, &args.reason, &args.filters)?;
    print(text::accept::render(&accepted, &config.source.name))?;
    Ok(Status::findings_if(!accepted.refused.is_empty()))
}
