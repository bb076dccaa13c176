//! Where to publish, from the variables and the event that GitHub Actions provides.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use crate::base::system::environment::variable;
use crate::base::system::files::read;

/// Above this, GitHub drops a step's whole summary.
const LARGEST_JOB_SUMMARY: usize = 1 << 20;

/// A commit in a repository.
pub struct Destination {
    pub repository: String,
    pub sha: String,
}

impl Destination {
    /// What is given outranks the environment. Nothing comes from the run, which may be a fork's.
    pub fn new(repository: Option<String>, sha: Option<String>) -> Result<Self> {
        let repository = repository
            .or(variable("GITHUB_REPOSITORY"))
            .context("GITHUB_REPOSITORY is not set; pass --repo OWNER/NAME")?;
        let is_a_name = pattern!(r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$").is_match(&repository)
            && !repository.ends_with('.');
        ensure!(
            is_a_name,
            "`{repository}` is not a repository; write OWNER/NAME"
        );
        let sha = sha.map_or_else(commit_of_event, Ok)?;
        ensure!(
            pattern!(r"^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$").is_match(&sha),
            "`{sha}` is not a commit; give its whole hash"
        );
        Ok(Self { repository, sha })
    }
}

/// For these events GITHUB_SHA is a merge commit or the default branch's tip, where nobody would see a check.
fn commit_of_event() -> Result<String> {
    let event = variable("GITHUB_EVENT_NAME").unwrap_or_default();
    let pointer = match event.as_str() {
        name if name.starts_with("pull_request") => "/pull_request/head/sha",
        "merge_group" => "/merge_group/head_sha",
        "workflow_run" => "/workflow_run/head_sha",
        _ => return variable("GITHUB_SHA").context("GITHUB_SHA is not set; pass --sha COMMIT"),
    };
    let in_payload = || -> Result<String> {
        let path = variable("GITHUB_EVENT_PATH").context("GITHUB_EVENT_PATH is not set")?;
        let payload: Value = serde_json::from_slice(&read(Path::new(&path))?)
            .with_context(|| format!("{path} is not JSON"))?;
        Ok(payload
            .pointer(pointer)
            .and_then(Value::as_str)
            .with_context(|| format!("{path} has no {pointer}"))?
            .to_owned())
    };
    in_payload()
        .with_context(|| format!("the commit of this {event} event is unknown; pass --sha COMMIT"))
}

pub fn link_to_workflow_run() -> Option<String> {
    let [server, repository, run] =
        ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(variable);
    // Each attempt has its own link, and so its own checks: a token may be unable to change an earlier attempt's.
    let attempt = variable("GITHUB_RUN_ATTEMPT")
        .map_or(String::new(), |number| format!("/attempts/{number}"));
    let link = format!(
        "{}/{}/actions/runs/{}{attempt}",
        server?.trim_end_matches('/'),
        repository?,
        run?
    );
    pattern!(r"^https?://[A-Za-z0-9_./:-]{1,240}$")
        .is_match(&link)
        .then_some(link)
}

fn append(path: &Path, text: &str) -> Result<()> {
    let written = File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Adds what `render` makes of the room that is left, unless the step's summary has it already.
pub fn write_job_summary(render: impl Fn(usize) -> String) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY").map(PathBuf::from) else {
        return Ok(());
    };
    let old = if path.is_file() {
        read(&path)?
    } else {
        Vec::new()
    };
    // Half, so that a step can publish a second configuration.
    let whole = render(LARGEST_JOB_SUMMARY / 2);
    if memchr::memmem::find(&old, whole.as_bytes()).is_some() {
        return Ok(());
    }
    let room = LARGEST_JOB_SUMMARY.saturating_sub(old.len() + 2);
    let text = if whole.len() <= room {
        whole
    } else {
        render(room)
    };
    ensure!(
        text.len() <= room,
        "this step's summary is full; publish in a step of its own"
    );
    append(
        &path,
        &(if old.is_empty() { "" } else { "\n\n" }.to_owned() + &text),
    )
}

/// The values are samebits's own words.
pub fn write_outputs(outputs: &[(&str, &str)]) -> Result<()> {
    let text: String = outputs
        .iter()
        .map(|(name, value)| format!("{name}={value}\n"))
        .collect();
    variable("GITHUB_OUTPUT").map_or(Ok(()), |path| append(Path::new(&path), &text))
}
