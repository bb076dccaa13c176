//! Turns a recorded run into findings and a verdict. Pure: the run and its outputs are all it sees.

pub mod baseline;
mod case;
mod cause;
mod coverage;
pub mod difference;
mod golden;
pub mod missing;
mod passes;
mod skipped;
mod stability;
pub mod versions;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::analysis::merge::MISSING_PIECE;
use crate::base::digest::Digest;
use crate::model::finding::{Finding, Status};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Blobs, Run, TargetRecord, TestResult};
pub use case::judge as judge_case;
use coverage::{outlived, untested};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Incomplete,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The judged run. Serialised, it is the `--json` document.
#[derive(Serialize)]
pub struct Report {
    pub schema: u32,
    pub verdict: Verdict,
    pub partial: bool,
    pub findings: Vec<Problem>,
    pub summary: Summary,
    pub targets: Vec<TargetRecord>,
    pub cases: Vec<CaseReport>,
}

#[derive(Default, Serialize)]
pub struct Summary {
    /// Each case is counted once, under the first of these five that fits it.
    pub undecided: usize,
    pub failing: usize,
    /// Unsupported on every target.
    pub skipped: usize,
    pub not_applicable: usize,
    pub passing: usize,
    /// These two count findings, in whatever case.
    pub known: usize,
    pub allowed: usize,
    /// The registered passes that rejected every input, or changed none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unexercised: Vec<String>,
}

#[derive(Serialize)]
pub struct CaseReport {
    pub id: String,
    pub file: String,
    /// It ran, and no tool under test did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_compared: bool,
    pub targets: IndexMap<String, TargetReport>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct TargetReport {
    pub result: TestResult,
    pub sha256: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_by: Option<String>,
    /// The name of the run's finding that kept it from being tested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
    /// Not in the JSON, which is the same however fast the run was.
    #[serde(skip)]
    pub milliseconds: u64,
}

impl CaseReport {
    pub fn is_undecided(&self) -> bool {
        self.targets
            .values()
            .any(|target| target.result.is_undecided())
    }

    pub fn has(&self, status: Status) -> bool {
        self.findings.iter().any(|finding| finding.status == status)
    }
}

impl Report {
    /// The report of a run that could not begin.
    pub fn of_error(finding: Problem) -> Self {
        Self::new(false, vec![finding], Vec::new(), Vec::new())
    }

    /// For a verdict that stands for the whole configuration.
    pub fn require_whole(&mut self) {
        if self.partial {
            self.verdict = Verdict::Incomplete;
            let is_told = self
                .findings
                .iter()
                .any(|finding| finding.name == MISSING_PIECE);
            let finding = Problem::error(
                Kind::Harness,
                "partial run",
                "a filter, --target or --shard left part of the configuration untested",
            );
            self.findings.extend((!is_told).then(|| {
                finding.with_fix("run the rest, and join the pieces with `samebits merge`")
            }));
        }
    }

    fn new(
        partial: bool,
        findings: Vec<Problem>,
        targets: Vec<TargetRecord>,
        cases: Vec<CaseReport>,
    ) -> Self {
        let mut summary = Summary::default();
        for case in &cases {
            *match () {
                () if case.is_undecided() => &mut summary.undecided,
                () if case.has(Status::Failing) => &mut summary.failing,

                () if case
                    .targets
                    .values()
                    .all(|target| target.result == TestResult::Unsupported) =>
                {
                    &mut summary.skipped
                }
                () if case
                    .targets
                    .values()
                    .any(|target| target.result == TestResult::NotApplicable) =>
                {
                    &mut summary.not_applicable
                }
                () => &mut summary.passing,
            } += 1;
            let with = |status| {
                case.findings
                    .iter()
                    .filter(|finding| finding.status == status)
                    .count()
            };
            summary.known += with(Status::Known);
            summary.allowed += with(Status::Allowed);
        }
        let stopped = findings
            .iter()
            .any(|finding| finding.severity == Severity::Error);
        let verdict = match () {
            () if stopped || summary.undecided > 0 => Verdict::Incomplete,
            () if summary.failing > 0 => Verdict::Fail,
            () => Verdict::Pass,
        };
        Self {
            schema: 1,
            verdict,
            partial,
            findings,
            summary,
            targets,
            cases,
        }
    }
}

pub fn judge(run: &Run, blobs: &dyn Blobs) -> Result<Report> {
    let mut cases = run
        .cases
        .iter()
        .map(|case| case::judge(run, case, blobs))
        .collect::<Result<Vec<_>>>()?;
    let mut findings = missing::account(run, &mut cases);
    findings.extend(versions::skew(&run.targets));
    findings.extend(
        skipped::tests(run, &cases)
            .into_iter()
            .chain(skipped::suites(run)),
    );
    findings.extend(
        untested(run, &cases)
            .into_iter()
            .chain(outlived(run, &cases)),
    );
    let (unexercised, idle) = passes::idle(run);
    findings.extend(idle);
    let report = Report::new(run.partial, findings, run.targets.clone(), cases);
    Ok(Report {
        summary: Summary {
            unexercised,
            ..report.summary
        },
        ..report
    })
}
