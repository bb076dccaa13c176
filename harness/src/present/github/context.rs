//! The GitHub Actions job that samebits runs in: its commit, its link, and the files for its
//! summary and its outputs.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use serde_json::Value;

use crate::base::system::environment::variable;
use crate::base::system::files::read;

/// Above this, GitHub drops a step's whole summary.
const LARGEST_JOB_SUMMARY: usize = 1 << 20;
const SUMMARY_SEPARATOR: &str = "\n\n";

/// A commit in a repository.
pub struct Destination {
    pub repository: String,
    pub sha: String,
}

impl Destination {
    /// The arguments override the environment. Nothing comes from the recorded test run, which a
    /// fork may have written so as to put a check on another commit.
    pub fn new(repository: Option<String>, sha: Option<String>) -> Result<Self> {
        let repository = repository
            .or_else(|| variable("GITHUB_REPOSITORY"))
            .context("GITHUB_REPOSITORY is not set; pass --repo OWNER/NAME")?;
        ensure!(
            is_repository_name(&repository),
            "`{repository}` is not a repository; write OWNER/NAME"
        );
        let sha = match sha {
            Some(sha) => sha,
            None => commit_of_event()?,
        };
        ensure!(
            pattern!(r"^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$").is_match(&sha),
            "`{sha}` is not a commit; give its whole hash"
        );
        Ok(Self { repository, sha })
    }
}

/// It becomes part of a route, so the name must not be `.` or `..`.
fn is_repository_name(text: &str) -> bool {
    pattern!(r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$").is_match(text) && !text.ends_with('.')
}

/// The commit on which people will look for the check.
fn commit_of_event() -> Result<String> {
    let event = variable("GITHUB_EVENT_NAME").unwrap_or_default();
    // For these three, GITHUB_SHA is a merge commit or the tip of the default branch.
    let pointer = match event.as_str() {
        name if name.starts_with("pull_request") => "/pull_request/head/sha",
        "merge_group" => "/merge_group/head_sha",
        "workflow_run" => "/workflow_run/head_sha",
        _ => return variable("GITHUB_SHA").context("GITHUB_SHA is not set; pass --sha COMMIT"),
    };
    string_in_event_payload(pointer)
        .with_context(|| format!("the commit of this {event} event is unknown; pass --sha COMMIT"))
}

/// The string at the JSON pointer `pointer`, in the file that describes the workflow's event.
fn string_in_event_payload(pointer: &str) -> Result<String> {
    let path = variable("GITHUB_EVENT_PATH").context("GITHUB_EVENT_PATH is not set")?;
    let payload: Value = serde_json::from_slice(&read(Path::new(&path))?)
        .with_context(|| format!("{path} is not JSON"))?;
    let text = payload
        .pointer(pointer)
        .and_then(Value::as_str)
        .with_context(|| format!("{path} has no {pointer}"))?;
    Ok(text.to_owned())
}

/// `None` outside a workflow, or if the link would not be safe to put into Markdown.
pub fn link_to_workflow_run() -> Option<String> {
    let server = variable("GITHUB_SERVER_URL")?;
    let repository = variable("GITHUB_REPOSITORY")?;
    let run = variable("GITHUB_RUN_ID")?;
    let mut link = format!(
        "{}/{repository}/actions/runs/{run}",
        server.trim_end_matches('/')
    );
    // The link is part of a check's fingerprint, so each attempt gets checks of its own. It needs
    // them, as its token may be unable to change those of an earlier attempt.
    if let Some(attempt) = variable("GITHUB_RUN_ATTEMPT") {
        link += &format!("/attempts/{attempt}");
    }
    pattern!(r"^https?://[A-Za-z0-9_./:-]{1,240}$")
        .is_match(&link)
        .then_some(link)
}

/// Adds to the step's summary, unless it has the same text already. `render` is given the most
/// bytes that it may use.
pub fn write_job_summary(render: impl Fn(usize) -> String) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY").map(PathBuf::from) else {
        return Ok(());
    };
    let existing = if path.is_file() {
        read(&path)?
    } else {
        Vec::new()
    };
    // Use only half of the limit, so that the same step can publish a second configuration.
    let mut text = render(LARGEST_JOB_SUMMARY / 2);
    if memmem::find(&existing, text.as_bytes()).is_some() {
        return Ok(());
    }
    let room = LARGEST_JOB_SUMMARY.saturating_sub(existing.len() + SUMMARY_SEPARATOR.len());
    if text.len() > room {
        text = render(room);
    }
    ensure!(
        text.len() <= room,
        "this step's summary is full; publish in a step of its own"
    );
    if !existing.is_empty() {
        text.insert_str(0, SUMMARY_SEPARATOR);
    }
    append(&path, &text)
}

/// Sets the step's outputs. The values are not escaped, so they must not come from the run.
pub fn write_outputs(outputs: &[(&str, &str)]) -> Result<()> {
    let Some(path) = variable("GITHUB_OUTPUT") else {
        return Ok(());
    };
    let text: String = outputs
        .iter()
        .map(|(name, value)| format!("{name}={value}\n"))
        .collect();
    append(Path::new(&path), &text)
}

fn append(path: &Path, text: &str) -> Result<()> {
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
