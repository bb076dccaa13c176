//! One module for each command, and the exit status that they share.

mod bless;
mod build;
mod clean;
mod compare;
mod dashboard;
mod describe;
mod diff;
mod doctor;
mod explain;
mod github;
mod history;
mod init;
mod list;
mod merge;
mod run;
mod select;
mod why;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use crate::analysis::judge::judge;
use crate::base::secrets;
use crate::base::system::process::catch_interrupts;
use crate::base::system::streams::write_error_line;
use crate::base::text::printable;
use crate::cli::args::{BuildArgs, Cli, Command, Github, OutputArgs};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::report::{Report, Verdict};
use crate::present::json::report::ReportJson;
use crate::present::report;
use crate::store::run::RunFolder;

#[derive(Clone, Copy)]
enum Status {
    Success = 0,
    Findings = 1,
    Undecided = 2,
    ToolDidNotStart = 125,
}

impl Status {
    fn of_findings(findings: &[Problem]) -> Self {
        if findings.iter().any(Problem::is_error) {
            Self::Findings
        } else {
            Self::Success
        }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Success,
            Verdict::Fail => Self::Findings,
            Verdict::Incomplete => Self::Undecided,
        }
    }
}

pub fn dispatch(Cli { config, command }: Cli) -> ExitCode {
    crate::base::progress::send_to(crate::present::progress::StandardError::default());
    let config = config.as_deref();
    let on_error = if matches!(command, Command::Exec { .. }) {
        Status::ToolDidNotStart
    } else {
        Status::Undecided
    };
    let starts_programs = matches!(
        command,
        Command::Run { .. }
            | Command::Why(_)
            | Command::List { .. }
            | Command::Bless(_)
            | Command::Build { .. }
            | Command::Doctor { .. }
            | Command::Exec { .. }
    );
    let result = if starts_programs {
        secrets::shed().and_then(|()| catch_interrupts())
    } else {
        Ok(())
    }
    .and_then(|()| match command {
        Command::Run {
            run,
            why,
            why_budget,
            output,
        } => publish(
            run::command(config, &run, why.then_some(why_budget)),
            &output,
        ),
        Command::Why(options) => why::command(config, options),
        Command::Report { folder, output } => publish(judge_again(&folder), &output),
        Command::Diff(options) => diff::command(config, &options),
        Command::Explain { log, json } => explain::command(log.as_deref(), json),
        Command::Doctor { build, json } => doctor::command(config, &build, json),
        Command::Bless(options) => bless::command(config, &options),
        Command::Init(options) => init::command(config, &options),
        Command::List {
            filters,
            build,
            json,
        } => list::command(config, &filters, &build, json),
        Command::Build { build, archive } => build::build(config, &build, archive.as_deref()),
        Command::Merge {
            folders,
            out,
            output,
        } => publish(merge::command(&folders, &out), &output),
        Command::Github(Github::Publish(options)) => github::publish(&options),
        Command::Github(Github::Matrix { shards }) => github::matrix(config, shards),
        Command::Exec {
            target,
            install,
            words,
        } => build::exec(config, &BuildArgs::for_one(target, install), &words),
        Command::Clean { builds, all } => clean::command(builds, all),
        Command::Completions { shell } => describe::completions(shell),
        Command::Man { out } => describe::man(out.as_deref()),
        Command::Dashboard(options) => dashboard::command(config, &options),
        Command::Compare(options) => compare::command(config, &options),
        Command::History { place, command } => history::command(config, &place, command),
        Command::Schema => describe::schema(),
    });
    ExitCode::from(result.unwrap_or_else(|error| {
        show_error(&error);
        on_error
    }) as u8)
}

fn show_error(error: &anyhow::Error) {
    let lines: Vec<String> = format!("error: {error:#}").lines().map(printable).collect();
    write_error_line(&lines.join("\n"));
}

fn judge_again(folder: &Path) -> Result<Report> {
    let folder = RunFolder::at(folder);
    judge(&folder.read_verified()?, &folder.store)
}

/// An error is reported in every format that was asked for, so no script reads an old result.
fn publish(report: Result<Report>, output: &OutputArgs) -> Result<Status> {
    let junit = output.junit.as_deref();
    match report {
        Ok(report) => report::publish(&report, output.json, junit).map(|()| report.verdict.into()),
        Err(error) => {
            show_error(&error);
            let report =
                Report::of_error(Problem::from_error(error, Kind::Configuration, "samebits"));
            if output.json {
                report::print_json(&ReportJson::from(&report))?;
            }
            junit.map_or(Ok(()), |path| report::write_junit(&report, path))?;
            Ok(Status::Undecided)
        }
    }
}
