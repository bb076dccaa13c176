//! A judged run, cut down to what is followed from run to run.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Run, TargetRecord, TestResult};
use crate::model::report::{CaseReport, Report, Verdict};

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    pub head: Head,
    pub samebits: String,
    pub targets: Vec<TargetRecord>,
    pub findings: Vec<Problem>,
    pub cases: Vec<CaseSummary>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub id: String,
    /// Seconds since 1970.
    pub started: i64,
    /// Its place on its branch, in milliseconds: when it started, and before that in CI its commit's time, as a job
    /// may be late or run again.
    pub position: [i64; 2],
    pub milliseconds: u64,
    pub branch: String,
    pub commit: Option<String>,
    pub subject: Option<String>,
    pub is_dirty: bool,
    pub is_from_ci: bool,
    /// Equal for runs of the same files with the same versions of everything, where that is known.
    pub inputs: Option<Digest>,
    pub verdict: Verdict,
    pub partial: bool,
    pub targets: Vec<String>,
    pub cases: usize,
    pub failing: usize,
    /// How many findings of each kind fail the run, or leave it incomplete.
    pub kinds: BTreeMap<Kind, usize>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseSummary {
    pub id: String,
    /// For each of the run's targets.
    pub cells: Vec<CellSummary>,
    /// If it has findings: a hash of all that its page shows, so that runs can share one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The result, the group of targets that agree (from 1, or 0 for none), the state, and the milliseconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CellSummary(pub TestResult, pub u8, pub State, pub u64);

/// What a run says of one case on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Absent,
    Skipped,
    Untested,
    /// It passed, and a difference could not show: another target did not run, or is unstable.
    Uncompared,
    Good,
    /// Known, allowed, or XFAIL.
    Accepted(Kind),
    Bad(Kind),
}

impl State {
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Good | Self::Accepted(_) | Self::Bad(_))
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Bad(_))
    }
}

/// Lower is graver.
fn gravity(kind: Kind) -> (u8, std::cmp::Reverse<Kind>) {
    let rank = match kind {
        Kind::Crash => 0,
        Kind::Unstable => 1,
        Kind::Check => 3,
        Kind::Golden => 4,
        _ => 2,
    };
    (rank, std::cmp::Reverse(kind))
}

fn state(case: &CaseReport, target: &String, result: TestResult, has_every_target: bool) -> State {
    let gravest = |is_failing: bool| {
        let own = case
            .findings
            .iter()
            .filter(|each| each.targets.contains(target));
        let kinds = own
            .filter(|each| (each.is_failing()) == is_failing)
            .map(|each| each.kind());
        kinds.min_by_key(|kind| gravity(*kind))
    };
    let is_unstable = case
        .findings
        .iter()
        .any(|each| each.kind() == Kind::Unstable);
    match (result, gravest(true), gravest(false)) {
        (TestResult::Error | TestResult::NotRun, ..) => State::Untested,
        (_, Some(kind), _) => State::Bad(kind),
        (_, _, Some(kind)) => State::Accepted(kind),
        (TestResult::Unsupported | TestResult::NotApplicable, ..) => State::Skipped,
        _ if !has_every_target || case.is_undecided() || is_unstable => State::Uncompared,
        (TestResult::Xfail, ..) => State::Accepted(Kind::Check),
        _ => State::Good,
    }
}

/// A hash of all that the case's page shows, which leaves out how long it took.
fn evidence(case: &CaseReport) -> u64 {
    let results = case
        .targets
        .iter()
        .map(|(target, on)| (target, on.result, on.sha256));
    let shown = (
        &case.id,
        &case.config,
        Vec::from_iter(results),
        &case.findings,
    );
    Digest::of(format!("{shown:?}").as_bytes()).first_word()
}

