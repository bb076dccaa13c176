//! Gets checks to GitHub: through its API, or else as commands that the job's runner turns into
//! annotations.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;

use super::checks::{self, Outcome};
use super::client::{Client, DryRun, Refusal};
use super::context::Destination;
use super::publication::Check;
use super::{Annotation, commands};
use crate::base::secrets;
use crate::base::system::environment::variable;
use crate::present::json::SCHEMA;
use crate::present::output::{print_json, print_verbatim, show_error};
use crate::present::progress::announce;

const DEFAULT_API_URL: &str = "https://api.github.com";

/// Whether the checks are really sent.
pub enum Route {
    /// Print the requests, and send none.
    DryRun,
    Api(Patience),
}

pub struct Patience {
    /// The time limit of one request.
    pub timeout: Duration,
    /// The most time to spend, over all requests, in waiting for rate limits and failures to pass.
    pub longest_wait: Duration,
}

pub enum Delivery {
    /// As check runs, or as runner commands if there is no token that may write.
    Done,
    Failed,
}

/// The first of `checks` is the overall one, which has the annotations.
pub fn deliver(
    checks: &[Check],
    destination: Result<Destination>,
    route: &Route,
) -> Result<Delivery> {
    let Route::Api(patience) = route else {
        print_requests(checks, destination)?;
        return Ok(Delivery::Done);
    };
    let Some(token) = secrets::token() else {
        let is_in_a_job =
            variable("GITHUB_ACTIONS").is_some() || variable("GITHUB_STEP_SUMMARY").is_some();
        ensure!(
            is_in_a_job,
            "there is no token; set GITHUB_TOKEN, or pass --dry-run"
        );
        let reason =
            "No check was made, because there is no token. Pass GITHUB_TOKEN through `env:`.";
        print_runner_commands(&checks[0].annotations, reason)?;
        return Ok(Delivery::Done);
    };
    let mut progress = Progress::default();
    match send(checks, destination, &token, patience, &mut progress) {
        Ok(()) => Ok(Delivery::Done),
        Err(error) => fall_back(&checks[0], &error, &progress),
    }
}

fn print_requests(checks: &[Check], destination: Result<Destination>) -> Result<()> {
    let destination = destination.unwrap_or_else(|error| {
        announce("Note", &format!("{error:#}"));
        Destination {
            repository: "OWNER/NAME".into(),
            sha: "COMMIT".into(),
        }
    });
    let mut api = DryRun::default();
    for check in checks {
        checks::publish(&mut api, &destination, check)?;
    }
    print_json(&json!({ "schema": SCHEMA, "requests": api.0 }))
}

/// How far `send` got.
#[derive(Default)]
struct Progress {
    /// GitHub has accepted a request that writes.
    has_written: bool,
    /// The first check, which has the annotations, is on GitHub.
    has_overall_check: bool,
}

fn send(
    checks: &[Check],
    destination: Result<Destination>,
    token: &str,
    patience: &Patience,
    progress: &mut Progress,
) -> Result<()> {
    let destination = destination?;
    let url = variable("GITHUB_API_URL").unwrap_or_else(|| DEFAULT_API_URL.into());
    let mut client = Client::new(&url, token, patience.timeout, patience.longest_wait)?;
    for check in checks {
        let outcome = checks::publish(&mut client, &destination, check);
        progress.has_written = client.has_written;
        let verb =
            match outcome.with_context(|| format!("cannot publish the check `{}`", check.name))? {
                Outcome::Published => "Published",
                Outcome::AlreadyThere => "Unchanged",
            };
        announce(verb, &format!("{}: {}", check.name, check.title));
        progress.has_overall_check = true;
    }
    Ok(())
}

/// After `error` from the API, prints the annotations as runner commands. With a read-only token
/// nothing better is possible, so that counts as delivered.
fn fall_back(overall: &Check, error: &anyhow::Error, progress: &Progress) -> Result<Delivery> {
    let status = Refusal::status_of(error);
    let is_read_only = status == Some(403) && !progress.has_written;
    let advice = match status {
        _ if is_read_only => {
            "The token cannot write checks: it is read-only, as for a pull request from a fork, \
             or the job lacks `checks: write`."
        }
        Some(403) => "The token could write at first; a check may be left in progress.",
        Some(401) => "The token is wrong or has expired.",
        Some(301 | 307 | 404) => {
            "Check the repository's name, GITHUB_API_URL, \
             and that the token can see the repository."
        }
        Some(422) => "Check that the commit has been pushed.",
        _ => "Publishing again carries on from here.",
    };
    let reason = secrets::redact(&format!("{error:#}. {advice}"));
    if !is_read_only {
        show_error(&anyhow!("{reason}"));
    }
    if progress.has_overall_check {
        // The annotations went out with it.
        print_runner_commands(&[], &reason)?;
        return Ok(Delivery::Failed);
    }
    print_runner_commands(&overall.annotations, &reason)?;
    Ok(if is_read_only {
        Delivery::Done
    } else {
        Delivery::Failed
    })
}

fn print_runner_commands(annotations: &[Annotation], reason: &str) -> Result<()> {
    print_verbatim(secrets::redact(&commands::render(annotations, reason)))
}
