//! A judged run, cut down to what a history follows from run to run, so that the dashboard need not
//! read whole runs. These types are `summary.json.gz` as it is stored.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::marks::Marks;
use super::state::{State, TargetCoverage};
use super::version::FORMAT;
use crate::analysis::judge::judge;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Run, TargetRecord, TestResult};
use crate::model::report::{CaseFingerprint, CaseReport, Report, Verdict};
use crate::store::format;
use crate::store::run::RunFolder;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    pub head: Head,
    /// The version of samebits that recorded the run.
    pub samebits: String,
    #[serde(serialize_with = "format::write_list::<format::TargetRecord, _, _>")]
    #[serde(deserialize_with = "format::read_list::<format::TargetRecord, _, _>")]
    pub targets: Vec<TargetRecord>,
    /// Problems outside any one test case.
    #[serde(serialize_with = "format::write_list::<format::Problem, _, _>")]
    #[serde(deserialize_with = "format::read_list::<format::Problem, _, _>")]
    pub findings: Vec<Problem>,
    pub cases: Vec<CaseSummary>,
    /// False for a run from before steps were observed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_marks: bool,
    /// The run's commit and its ancestors, as `run.json` has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestry: Vec<String>,
}

/// What is known of a run without looking at its cases.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    /// The time at which it started, and the start of the hash of its `run.json`.
    pub id: String,
    /// Seconds since 1970.
    pub started: i64,
    /// The key by which runs are ordered in time, in milliseconds since 1970: the commit's time for a run
    /// from CI and otherwise the start, then the start to break ties. CI goes by the commit because
    /// a job may be late, or be run again.
    pub position: [i64; 2],
    pub milliseconds: u64,
    pub branch: String,
    pub commit: Option<String>,
    /// The first line of the commit's message.
    pub subject: Option<String>,
    /// Tracked files had uncommitted changes, or the cases read untracked ones.
    pub is_dirty: bool,
    pub is_from_ci: bool,
    /// Equal for runs of the same files with the same versions of everything, so a case whose
    /// result differs between such runs is flaky. `None` if the commit or the files' hash is
    /// unknown.
    pub inputs: Option<Digest>,
    pub verdict: Verdict,
    /// A filter, `--target` or `--shard` left something out.
    pub partial: bool,
    pub targets: Vec<String>,
    pub cases: usize,
    /// How many of the cases fail.
    pub failing: usize,
    /// How many findings of each kind fail the run, or leave it incomplete.
    pub kinds: BTreeMap<Kind, usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_branch: Option<String>,
    /// GitHub's id of the workflow run, which grows with each push.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workflow_run: Option<u64>,
    /// The configuration's path, if a command needs `-c` for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseSummary {
    pub id: String,
    /// One for each of the run's targets.
    pub cells: Vec<CellSummary>,
    /// If it has findings: a hash of all that the dashboard shows of them, so that runs with the
    /// same findings can share a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<u64>,
    /// Why one of the case's findings is accepted: the reason under `known:`, or an XFAIL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
}

/// One case on one target.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "StoredCell", into = "StoredCell")]
pub struct CellSummary {
    pub result: TestResult,
    /// Targets with the same output have the same number, from 1. It is 0 if there is no output.
    pub group: u8,
    pub state: State,
    pub milliseconds: u64,
}

/// There are many cells, so they are stored as arrays, without the names of their fields.
#[derive(Serialize, Deserialize)]
struct StoredCell(TestResult, u8, State, u64);

impl From<CellSummary> for StoredCell {
    fn from(cell: CellSummary) -> Self {
        Self(cell.result, cell.group, cell.state, cell.milliseconds)
    }
}

impl From<StoredCell> for CellSummary {
    fn from(StoredCell(result, group, state, milliseconds): StoredCell) -> Self {
        Self {
            result,
            group,
            state,
            milliseconds,
        }
    }
}

impl Summary {
    /// `manifest` is the bytes of `run.json`, whose hash goes into the id. `branch` overrides the
    /// run's own.
    pub(super) fn of(manifest: &[u8], run: &Run, report: &Report, branch: Option<&str>) -> Self {
        let coverage = target_coverage(run);
        let cases = report.cases.iter();
        let commits = run.origin.iter().flat_map(|origin| &origin.ancestry);
        Self {
            format: FORMAT,
            head: Head::of(manifest, run, report, branch),
            samebits: run.samebits.clone(),
            targets: run.targets.clone(),
            findings: report.findings.iter().map(Problem::from).collect(),
            cases: cases.map(|case| CaseSummary::of(case, coverage)).collect(),
            has_marks: true,
            ancestry: commits.map(ToString::to_string).collect(),
        }
    }

    /// Stands for `run`, which has not begun, so that the history can be asked about its place.
    pub fn of_upcoming(run: &Run) -> Self {
        let nothing_yet = Report::new(true, Vec::new(), Vec::new(), Vec::new());
        Self::of(b"", run, &nothing_yet, None)
    }

