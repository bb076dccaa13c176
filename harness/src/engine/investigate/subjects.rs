//! Chooses which findings of a report `samebits why` explains, and in which order. An explanation
//! takes many runs, so of the findings that share a cause only one is chosen.

use std::collections::HashSet;

use super::{Scope, check_dag};
use crate::analysis::causes;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::report::{CaseReport, Report};

/// One thing for `why` to explain.
pub struct Subject<'r> {
    /// The case's index in the run.
    pub case: usize,
    /// Without one, the search is for a difference that a later pass hides.
    pub finding: Option<&'r Finding>,
    /// Every finding of the case.
    pub all_findings: &'r [Finding],
}

/// The order in which findings are explained.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Priority {
    Crash,
    Unstable,
    Difference,
    Diagnostic,
    Check,
}

fn priority(finding: &Finding) -> Priority {
    match finding.kind() {
        Kind::Crash => Priority::Crash,
        Kind::Unstable => Priority::Unstable,
        Kind::Diagnostic => Priority::Diagnostic,
        Kind::Check => Priority::Check,
        _ => Priority::Difference,
    }
}

pub fn choose<'r>(scope: &Scope, report: &'r Report) -> Vec<Subject<'r>> {
    match scope {
        Scope::OnlyCase { .. } => one_for_each_case(report),
        Scope::EachCause => one_for_each_cause(report),
    }
}

fn one_for_each_case(report: &Report) -> Vec<Subject<'_>> {
    let mut subjects = Vec::new();
    for (index, case) in report.cases.iter().enumerate() {
        let traceable = case
            .findings
            .iter()
            .filter(|finding| finding.can_be_traced());
        subjects.push(Subject {
            case: index,
            finding: traceable.min_by_key(|finding| priority(finding)),
            all_findings: &case.findings,
        });
    }
    subjects
}

fn one_for_each_cause(report: &Report) -> Vec<Subject<'_>> {
    let failing = report
        .case_findings()
        .filter(|(_, finding)| finding.is_failing());
    let mut examples: Vec<(&CaseReport, &Finding)> =
        // Findings with one cause are grouped, and the first of each group is its example.
        causes::group(failing.map(|occurrence| ((), occurrence)))
            .into_iter()
            .map(|(_, occurrences)| occurrences[0])
            .filter(|(case, finding)| finding.can_be_traced() || can_be_patched(case, finding))
            .collect();
    examples.sort_by_key(|(_, finding)| priority(finding));

    // The differences of one case have one start, so the first stands for them all.
    let mut seen = HashSet::new();
    let mut subjects = Vec::new();
    for (case, finding) in examples {
        if seen.insert((&case.id, priority(finding)))
            && let Some(index) = report.cases.iter().position(|other| other.id == case.id)
        {
            subjects.push(Subject {
                case: index,
                finding: Some(finding),
                all_findings: &case.findings,
            });
        }
    }
    subjects
}

fn can_be_patched(case: &CaseReport, finding: &Finding) -> bool {
    matches!(check_dag::candidate(&case.findings), Ok(Some(check)) if std::ptr::eq(check, finding))
}
