//! `samebits github publish` from start to end: reads a recorded run, turns it into GitHub checks,
//! writes the job's summary and outputs, and sends the checks.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use super::context::{self, Destination};
use super::delivery::{Delivery, Route, deliver};
use super::past::Past;
use super::publication::{Check, Publication};
use crate::base::secrets;
use crate::base::system::environment::variable;
use crate::engine::recorded::load;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{DEFAULT_NAMES, Run};
use crate::model::report::Report;
use crate::present::output::show_error;

/// In bytes.
const LONGEST_NAME: usize = 100;

pub struct PublishOptions<'a> {
    /// The run's folder.
    pub run: &'a Path,
    /// The folder of the run against which findings are new, existing or fixed.
    pub base: Option<&'a Path>,
    /// A history whose ancestors of the run take the place of `base`.
    pub history: Option<&'a Path>,
    /// A failure that the base has too does not turn a check red.
    pub fails_only_on_new: bool,
    /// The overall check's name.
    pub name: &'a str,
    /// `OWNER/NAME`. This and `commit` come from the job's environment if they are `None`.
    pub repository: Option<String>,
    pub commit: Option<String>,
    pub most_annotations: usize,
    /// Whether the requests are sent, or only printed.
    pub route: Route,
}

/// `Delivery::Done` says that the run was read and its checks are out, whatever their conclusion.
pub fn publish(options: PublishOptions<'_>) -> Result<Delivery> {
    let is_good_name = (1..=LONGEST_NAME).contains(&options.name.len())
        && !options.name.contains(char::is_control);
    ensure!(
        is_good_name,
        "--name must be one line of 1 to {LONGEST_NAME} bytes"
    );
    let (run, mut report) = load_or_report_why_not(options.run);
    // A run that left out cases or targets counts as incomplete, so that it cannot turn a check
    // green.
    report.require_whole();
    let past = Past::load(options.run, options.history, options.base);
    let mut remarks = past.remarks.clone();
    let baseline = past.baseline();
    let destination = Destination::new(options.repository, options.commit);
    if let (Some(run), Ok(destination)) = (&run, &destination) {
        remarks.extend(remark_on_other_commit(run, destination));
    }

    let publication = Publication {
        report: &report,
        baseline: baseline.as_ref(),
        past: &past,
        fails_only_on_new: options.fails_only_on_new,
        name: options.name,
        config: config_path(run.as_ref()),
        targets: all_targets(&report, run.as_ref()),
        most_annotations: options.most_annotations,
        remarks,
        link: context::link_to_workflow_run(),
    };
    let checks = publication.checks();
    // These come first, so that they are there even if the job is cancelled while it waits for
    // GitHub. A failure to write them must not keep the checks from going out.
    let written = write_job_files(&publication, &checks[0]);
    let delivery = deliver(&checks, destination, &options.route)?;
    written?;
    Ok(if run.is_some() {
        delivery
    } else {
        Delivery::Failed
    })
}

/// A run that cannot be read is published too, as a failure: a check that never comes explains
/// nothing.
fn load_or_report_why_not(folder: &Path) -> (Option<Run>, Report) {
    match load(folder) {
        Ok((run, report)) => (Some(run), report),
        Err(error) => {
            show_error(&error);
            let problem = Problem::from_error(error, Kind::Harness, "run");
            (None, Report::of_error(problem))
        }
    }
}

fn remark_on_other_commit(run: &Run, destination: &Destination) -> Option<String> {
    // Under `workflow_run`, the tested commit was a merge that the event does not name.
    if variable("GITHUB_EVENT_NAME").as_deref() == Some("workflow_run") {
        return None;
    }
    let commit = run.commit.as_ref()?;
    if *commit == destination.sha || Some(commit) == variable("GITHUB_SHA").as_ref() {
        return None;
    }
    Some(format!("this run was recorded at another commit, {commit}"))
}

/// The configuration file's path: from the repository's root, where that is known.
fn config_path(run: Option<&Run>) -> &str {
    match run {
        Some(run) => run.config_in_repository.as_ref().unwrap_or(&run.config),
        None => DEFAULT_NAMES[0],
    }
}

/// A target that the configuration has and the run lacks gets a check too, which fails.
fn all_targets<'a>(report: &'a Report, run: Option<&'a Run>) -> Vec<&'a str> {
    let mut targets: IndexSet<&str> = report
        .targets
        .iter()
        .map(|target| target.name.as_str())
        .collect();
    if let Some(selection) = run.and_then(|run| run.selection.as_ref()) {
        targets.extend(selection.targets.iter().map(String::as_str));
    }
    Vec::from_iter(targets)
}

/// Writes the job's summary and its outputs. Both are tried, even if the first fails.
fn write_job_files(publication: &Publication<'_>, overall: &Check) -> Result<()> {
    let summary =
        context::write_job_summary(|room| secrets::redact(&publication.job_summary(room)));
    let verdict = publication.report.verdict.to_string();
    context::write_outputs(&[("verdict", &verdict), ("conclusion", overall.conclusion())])?;
    summary
}
