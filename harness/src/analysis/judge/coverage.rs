//! Findings about the run as a whole: what it left untested, and what it accepts for no reason.

use std::collections::HashSet;

use super::CaseReport;
use crate::base::text::count;
use crate::model::finding::Status;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Run, TargetRecord};

/// Passing has to mean that something was tested.
pub fn untested(run: &Run, cases: &[CaseReport]) -> Vec<Problem> {
    // Chance fills a shard, so only the merged run can be held to this.
    let is_told = run.cases.is_empty() && run.findings.iter().any(Problem::is_error);
    if is_told
        || run.is_a_shard()
        || cases
            .iter()
            .any(|case| case.is_undecided() || case.has(Status::Failing))
    {
        return Vec::new();
    }
    let ran_a_tool = |target: &TargetRecord| {
        run.cases
            .iter()
            .filter(|case| !case.is_not_applicable())
            .filter_map(|case| case.outcomes.get(&target.name))
            .any(|outcome| outcome.finished().is_some() && !outcome.steps().is_empty())
    };
    let idle: Vec<String> = run
        .targets
        .iter()
        .filter(|target| !ran_a_tool(target))
        .map(|target| target.name.clone())
        .collect();
    let mut findings = Vec::new();
    if !idle.is_empty() || run.targets.is_empty() {
        // A narrowed run may well hold only tests that are meant for other targets.
        let severity = if run.partial && idle.len() < run.targets.len() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let finding = Problem::error(Kind::Configuration, "untested", "no case ran a tool under test")
            .with_fix("check the tests' REQUIRES and UNSUPPORTED lines, that they call the names under `tools:`, and that some input is accepted");
        findings.push(Problem {
            targets: idle,
            severity,
            ..finding
        });
    }
    let toolless: Vec<String> = cases
        .iter()
        .filter(|case| case.not_compared)
        .map(|case| case.id.clone())
        .collect();
    if !toolless.is_empty() && findings.is_empty() {
        let message = format!(
            "{} ran no tool under test, and so compared nothing",
            count(toolless.len(), "test")
        );
        let finding =
            Problem::error(Kind::Configuration, "not-compared", message).with_output(toolless);
        findings.push(Problem {
            severity: Severity::Note,
            ..finding
        });
    }
    findings
}

/// Entries under `known:` that no longer excuse anything.
pub fn outlived(run: &Run, cases: &[CaseReport]) -> Vec<Problem> {
    let mut seen = HashSet::new();
    let mut findings = Vec::new();
    for known in run
        .policy
        .known
        .iter()
        .filter(|known| !run.partial && seen.insert((&known.case, known.kind)))
    {
        let message = match cases.iter().find(|case| case.id == known.case) {
            Some(case)
                if case.is_undecided()
                    || case
                        .findings
                        .iter()
                        .any(|finding| finding.kind == known.kind) =>
            {
                continue;
            }
            Some(_) => format!(
                "the known `{}` finding in {} has gone away",
                known.kind, known.case
            ),
            None => format!("`known:` lists {}, and there is no such case", known.case),
        };
        let finding = Problem::error(Kind::Configuration, &known.case, message)
            .with_fix("remove its entry from `known:`");
        findings.push(Problem {
            severity: Severity::Warning,
            ..finding
        });
    }
    findings
}
