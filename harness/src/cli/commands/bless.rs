//! `samebits bless`: runs the pipelines, and saves their outputs as the goldens.

use std::path::Path;

use anyhow::Result;

use crate::cli::args::RunArgs;
use crate::cli::status::Status;
use crate::engine::bless::bless;
use crate::present::output::print;
use crate::present::text;
use crate::project::config::Config;

pub fn command(config: Option<&Path>, args: &RunArgs) -> Result<Status> {
    let tally = bless(Config::load(config)?, &args.options(), &|event| {
        print(text::bless::event(event))
    })?;
    print(text::bless::tally(&tally))?;
    Ok(Status::findings_if(tally.refused > 0))
}
