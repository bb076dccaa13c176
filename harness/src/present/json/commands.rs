//! The JSON of `diff`, `explain`, `list`, `doctor` and `why`.
//!
//! docs/commands.md describes the documents under "JSON", and docs/why.md that of `why`.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::explanation::ExplanationJson;
use super::finding::FindingJson;
use super::problem::ProblemJson;
use super::{SCHEMA, convert_all};
use crate::analysis::diagnose::log::{LitSummary, Reading};
use crate::engine::diff::FilePair;
use crate::engine::doctor::{Diagnosis, State};
use crate::model::finding::Finding;
use crate::model::kind::Kind;

use crate::engine::cases::Case;
use crate::engine::why::Answer;
use crate::model::report::Verdict;
use crate::present::wording::finding::FindingText;

/// How two files differ. They are `equivalent` if identical, or proved to be the same program.
pub fn diff(findings: &[Finding]) -> Value {
    let mut document = verdict(findings.iter());
    document["schema"] = SCHEMA.into();
    document
}

/// As for two files, over all the pairs together. `files` has the same for each pair that differs.
pub fn diff_of_folders(pairs: &[FilePair]) -> Value {
    let mut files = Vec::new();
    for pair in pairs.iter().filter(|pair| !pair.findings.is_empty()) {
        let mut file = verdict(pair.findings.iter());
        file["path"] = pair.path.as_str().into();
        files.push(file);
    }
    let mut document = verdict(pairs.iter().flat_map(|pair| &pair.findings));
    document["schema"] = SCHEMA.into();
    document["compared"] = pairs.len().into();
    document["files"] = files.into();
    document
}

fn verdict<'f>(findings: impl Iterator<Item = &'f Finding> + Clone) -> Value {
    let kinds: BTreeSet<Kind> = findings.clone().map(Finding::kind).collect();
    let described: Vec<FindingJson<'_>> = convert_all(findings.map(FindingText::between_files));
    json!({
        "identical": kinds.is_empty(),
        "equivalent": kinds.iter().all(|kind| kind.is_equivalent()),
        "kinds": kinds,
        "findings": described,
    })
}

/// What a build or test log shows. `lit` is lit's summary, or null if lit did not run. `lines` is
/// the log's length, and `left_out` counts the findings beyond the limit.
pub fn explain(reading: &Reading) -> Value {
    let findings: Vec<ProblemJson> = convert_all(reading.findings.iter().cloned());
    json!({
        "schema": SCHEMA,
        "findings": findings,
        "lit": reading.lit.as_ref().map(lit_summary),
        "lines": reading.lines,
        "left_out": reading.left_out,
    })
}

/// lit's counts by result, and each failed test with the kind, name and message of its cause.
fn lit_summary(summary: &LitSummary) -> Value {
    let mut failed = Vec::new();
    for test in &summary.failed {
        failed.push(json!({
            "test": test.test,
            "result": test.result,
            "kind": test.kind,
            "name": test.name,
            "message": test.message,
        }));
    }
    json!({ "counts": summary.counts, "failed": failed })
}

/// Each test case, with the input or test file that it runs.
pub fn list(cases: &[Case<'_>]) -> Value {
    let cases: Vec<Value> = cases
        .iter()
        .map(|case| json!({ "id": case.id, "file": case.file }))
        .collect();
    json!({ "schema": SCHEMA, "cases": cases })
}

/// Whether each target has what it needs, as a table with a row for each dependency.
#[derive(Serialize)]
pub struct DoctorJson<'a> {
    schema: u32,
    findings: Vec<ProblemJson>,
    dependencies: Vec<RowJson<'a>>,
}

#[derive(Serialize)]
struct RowJson<'a> {
    name: &'a str,
    targets: IndexMap<&'a str, CellJson<'a>>,
}

/// One dependency on one target.
#[derive(Serialize)]
struct CellJson<'a> {
    /// What is not there is `missing` if the configuration needs it, and else `absent`.
    state: &'static str,
    version: Option<&'a str>,
    path: Option<&'a str>,
}

pub fn doctor(diagnosis: &Diagnosis) -> DoctorJson<'_> {
    let mut dependencies = Vec::new();
    for row in &diagnosis.dependencies {
        let mut targets = IndexMap::new();
        for (target, cell) in &row.targets {
            let cell = CellJson {
                state: state_name(cell.state),
                version: cell.version.as_deref(),
                path: cell.path.as_deref(),
            };
            targets.insert(target.as_str(), cell);
        }
        dependencies.push(RowJson {
            name: &row.name,
            targets,
        });
    }
    DoctorJson {
        schema: SCHEMA,
        findings: convert_all(&diagnosis.findings),
        dependencies,
    }
}

fn state_name(state: State) -> &'static str {
    match state {
        State::Found => "found",
        State::Missing => "missing",
        State::Unusable => "unusable",
        State::Absent => "absent",
        State::NotNeeded => "not-needed",
        State::NotChecked => "not-checked",
    }
}

/// The investigation of one test case, which `why` first runs again.
#[derive(Serialize)]
pub struct WhyJson<'a> {
    schema: u32,
    case: &'a str,
    /// Of that run.
    verdict: Verdict,
    /// Its fields are all null or empty if nothing was investigated.
    #[serde(flatten)]
    explanation: ExplanationJson<'a>,
    /// The folder of the bug report, if there was enough to make one.
    folder: Option<&'a Path>,
    /// Of the run as a whole.
    findings: Vec<ProblemJson>,
}

pub fn why(answer: &Answer) -> WhyJson<'_> {
    WhyJson {
        schema: SCHEMA,
        case: &answer.case,
        verdict: answer.report.verdict,
        explanation: answer
            .explanation
            .as_ref()
            .map(ExplanationJson::from)
            .unwrap_or_default(),
        folder: answer.bug_report.as_deref(),
        findings: convert_all(&answer.report.findings),
    }
}
