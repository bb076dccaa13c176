//! Finds what a run left untested, and what its configuration accepts for no reason.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A run is narrowed, or `partial`, if a filter, `--target` or `--shard` left something
//! out.

use std::collections::HashSet;

use crate::model::problem::{Problem, Severity};
use crate::model::record::Run;
use crate::model::report::CaseReport;
use crate::model::run_finding::{NothingToCompare, RunDetail, RunFinding};

/// For a run that would otherwise pass: the targets that ran no tool under test.
pub fn untested(run: &Run, cases: &[CaseReport]) -> Option<RunFinding> {
    let could_not_begin = run.cases.is_empty() && run.findings.iter().any(Problem::is_error);
    let cannot_pass = could_not_begin
        || cases
            .iter()
            .any(|case| case.is_undecided() || case.is_failing());
    // A shard may be empty by chance, so this is left to the merged run.
    if cannot_pass || run.is_a_shard() {
        return None;
    }

    let names = run.targets.iter().map(|target| target.name.clone());
    let idle: Vec<String> = names.filter(|target| !ran_a_tool(run, target)).collect();
    if idle.is_empty() && !run.targets.is_empty() {
        return None;
    }
    // A narrowed run may well hold only tests that are meant for other targets.
    let severity = if run.partial && idle.len() < run.targets.len() {
        Severity::Warning
    } else {
        Severity::Error
    };
    Some(RunFinding {
        targets: idle,
        ..RunFinding::new(RunDetail::NothingTested, severity)
    })
}

/// The cases that had nothing to compare.
pub fn not_compared(run: &Run, cases: &[CaseReport]) -> Vec<RunFinding> {
    let mut findings = Vec::new();
    // An incomplete run has graver things to say, and so has one in which no tool ran at all.
    let mut targets = run.targets.iter();
    if run.findings.iter().any(Problem::is_error)
        || !targets.any(|target| ran_a_tool(run, &target.name))
    {
        return findings;
    }
    for reason in [NothingToCompare::NoTool, NothingToCompare::NoOutput] {
        let empty = cases
            .iter()
            .filter(|case| case.not_compared == Some(reason) && !case.is_undecided());
        let ids: Vec<String> = empty.map(|case| case.id.clone()).collect();
        if !ids.is_empty() {
            findings.push(RunFinding {
                output: ids,
                ..RunFinding::new(RunDetail::NothingCompared(reason), Severity::Warning)
            });
        }
    }
    findings
}

fn ran_a_tool(run: &Run, target: &str) -> bool {
    run.cases
        .iter()
        .filter(|case| !case.is_not_applicable())
        .filter_map(|case| case.outcomes.get(target))
        .any(|outcome| outcome.finished().is_some() && !outcome.steps().is_empty())
}

/// Entries under `known:` that no longer excuse anything. Only a whole run can tell.
pub fn stale_known_entries(run: &Run, cases: &[CaseReport]) -> Vec<RunFinding> {
    if run.partial {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let mut findings = Vec::new();
    for known in &run.policy.known {
        if !seen.insert((&known.case, known.kind)) {
            continue;
        }
        let named = Vec::from_iter(cases.iter().filter(|case| known.names(&case.id)));
        let may_need_it = |case: &&CaseReport| {
            case.is_undecided()
                || case
                    .findings
                    .iter()
                    .any(|finding| finding.kind() == known.kind)
        };
        let case = known.case.clone();
        let detail = if named.is_empty() {
            RunDetail::KnownCaseGone { case }
        } else if named.iter().any(may_need_it) {
            continue;
        } else {
            RunDetail::KnownFindingGone {
                case,
                kind: known.kind,
            }
        };
        findings.push(RunFinding::new(detail, Severity::Warning));
    }
    findings
}
