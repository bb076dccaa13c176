//! `samebits scan`: finds order hazards in C++ source, and with `--fix` rewrites them.

use std::path::Path;

use anyhow::Result;

use crate::analysis::scan::ScanOptions;
use crate::base::system::files::write_output;
use crate::base::system::streams::write_error_line;
use crate::cli::args::{ScanArgs, jobs};
use crate::cli::status::Status;
use crate::engine::scan::{Outcome, Request, Rewritten, Scan, order_of_reference};
use crate::model::hazard::{ArgumentOrder, Level};
use crate::present::output::{print, print_exactly, print_json, print_line, print_verbatim};
use crate::present::progress::announce;
use crate::present::{github, json, text};

pub fn command(config: Option<&Path>, args: &ScanArgs) -> Result<Status> {
    let argument_order = match args.order {
        Some(order) => order.into(),
        None if args.fix || config.is_some() => order_of_reference(config)?,
        None => ArgumentOrder::LeftToRight,
    };
    let lowest_level = if args.all {
        Level::Possible
    } else {
        Level::Likely
    };
    let mut scan = Scan::load(&Request {
        paths: &args.paths,
        since: args.since.as_deref(),
        options: ScanOptions {
            lowest_level,
            argument_order,
        },
        jobs: jobs(None),
    })?;
    let mut outcome = scan.outcome();
    let mut rewritten = None;
    if args.fix {
        let changes = rewritten.insert(scan.rewrite()?);
        for warning in &changes.warnings {
            announce("Warning", warning);
        }
        if !args.dry_run {
            changes.write()?;
            outcome = scan.outcome();
        }
    }
    if let Some(file) = &args.sarif {
        write_output(file, json::render(&json::scan::sarif(&outcome))?.as_bytes())?;
    }
    show(args, &scan, &outcome, rewritten.as_ref())?;
    if outcome.files == 0 && !outcome.unread.is_empty() {
        return Ok(Status::Undecided);
    }
    Ok(Status::findings_if(
        outcome
            .hazards
            .iter()
            .any(|hazard| hazard.level == Level::Likely),
    ))
}

fn show(
    args: &ScanArgs,
    scan: &Scan,
    outcome: &Outcome,
    rewritten: Option<&Rewritten>,
) -> Result<()> {
    if args.json {
        return print_json(&json::scan::document(outcome, rewritten));
    }
    if let Some(rewritten) = rewritten
        && args.dry_run
    {
        write_error_line(&text::scan::rewritten("Would fix", rewritten));
        return print_exactly(&rewritten.patch());
    }
    print(text::scan::hazards(scan, outcome))?;
    if args.annotate {
        print_verbatim(github::annotate_hazards(&outcome.hazards))?;
    }
    if let Some(rewritten) = rewritten {
        for change in &rewritten.changes {
            print_line(&format!("wrote {}", change.file))?;
        }
        print_line(&text::scan::rewritten("Fixed", rewritten))?;
    }
    print(text::scan::summary(outcome))
}

/// One line on the project in `folder`.
pub fn in_brief(folder: &Path) -> Result<String> {
    let scan = Scan::load(&Request {
        paths: &[folder.to_owned()],
        since: None,
        options: ScanOptions {
            lowest_level: Level::Likely,
            argument_order: ArgumentOrder::LeftToRight,
        },
        jobs: jobs(None),
    })?;
    Ok(text::scan::in_one_line(&scan.outcome()))
}
