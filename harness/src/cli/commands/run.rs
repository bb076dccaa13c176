//! The commands that end in a run's report: `samebits run` tests the cases, `report` shows a
//! recorded run again, and `merge` joins the partial runs of several CI jobs into one.

use anyhow::Result;

use super::{Project, shown_as_problem};
use crate::cli::args::{MergeArgs, OutputArgs, ReportArgs, RunCommandArgs};
use crate::cli::status::Status;
use crate::engine;
use crate::model::report::Report;
use crate::present::report::{self, Json, Junit, Terminal};
use crate::present::text::history::announce_news;

pub fn run(project: &Project<'_>, args: &RunCommandArgs) -> Result<Status> {
    emit_report(&args.output, || {
        // `news` is how this run differs from earlier ones, if it was added to the history.
        let (report, news) = engine::run::run(&project.enter()?, &args.options())?;
        if let Some(news) = news {
            announce_news(&news);
        }
        Ok(report)
    })
}

pub fn report(args: &ReportArgs) -> Result<Status> {
    emit_report(&args.output, || {
        let (_, report) = engine::recorded::load(&args.folder)?;
        Ok(report)
    })
}

pub fn merge(args: &MergeArgs) -> Result<Status> {
    emit_report(&args.output, || {
        engine::recorded::merge(&args.folders, &args.out)
    })
}

/// Makes the report, and writes it in every format that was asked for. An error becomes a report
/// too, so that no script reads an old result.
fn emit_report(
    output: &OutputArgs,
    make_report: impl FnOnce() -> Result<Report>,
) -> Result<Status> {
    let report = match make_report() {
        Ok(report) if !output.json => {
            report::print(&report, &Terminal)?;
            report
        }
        Ok(report) => report,
        Err(error) => Report::of_error(shown_as_problem(error)),
    };
    if output.json {
        report::print(&report, &Json)?;
    }
    if let Some(path) = &output.junit {
        report::save(&report, &Junit, path)?;
    }
    Ok(report.verdict.into())
}
