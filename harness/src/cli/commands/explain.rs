//! `samebits explain`: reads a build or test log from any machine, and says what went wrong in it,
//! such as a missing dependency or a crash.
//!
//! `Audience::Anyone` asks for advice that does not assume that samebits made the build.

use std::fs::File;
use std::io::{IsTerminal, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::log::{self, Reading};
use crate::cli::args::{ExplainArgs, is_standard_input};
use crate::cli::status::Status;
use crate::model::problem::Problem;
use crate::present::output::{print, print_json};
use crate::present::{json, text};

pub fn command(args: &ExplainArgs) -> Result<Status> {
    ensure!(
        args.log.is_some() || !stdin().is_terminal(),
        "name a log, or pipe one in"
    );
    let reading = match &args.log {
        Some(path) if !is_standard_input(path) => {
            read_file(path).with_context(|| format!("cannot read the log {}", path.display()))?
        }
        _ => log::read(stdin().lock(), Audience::Anyone)
            .context("cannot read the log on standard input")?,
    };
    if args.json {
        print_json(&json::commands::explain(&reading))?;
    } else {
        print(text::explain::render(&reading))?;
    }
    Ok(Status::findings_if(
        reading.findings.iter().any(Problem::is_error),
    ))
}

fn read_file(path: &Path) -> Result<Reading> {
    log::read(File::open(path)?, Audience::Anyone)
}
