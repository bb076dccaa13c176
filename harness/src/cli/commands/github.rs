//! `samebits github publish` and `samebits github matrix`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::analysis::judge::baseline::Baseline;
use crate::cli::status::Status;
use crate::engine::recorded::load;

use crate::base::secrets;
use crate::base::system::environment::variable;
use crate::cli::args::{FailOn, PublishArgs};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::Run;
use crate::model::report::Report;
use crate::present::github::checks::{self, Outcome};
use crate::present::github::client::{Client, DryRun, Refusal};
use crate::present::github::context::{self, Destination};
use crate::present::github::{Check, Publication, commands};
use crate::present::output::{self, show_error};
use crate::present::progress::announce;
use crate::project::config::Config;

/// GitHub's limit on a matrix.
const MOST_JOBS: usize = 256;

pub fn matrix(config: Option<&Path>, shards: NonZeroUsize) -> Result<Status> {
    ensure!(
        shards.get() <= MOST_JOBS,
        "GitHub runs at most {MOST_JOBS} jobs in a matrix; ask for fewer shards"
    );
    let config = Config::load(config)?;
    let targets: Vec<&String> = config.targets.iter().map(|target| &target.name).collect();
    output::print(format!(
        "targets={}\nshards={}\n",
        json!(targets),
        json!(Vec::from_iter(1..=shards.get()))
    ))?;
    Ok(Status::Success)
}

pub fn publish(options: &PublishArgs) -> Result<Status> {
    ensure!(
        (1..=100).contains(&options.name.len()) && !options.name.contains(char::is_control),
        "--name must be one line of 1 to 100 bytes"
    );
    // A run that cannot be read is published too, as a failure: a check that never comes explains nothing.
    let (run, mut report) = match load(&options.folder) {
        Ok((run, report)) => (Some(run), report),
        Err(error) => {
            show_error(&error);
            (
                None,
                Report::of_error(Problem::from_error(error, Kind::Harness, "run")),
            )
        }
    };
    report.require_whole();
    let mut remarks = Vec::new();
    let base = options.base.as_deref().and_then(|base| {
        load(base)
            .inspect_err(|error| {
                remarks.push(format!(
                    "the base run cannot be used, so every finding counts as new: {error:#}"
                ))
            })
            .ok()
    });
    remarks.iter().for_each(|remark| announce("Note", remark));
    let baseline = base.as_ref().map(|(_, base)| Baseline::new(base));
    let destination = Destination::new(options.repo.clone(), options.sha.clone());
    remarks.extend(
        run.as_ref()
            .zip(destination.as_ref().ok())
            .and_then(|(run, destination)| other_commit(run, destination)),
    );

    let configured = run
        .iter()
        .flat_map(|run| &run.selection)
        .flat_map(|selection| &selection.targets);
    let targets: indexmap::IndexSet<&str> = report
        .targets
        .iter()
        .map(|target| &target.name)
        .chain(configured)
        .map(String::as_str)
        .collect();
    let publication = Publication {
        report: &report,
        baseline: baseline.as_ref(),
        fails_only_on_new: options.fail_on == FailOn::New,
        name: &options.name,
        config: run.as_ref().map_or("samebits.yaml", |run| {
            run.config_in_repository.as_ref().unwrap_or(&run.config)
        }),
        targets: targets.into_iter().collect(),
        most_annotations: options.max_annotations,
        remarks,
        link: context::link_to_workflow_run(),
    };
    let checks = publication.checks();
    // First, so that they are there even if the job is cancelled while it waits for GitHub.
    let verdict = &report.verdict.to_string();
    let summarised =
        context::write_job_summary(|room| secrets::redact(&publication.job_summary(room)));
    let written =
        context::write_outputs(&[("verdict", verdict), ("conclusion", checks[0].conclusion())])
            .and(summarised);

    let is_published = if options.dry_run {
        dry_run(&checks, destination)?
    } else {
        send(&checks, destination, options)?
    };
    written?;
    Ok(if is_published && run.is_some() {
        Status::Success
    } else {
        Status::Undecided
    })
}

/// Under `workflow_run` the tested commit was a merge that the event does not name.
fn other_commit(run: &Run, destination: &Destination) -> Option<String> {
    let is_known = variable("GITHUB_EVENT_NAME").as_deref() != Some("workflow_run");
    let commit = run.commit.as_ref().filter(|commit| {
        is_known && **commit != destination.sha && Some(*commit) != variable("GITHUB_SHA").as_ref()
    })?;
    Some(format!("this run was recorded at another commit, {commit}"))
}

fn dry_run(checks: &[Check], destination: Result<Destination>) -> Result<bool> {
    let destination = destination.unwrap_or_else(|error| {
        announce("Note", &format!("{error:#}"));
        Destination {
            repository: "OWNER/NAME".into(),
            sha: "COMMIT".into(),
        }
    });
    let mut api = DryRun::default();
    checks
        .iter()
        .try_for_each(|check| checks::publish(&mut api, &destination, check).map(drop))?;
    output::print_json(&json!({ "schema": 1, "requests": api.0 }))?;
    Ok(true)
}

/// Whether the result reached GitHub by the best way that the token allows.
fn send(checks: &[Check], destination: Result<Destination>, options: &PublishArgs) -> Result<bool> {
    let fall_back = |annotations, reason: &str| {
        output::print_verbatim(secrets::redact(&commands::render(annotations, reason)))
    };
    let Some(token) = secrets::token() else {
        ensure!(
            variable("GITHUB_ACTIONS").is_some() || variable("GITHUB_STEP_SUMMARY").is_some(),
            "there is no token; set GITHUB_TOKEN, or pass --dry-run"
        );
        fall_back(
            &checks[0].annotations,
            "No check was made, because there is no token. Pass GITHUB_TOKEN through `env:`.",
        )?;
        return Ok(true);
    };
    let (mut has_overall, mut has_written) = (false, false);
    let attempt = || -> Result<()> {
        let destination = destination?;
        let url = variable("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
        let api = &mut Client::new(
            &url,
            &token,
            Duration::from_secs(options.timeout.get()),
            Duration::from_secs(options.max_wait),
        )?;
        for check in checks {
            let outcome = checks::publish(api, &destination, check);
            has_written = api.has_written;
            let outcome =
                outcome.with_context(|| format!("cannot publish the check `{}`", check.name))?;
            let verb = if matches!(outcome, Outcome::Published) {
                "Published"
            } else {
                "Unchanged"
            };
            announce(verb, &format!("{}: {}", check.name, check.title));
            has_overall = true;
        }
        Ok(())
    };
    let Err(error) = attempt() else {
        return Ok(true);
    };
    let (is_read_only, advice) = match Refusal::status_of(&error) {
        Some(403) if has_written => (
            false,
            "The token could write at first; a check may be left in progress.",
        ),
        Some(403) => (
            true,
            "The token cannot write checks: it is read-only, as for a pull request from a fork, or the job lacks `checks: write`.",
        ),
        Some(401) => (false, "The token is wrong or has expired."),
        Some(301 | 307 | 404) => (
            false,
            "Check the repository's name, GITHUB_API_URL, and that the token can see the repository.",
        ),
        Some(422) => (false, "Check that the commit has been pushed."),
        _ => (false, "Publishing again carries on from here."),
    };
    let reason = secrets::redact(&format!("{error:#}. {advice}"));
    if !is_read_only {
        show_error(&anyhow::anyhow!("{reason}"));
    }
    fall_back(
        if has_overall {
            &[]
        } else {
            &checks[0].annotations
        },
        &reason,
    )?;
    Ok(is_read_only && !has_overall)
}
