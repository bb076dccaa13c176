//! The JSON of a run's report, which `run`, `report` and `merge` print: how each test case ended on
//! each target (a build of the compiler), and what is wrong.
//!
//! docs/commands.md describes the document, under "JSON".

use indexmap::IndexMap;
use serde::Serialize;

use super::finding::FindingJson;
use super::problem::ProblemJson;
use super::target::TargetJson;
use super::{SCHEMA, convert_all};
use crate::base::digest::Digest;
use crate::model::record::TestResult;
use crate::model::report::{CaseFingerprint, CaseReport, Report, Summary, TargetReport, Verdict};
use crate::present::wording::finding::FindingText;

#[derive(Serialize)]
pub struct ReportJson<'a> {
    schema: u32,
    verdict: Verdict,
    /// A filter, `--target` or `--shard` left something out.
    partial: bool,
    /// Those about the run as a whole. Each case has its own.
    findings: Vec<ProblemJson>,
    summary: SummaryJson<'a>,
    targets: Vec<TargetJson<'a>>,
    cases: Vec<CaseJson<'a>>,
}

/// Each case is counted once, under the first of `undecided` to `passing` that fits it.
#[derive(Serialize)]
struct SummaryJson<'a> {
    /// Could not be tested on some target.
    undecided: usize,
    failing: usize,
    /// Unsupported on every target.
    skipped: usize,
    /// The case's compiler pass rejects its input, in the same way on every target.
    not_applicable: usize,
    passing: usize,
    /// Findings, not cases, that `known:` or XFAIL accepts.
    known: usize,
    /// Findings whose kind `allow:` accepts.
    allowed: usize,
    /// The compiler passes that rejected every input, or changed none.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unexercised: &'a [String],
}

#[derive(Serialize)]
struct CaseJson<'a> {
    id: &'a str,
    /// The input or the test, relative to the configuration's folder.
    file: &'a str,
    /// The case ran, but started no tool under test, so there was nothing to compare.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_compared: bool,
    targets: IndexMap<&'a str, ResultJson<'a>>,
    findings: Vec<FindingJson<'a>>,
}

/// It has no time in it, so that the document is the same however fast the run was.
#[derive(Serialize)]
struct ResultJson<'a> {
    result: TestResult,
    /// The hash of everything that is compared between targets; null if the case did not run.
    sha256: Option<Digest>,
    /// The directive that made it unsupported, or the diagnostic that made it not applicable.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped_by: Option<&'a str>,
    /// The `name` of the run's finding that kept it from being tested.
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<&'a str>,
}

impl<'a> From<&'a Report> for ReportJson<'a> {
    fn from(report: &'a Report) -> Self {
        Self {
            schema: SCHEMA,
            verdict: report.verdict,
            partial: report.partial,
            findings: convert_all(&report.findings),
            summary: SummaryJson::from(&report.summary),
            targets: convert_all(&report.targets),
            cases: convert_all(&report.cases),
        }
    }
}

impl<'a> From<&'a Summary> for SummaryJson<'a> {
    fn from(summary: &'a Summary) -> Self {
        Self {
            undecided: summary.undecided,
            failing: summary.failing,
            skipped: summary.skipped,
            not_applicable: summary.not_applicable,
            passing: summary.passing,
            known: summary.known,
            allowed: summary.allowed,
            unexercised: &summary.unexercised,
        }
    }
}

impl<'a> From<&'a CaseReport> for CaseJson<'a> {
    fn from(case: &'a CaseReport) -> Self {
        let results = case
            .targets
            .iter()
            .map(|(target, result)| (target.as_str(), ResultJson::from(result)));
        let findings = case
            .findings
            .iter()
            .map(|finding| FindingText::new(case, finding));
        Self {
            id: &case.id,
            file: &case.file,
            not_compared: case.not_compared.is_some(),
            targets: results.collect(),
            findings: convert_all(findings),
        }
    }
}

impl<'a> From<&'a TargetReport> for ResultJson<'a> {
    fn from(target: &'a TargetReport) -> Self {
        Self {
            result: target.result,
            sha256: target.sha256,
            skipped_by: target.skipped_by.as_deref(),
            missing: target.missing.as_deref(),
        }
    }
}

/// The fingerprint is a hash of the case's JSON, which has all that is shown of the case and stays
/// the same across releases.
impl From<&CaseReport> for CaseFingerprint {
    fn from(case: &CaseReport) -> Self {
        let json = serde_json::to_vec(&CaseJson::from(case)).unwrap_or_default();
        Self(Digest::of(&json).first_word())
    }
}
