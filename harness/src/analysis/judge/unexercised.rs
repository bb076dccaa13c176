//! Finds the registered passes that no input exercised, and the inputs that no pass could see.
//!
//! A pipeline is a command that the configuration runs on each input. With `passes:`, it has a case
//! for each input and each pass that the tool registers. A case is not applicable if every target
//! rejects its input alike.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::model::problem::Severity;
use crate::model::record::{CaseRecord, Observation, Run, TestResult, group_of};
use crate::model::run_finding::{RunDetail, RunFinding};

/// The cases of one pipeline that has `passes:`.
#[derive(Default)]
struct PassCases<'a> {
    /// The same command without a pass, once for each input.
    plain: Vec<&'a CaseRecord>,
    by_pass: IndexMap<&'a str, Vec<&'a CaseRecord>>,
}

pub fn findings(run: &Run) -> Vec<RunFinding> {
    // A narrowed run cannot tell what the other inputs would have done.
    if !run.has_every_case() {
        return Vec::new();
    }
    let mut pipelines: IndexMap<&str, PassCases<'_>> = IndexMap::new();
    for case in &run.cases {
        let Some(pass) = case.pass.as_deref() else {
            continue;
        };
        let cases = pipelines.entry(group_of(&case.id)).or_default();
        if pass.is_empty() {
            cases.plain.push(case);
        } else {
            cases.by_pass.entry(pass).or_default().push(case);
        }
    }
    let mut findings = Vec::new();
    for (pipeline, cases) in &pipelines {
        findings.extend(rejected_inputs(pipeline, cases));
        findings.extend(unexercised_passes(pipeline, cases));
    }
    findings
}

/// The inputs that the tool rejects even without a pass. That is an error if no case is left.
fn rejected_inputs(pipeline: &str, cases: &PassCases<'_>) -> Option<RunFinding> {
    let rejected: Vec<&CaseRecord> = cases
        .plain
        .iter()
        .copied()
        .filter(|case| case.is_not_applicable())
        .collect();
    let first_diagnostic = rejected
        .first()?
        .outcomes
        .values()
        .find_map(|outcome| outcome.rejection.clone());
    let mut all_cases = cases.plain.iter().chain(cases.by_pass.values().flatten());
    let severity = if all_cases.all(|case| case.is_not_applicable()) {
        Severity::Error
    } else {
        Severity::Warning
    };
    Some(RunFinding {
        cases: rejected.iter().map(|case| case.id.clone()).collect(),
        output: Vec::from_iter(first_diagnostic),
        ..RunFinding::new(
            RunDetail::InputsRejected {
                pipeline: pipeline.to_owned(),
            },
            severity,
        )
    })
}

/// The passes that reject every input, or change none.
fn unexercised_passes(pipeline: &str, cases: &PassCases<'_>) -> Option<RunFinding> {
    let plain_by_input: HashMap<&String, &CaseRecord> =
        cases.plain.iter().map(|case| (&case.file, *case)).collect();
    let is_inert = |case: &CaseRecord| {
        plain_by_input
            .get(&case.file)
            .is_some_and(|plain| changes_nothing(case, plain))
    };

    let mut rejecting = Vec::new();
    let mut inert = Vec::new();
    for (&pass, cases) in &cases.by_pass {
        if cases.iter().all(|case| case.is_not_applicable()) {
            rejecting.push(pass.to_owned());
        } else if cases
            .iter()
            .all(|case| case.is_not_applicable() || is_inert(case))
        {
            inert.push(pass.to_owned());
        }
    }
    if rejecting.is_empty() && inert.is_empty() {
        return None;
    }
    let detail = RunDetail::PassesNotExercised {
        pipeline: pipeline.to_owned(),
        rejecting,
        inert,
    };
    Some(RunFinding::new(detail, Severity::Warning))
}

/// Whether every target that has the pass printed the same with it as without.
fn changes_nothing(with_pass: &CaseRecord, plain: &CaseRecord) -> bool {
    let mut has_run = false;
    for (target, outcome) in &with_pass.outcomes {
        if outcome.result == TestResult::Unsupported {
            continue;
        }
        let without = plain
            .outcomes
            .get(target)
            .and_then(|plain| plain.finished());
        match (outcome.result, outcome.finished(), without) {
            (TestResult::Pass, Some(with), Some(without)) if prints_the_same(with, without) => {
                has_run = true
            }
            _ => return false,
        }
    }
    has_run
}

/// An analysis may print its results as remarks, so standard error counts here.
fn prints_the_same(a: &Observation, b: &Observation) -> bool {
    let a_streams = a.steps.iter().map(|step| (step.stdout, step.stderr));
    let b_streams = b.steps.iter().map(|step| (step.stdout, step.stderr));
    a_streams.eq(b_streams) && a.files == b.files
}