    /// Judges `run`, which was read from `folder`.
    pub fn of_folder(folder: &RunFolder, run: &Run) -> Result<Self> {
        let manifest = folder.manifest()?;
        let report = judge(run, &folder.store)?;
        Ok(Self::of(&manifest, run, &report, None))
    }
}

fn target_coverage(run: &Run) -> TargetCoverage {
    let lacks_targets = match &run.selection {
        Some(selection) => run.targets.len() < selection.targets.len(),
        None => run.partial,
    };
    if lacks_targets {
        TargetCoverage::Subset
    } else {
        TargetCoverage::All
    }
}

impl Head {
    fn of(manifest: &[u8], run: &Run, report: &Report, branch: Option<&str>) -> Self {
        let started: Timestamp = run.started.parse().unwrap_or_default();
        // An id has no room for the minus sign of a very early year.
        let started = started.max(Timestamp::UNIX_EPOCH);
        let hash = Digest::of(manifest).to_string();
        let origin = run.origin.clone().unwrap_or_default();
        let ordering_time = match origin.committed {
            Some(seconds) if origin.is_from_ci => seconds.saturating_mul(1000),
            _ => started.as_millisecond(),
        };
        let branch = branch.or(origin.branch.as_deref()).unwrap_or("no-branch");
        Self {
            id: format!("{}-{hash:.10}", started.strftime("%Y%m%d-%H%M%S")),
            started: started.as_second(),
            position: [ordering_time, started.as_millisecond()],
            milliseconds: run.milliseconds,
            branch: branch.to_owned(),
            commit: run.commit.clone(),
            subject: origin.subject,
            is_dirty: origin.is_dirty,
            is_from_ci: origin.is_from_ci,
            inputs: hash_of_inputs(run),
            verdict: report.verdict,
            partial: report.partial,
            targets: run
                .targets
                .iter()
                .map(|target| target.name.clone())
                .collect(),
            cases: report.cases.len(),
            failing: report.cases.iter().filter(|case| case.is_failing()).count(),
            kinds: count_failing_kinds(report),
            default_branch: origin.default_branch,
            workflow_run: origin.workflow_run,
            config: run.config_to_name().map(str::to_owned),
        }
    }
}

/// `Head::inputs`. It is compared with the hashes in stored summaries, so the bytes that go into it
/// must not change.
fn hash_of_inputs(run: &Run) -> Option<Digest> {
    let commit = run.commit.as_ref()?;
    let sources = run.selection.as_ref()?.sources?;
    let targets: Vec<format::TargetRecord> = format::convert_all(&run.targets);
    let inputs = (commit, sources, run.config_sha256, &run.samebits, targets);
    Some(Digest::of(&serde_json::to_vec(&inputs).ok()?))
}

fn count_failing_kinds(report: &Report) -> BTreeMap<Kind, usize> {
    let mut counts = BTreeMap::new();
    for (_, finding) in report.case_findings() {
        if finding.is_failing() {
            *counts.entry(finding.kind()).or_default() += 1;
        }
    }
    for finding in &report.findings {
        if finding.is_error() {
            *counts.entry(finding.kind()).or_default() += 1;
        }
    }
    counts
}

impl CaseSummary {
    fn of(case: &CaseReport, coverage: TargetCoverage) -> Self {
        let mut distinct_outputs = IndexSet::new();
        let mut cells = Vec::new();
        for (target, on_target) in &case.targets {
            let group = match on_target.sha256 {
                Some(hash) => {
                    let (index, _) = distinct_outputs.insert_full((hash, sides_of(case, target)));
                    u8::try_from(index + 1).unwrap_or(u8::MAX)
                }
                None => 0,
            };
            cells.push(CellSummary {
                result: on_target.result,
                group,
                state: State::of(case, target, coverage),
                milliseconds: on_target.milliseconds,
            });
        }
        let excuse = case.findings.iter().find_map(|finding| finding.excuse());
        Self {
            id: case.id.clone(),
            cells,
            evidence: hash_of_evidence(case),
            reason: excuse.map(ToString::to_string),
            marks: Marks::of(case),
        }
    }
}

/// The side of `target` in each difference that leaves the transcripts equal.
fn sides_of(case: &CaseReport, target: &String) -> Vec<usize> {
    let differences = case
        .findings
        .iter()
        .filter(|finding| !finding.is_in_transcript());
    differences
        .map(|finding| {
            let mut groups = finding.groups().iter();
            groups.position(|group| group.contains(target)).unwrap_or(0)
        })
        .collect()
}

fn hash_of_evidence(case: &CaseReport) -> Option<u64> {
    if case.findings.is_empty() {
        return None;
    }
    Some(CaseFingerprint::from(case).0)
}