fn summarise(case: &CaseReport, has_every_target: bool) -> CaseSummary {
    let mut hashes = IndexSet::new();
    let cells = case.targets.iter().map(|(target, on)| {
        let group = on.sha256.map_or(0, |hash| {
            u8::try_from(hashes.insert_full(hash).0 + 1).unwrap_or(u8::MAX)
        });
        CellSummary(
            on.result,
            group,
            state(case, target, on.result, has_every_target),
            on.milliseconds,
        )
    });
    CaseSummary {
        id: case.id.clone(),
        cells: cells.collect(),
        evidence: (!case.findings.is_empty()).then(|| evidence(case)),
        reason: case
            .findings
            .iter()
            .find_map(|finding| Some(finding.excuse()?.to_string())),
    }
}

impl Summary {
    /// `manifest` is the run as it was written, which gives it its id.
    pub fn of(manifest: &[u8], run: &Run, report: &Report, branch: Option<&str>) -> Self {
        let started = run
            .started
            .parse::<jiff::Timestamp>()
            .unwrap_or_default()
            .max(jiff::Timestamp::UNIX_EPOCH);
        let origin = run.origin.clone().unwrap_or_default();
        let committed = origin
            .committed
            .filter(|_| origin.is_from_ci)
            .map(|seconds| seconds.saturating_mul(1000));
        let sources = run
            .selection
            .as_ref()
            .and_then(|selection| selection.sources);
        let inputs = serde_json::to_vec(&(
            &run.commit,
            sources,
            run.config_sha256,
            &run.samebits,
            &run.targets,
        ))
        .ok();
        let failing = report
            .cases
            .iter()
            .flat_map(|case| &case.findings)
            .filter(|each| each.is_failing());
        let mut kinds = BTreeMap::new();
        for kind in failing.map(|each| each.kind()).chain(
            report
                .findings
                .iter()
                .filter(|each| each.is_error())
                .map(|each| each.kind()),
        ) {
            *kinds.entry(kind).or_default() += 1;
        }
        let head = Head {
            id: format!(
                "{}-{:.10}",
                started.strftime("%Y%m%d-%H%M%S"),
                Digest::of(manifest).to_string()
            ),
            started: started.as_second(),
            position: [
                committed.unwrap_or(started.as_millisecond()),
                started.as_millisecond(),
            ],
            milliseconds: run.milliseconds,
            branch: branch
                .map(str::to_owned)
                .or(origin.branch)
                .unwrap_or_else(|| "no-branch".into()),
            commit: run.commit.clone(),
            subject: origin.subject,
            is_dirty: origin.is_dirty,
            is_from_ci: origin.is_from_ci,
            inputs: inputs
                .filter(|_| run.commit.is_some() && sources.is_some())
                .map(|bytes| Digest::of(&bytes)),
            verdict: report.verdict,
            partial: report.partial,
            targets: run
                .targets
                .iter()
                .map(|target| target.name.clone())
                .collect(),
            cases: report.cases.len(),
            failing: report.cases.iter().filter(|case| case.is_failing()).count(),
            kinds,
        };
        let has_every_target = run.selection.as_ref().map_or(!run.partial, |selection| {
            selection.targets.len() <= run.targets.len()
        });
        Self {
            format: FORMAT,
            head,
            samebits: run.samebits.clone(),
            targets: run.targets.clone(),
            findings: report.findings.iter().map(Problem::from).collect(),
            cases: report
                .cases
                .iter()
                .map(|case| summarise(case, has_every_target))
                .collect(),
        }
    }
}

impl Head {
    /// For `--json`.
    pub fn brief(&self) -> serde_json::Value {
        let started = jiff::Timestamp::from_second(self.started)
            .unwrap_or_default()
            .to_string();
        serde_json::json!({
            "id": self.id, "started": started, "branch": self.branch, "commit": self.commit, "subject": self.subject,
            "dirty": self.is_dirty, "verdict": self.verdict, "partial": self.partial,
            "cases": self.cases, "failing": self.failing,
        })
    }

    /// Its commit as people write it, with a `+` for uncommitted changes; or else its time.
    pub fn name(&self) -> String {
        let time = || {
            jiff::Timestamp::from_second(self.started)
                .unwrap_or_default()
                .strftime("%m-%d %H:%M")
                .to_string()
        };
        self.commit.as_ref().map_or_else(time, |commit| {
            format!("{commit:.7}{}", if self.is_dirty { "+" } else { "" })
        })
    }
}
