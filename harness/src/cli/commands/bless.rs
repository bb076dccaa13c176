//! `samebits bless`: runs the pipelines (the configuration's commands, each run over a set of input
//! files), and saves their outputs as the goldens, which later runs must match.

use anyhow::Result;

use super::Project;
use crate::cli::args::RunArgs;
use crate::cli::status::Status;
use crate::engine::bless::bless;
use crate::present::output::print;
use crate::present::text;

pub fn command(project: &Project<'_>, args: &RunArgs) -> Result<Status> {
    let tally = bless(project.enter()?, &args.options(), &|event| {
        print(text::bless::event(event))
    })?;
    print(text::bless::tally(&tally))?;
    // A case is refused a golden if, for example, it fails or its targets disagree.
    Ok(Status::findings_if(tally.refused > 0))
}
