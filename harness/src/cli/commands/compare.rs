//! `samebits compare`: shows what changed between two runs, and fails on a regression.

use std::path::Path;

use anyhow::Result;

use crate::cli::args::CompareArgs;
use crate::cli::status::Status;
use crate::engine::compare::Runs;
use crate::model::report::Verdict;
use crate::present::output::{print, print_json};
use crate::present::progress::announce;
use crate::present::{json, text};

pub fn command(config: Option<&Path>, args: &CompareArgs) -> Result<Status> {
    // Each names a run: by its folder or id, or by a branch or commit, as in `main~2`.
    let references = [args.before.as_str(), args.after.as_str()];
    let mut runs = Runs::open(args.place.which(config), references)?;
    for problem in &runs.timeline.problems {
        announce(
            "Warning",
            &format!("a run is left out, and may be the one meant: {problem}"),
        );
    }
    let comparison = runs.compare(references)?;
    if args.json {
        print_json(&json::history::comparison(&comparison))?;
    } else {
        print(text::history::comparison(&comparison))?;
    }
    // "No regression" cannot be trusted if the later run left something untested, or if an
    // unreadable run may be the one that was meant (`is_in_doubt`).
    if comparison.after.head.verdict == Verdict::Incomplete || comparison.is_in_doubt {
        return Ok(Status::Undecided);
    }
    Ok(Status::findings_if(
        comparison.changes.iter().any(|change| change.is_regression),
    ))
}
