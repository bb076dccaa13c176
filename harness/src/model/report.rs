//! A judged run: every finding, each case's result on each target, and the verdict.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::model::finding::{Aspect, Finding, Status};
use crate::model::piece::PieceProblem;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{TargetRecord, TestResult};
use crate::model::run_finding::{NothingToCompare, RunDetail, RunFinding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    /// Something was not tested, whatever the rest showed.
    Incomplete,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

pub struct Report {
    pub verdict: Verdict,
    /// A filter, `--target` or `--shard` left something out.
    pub partial: bool,
    /// Those about the run as a whole. Each case has its own.
    pub findings: Vec<RunFinding>,
    pub summary: Summary,
    pub targets: Vec<TargetRecord>,
    pub cases: Vec<CaseReport>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary {
    // Each case is counted once, under the first of these five that fits it.
    /// Could not be tested on some target.
    pub undecided: usize,
    pub failing: usize,
    /// Unsupported on every target.
    pub skipped: usize,
    /// The case's compiler pass rejects its input, in the same way on every target.
    pub not_applicable: usize,
    pub passing: usize,

    // These two count findings, in whatever case.
    /// Accepted by `known:` or XFAIL.
    pub known: usize,
    /// Accepted by `allow:`.
    pub allowed: usize,

    /// Results on a target that were taken from an earlier run.
    pub reused: usize,

    /// The compiler passes that rejected every input, or changed none.
    pub unexercised: Vec<String>,
}

pub struct CaseReport {
    pub id: String,
    pub file: String,
    /// The configuration's path as the user gave it, for a command that runs the case again.
    pub config: String,
    /// Why there was nothing to compare, although the case ran.
    pub not_compared: Option<NothingToCompare>,
    pub has_varying_stderr: bool,
    /// What its record lacks, so that no difference could have shown there.
    pub unrecorded: Vec<Aspect>,
    pub targets: IndexMap<String, TargetReport>,
    pub findings: Vec<Finding>,
}

/// Equal for cases whose results and findings are the same. Histories keep it.
pub struct CaseFingerprint(pub u64);

pub struct TargetReport {
    pub result: TestResult,
    /// The hash of the transcript.
    pub sha256: Option<Digest>,
    /// The directive that made it unsupported, or the diagnostic that made it not applicable.
    pub skipped_by: Option<String>,
    /// The name of the run's finding that kept it from being tested.
    pub missing: Option<String>,
    pub milliseconds: u64,
    /// It was taken from an earlier run.
    pub is_reused: bool,
}

impl CaseReport {
    pub fn is_undecided(&self) -> bool {
        self.results().any(TestResult::is_undecided)
    }

    pub fn is_failing(&self) -> bool {
        self.findings.iter().any(Finding::is_failing)
    }

    fn results(&self) -> impl Iterator<Item = TestResult> {
        self.targets.values().map(|target| target.result)
    }
}

impl Report {
    pub fn new(
        partial: bool,
        findings: Vec<RunFinding>,
        targets: Vec<TargetRecord>,
        cases: Vec<CaseReport>,
    ) -> Self {
        let summary = Summary::of(&findings, &cases);
        let verdict = if findings.iter().any(RunFinding::is_error) || summary.undecided > 0 {
            Verdict::Incomplete
        } else if summary.failing > 0 {
            Verdict::Fail
        } else {
            Verdict::Pass
        };
        Self {
            verdict,
            partial,
            findings,
            summary,
            targets,
            cases,
        }
    }

    /// The report of a run that could not begin.
    pub fn of_error(problem: Problem) -> Self {
        Self::new(false, vec![problem.into()], Vec::new(), Vec::new())
    }

    /// Makes a partial run incomplete, for a verdict that stands for the whole configuration.
    pub fn require_whole(&mut self) {
        if !self.partial {
            return;
        }
        self.verdict = Verdict::Incomplete;
        let names_missing_piece = self.findings.iter().any(|finding| {
            PieceProblem::from_stored_name(finding.name()) == Some(PieceProblem::Missing)
        });
        if !names_missing_piece {
            self.findings
                .push(RunFinding::new(RunDetail::PartialRun, Severity::Error));
        }
    }

    /// Every finding of every case.
    pub fn case_findings(&self) -> impl Iterator<Item = (&CaseReport, &Finding)> {
        self.cases
            .iter()
            .flat_map(|case| case.findings.iter().map(move |finding| (case, finding)))
    }
}

impl Summary {
    fn of(findings: &[RunFinding], cases: &[CaseReport]) -> Self {
        let mut summary = Self::default();
        for case in cases {
            summary.count(case);
        }
        for finding in findings {
            if let RunDetail::PassesNotExercised {
                rejecting, inert, ..
            } = &finding.detail
            {
                summary
                    .unexercised
                    .extend(rejecting.iter().chain(inert).cloned());
            }
        }
        summary
    }

    fn count(&mut self, case: &CaseReport) {
        if case.is_undecided() {
            self.undecided += 1;
        } else if case.is_failing() {
            self.failing += 1;
        } else if case
            .results()
            .all(|result| result == TestResult::Unsupported)
        {
            self.skipped += 1;
        } else if case
            .results()
            .any(|result| result == TestResult::NotApplicable)
        {
            self.not_applicable += 1;
        } else {
            self.passing += 1;
        }
        self.reused += case.targets.values().filter(|run| run.is_reused).count();
        for finding in &case.findings {
            match finding.status() {
                Status::Failing => {}
                Status::Allowed => self.allowed += 1,
                Status::Known => self.known += 1,
            }
        }
    }
}
