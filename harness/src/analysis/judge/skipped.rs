//! Reports the tests and suites that were skipped. They do not fail, so they would go unnoticed.
//!
//! A directive is a line such as lit's `REQUIRES: asserts`, and `asserts` is a feature. A run is
//! narrowed, or `partial`, if a filter, `--target` or `--shard` left something out.

use indexmap::{IndexMap, IndexSet};

use crate::model::problem::Severity;
use crate::model::record::{CaseRecord, Outcome, Run, Skip, TestResult};
use crate::model::report::CaseReport;
use crate::model::run_finding::{RunDetail, RunFinding, SkipReason};

const MOST_DIRECTIVES: usize = 5;

#[derive(Default)]
struct SkippedTests {
    targets: IndexSet<String>,
    cases: IndexSet<String>,
    directives: IndexSet<String>,
}

/// One finding for each reason. A test that a missing dependency accounts for is left to that
/// finding.
pub fn tests(run: &Run, reports: &[CaseReport]) -> Vec<RunFinding> {
    let mut by_reason: IndexMap<SkipReason, SkippedTests> = IndexMap::new();
    for (case, report) in run.cases.iter().zip(reports) {
        for (target, outcome) in &case.outcomes {
            let Some(directive) = &outcome.skipped_by else {
                continue;
            };
            if report
                .targets
                .get(target)
                .is_some_and(|on_target| on_target.missing.is_some())
            {
                continue;
            }
            for reason in reasons(run, case, outcome) {
                let tests = by_reason.entry(reason).or_default();
                tests.targets.insert(target.clone());
                tests.cases.insert(case.id.clone());
                tests.directives.insert(directive.clone());
            }
        }
    }
    by_reason
        .into_iter()
        .map(|(reason, tests)| finding(reason, tests))
        .collect()
}

fn reasons(run: &Run, case: &CaseRecord, outcome: &Outcome) -> Vec<SkipReason> {
    let mut reasons = Vec::new();
    for feature in &outcome.lacks {
        if case
            .outcomes
            .values()
            .all(|other| other.lacks.contains(feature))
        {
            reasons.push(SkipReason::FeatureUndefined(feature.clone()));
        } else {
            reasons.push(SkipReason::FeatureOnlyElsewhere(feature.clone()));
        }
    }
    match outcome.skip {
        Skip::Directive => {}
        Skip::Absent => reasons.push(SkipReason::Absent),
        Skip::Format => reasons.push(SkipReason::NotShellTests),
    }
    if reasons.is_empty() {
        if case
            .outcomes
            .values()
            .any(|other| other.result != TestResult::Unsupported)
        {
            reasons.push(SkipReason::MeantForOtherTargets);
        } else if !run.partial {
            // A narrowed run cannot tell that a test runs nowhere.
            reasons.push(SkipReason::MeantForNoTarget);
        }
    }
    reasons
}

fn finding(reason: SkipReason, tests: SkippedTests) -> RunFinding {
    let directives = tests.directives.into_iter();
    let (severity, output) = match reason {
        SkipReason::FeatureUndefined(_)
        | SkipReason::FeatureOnlyElsewhere(_)
        | SkipReason::Absent => (Severity::Warning, Vec::new()),
        SkipReason::NotShellTests => (Severity::Warning, directives.collect()),
        SkipReason::MeantForOtherTargets | SkipReason::MeantForNoTarget => {
            (Severity::Note, directives.take(MOST_DIRECTIVES).collect())
        }
    };
    RunFinding {
        targets: Vec::from_iter(tests.targets),
        cases: Vec::from_iter(tests.cases),
        output,
        ..RunFinding::new(RunDetail::Skipped(reason), severity)
    }
}

/// Suites whose every test is unsupported on some target. Only a run of every case can tell.
pub fn suites(run: &Run) -> Vec<RunFinding> {
    if !run.has_every_case() {
        return Vec::new();
    }
    let all_targets = || {
        run.targets
            .iter()
            .map(|target| target.name.clone())
            .collect()
    };
    let mut idle_targets: IndexMap<&str, Vec<String>> = IndexMap::new();
    for test in run.cases.iter().filter(|case| !case.is_pipeline) {
        let idle = idle_targets
            .entry(test.id_before_file())
            .or_insert_with(all_targets);
        idle.retain(|target| {
            test.outcomes
                .get(target)
                .is_some_and(|outcome| outcome.result == TestResult::Unsupported)
        });
    }
    let mut findings = Vec::new();
    for (suite, targets) in idle_targets {
        if !targets.is_empty() {
            let detail = RunDetail::SuiteDidNotRun {
                suite: suite.to_owned(),
            };
            findings.push(RunFinding {
                targets,
                ..RunFinding::new(detail, Severity::Warning)
            });
        }
    }
    findings
}
