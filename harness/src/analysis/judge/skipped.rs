//! Tests that did not run and did not fail, which nobody notices unless they are told.

use indexmap::{IndexMap, IndexSet};

use super::CaseReport;
use crate::base::text::{count, list};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Run, Skip, TestResult};

#[derive(PartialEq, Eq, Hash)]
enum Reason<'a> {
    /// No target has the feature.
    Undefined(&'a str),
    /// Only other targets have it.
    Uneven(&'a str),
    /// The test names architectures or systems itself. It runs elsewhere, or nowhere.
    Chosen {
        runs_elsewhere: bool,
    },
    Absent,
    Format,
}

#[derive(Default)]
struct Tests<'a> {
    targets: IndexSet<&'a String>,
    cases: IndexSet<&'a String>,
    directives: IndexSet<&'a String>,
}

/// One finding for each reason. A test that a missing dependency accounts for is left to that finding.
pub fn tests(run: &Run, reports: &[CaseReport]) -> Vec<Problem> {
    let mut reasons: IndexMap<Reason<'_>, Tests<'_>> = IndexMap::new();
    for (case, report) in run.cases.iter().zip(reports) {
        let runs_elsewhere = case
            .outcomes
            .values()
            .any(|outcome| outcome.result != TestResult::Unsupported);
        for (target, outcome) in &case.outcomes {
            let Some(directive) = &outcome.skipped_by else {
                continue;
            };
            if report
                .targets
                .get(target)
                .is_some_and(|on| on.missing.is_some())
            {
                continue;
            }
            let mut own: Vec<Reason<'_>> = outcome
                .lacks
                .iter()
                .map(|feature| {
                    match case
                        .outcomes
                        .values()
                        .all(|other| other.lacks.contains(feature))
                    {
                        true => Reason::Undefined(feature),
                        false => Reason::Uneven(feature),
                    }
                })
                .collect();
            match outcome.skip {
                Skip::Directive => {}
                Skip::Absent => own.push(Reason::Absent),
                Skip::Format => own.push(Reason::Format),
            }
            // A narrowed run cannot tell where else a test runs.
            own.extend(
                (own.is_empty() && (runs_elsewhere || !run.partial))
                    .then_some(Reason::Chosen { runs_elsewhere }),
            );
            for reason in own {
                let tests = reasons.entry(reason).or_default();
                tests.targets.insert(target);
                tests.cases.insert(&case.id);
                tests.directives.insert(directive);
            }
        }
    }
    reasons
        .into_iter()
        .map(|(reason, tests)| finding(&reason, &tests))
        .collect()
}

fn finding(reason: &Reason<'_>, tests: &Tests<'_>) -> Problem {
    let (number, targets) = (count(tests.cases.len(), "test"), list(&tests.targets));
    let finding = match reason {
        Reason::Undefined(feature) => Problem::error(
            Kind::Dependency,
            *feature,
            format!("no target in this run defines the feature `{feature}`, so {number} did not run"),
        )
        .with_fix("correct the REQUIRES line, or add the feature to the suite's or a target's `features:`")
        .with_severity(Severity::Warning),
        Reason::Uneven(feature) => Problem::error(
            Kind::Dependency,
            *feature,
            format!("the feature `{feature}` is missing on {targets}, so {number} ran only on other targets"),
        )
        .with_severity(Severity::Warning),
        Reason::Absent => {
            let message = format!(
                "{} ran only on other targets: here the tool lacks the pass, or the suite the test",
                count(tests.cases.len(), "case")
            );
            Problem::error(Kind::Configuration, "absent", message).with_severity(Severity::Warning)
        }
        Reason::Format => Problem::error(
            Kind::Configuration,
            "lit format",
            format!("{number} did not run: samebits runs lit's shell tests only"),
        )
        .with_output(tests.directives.iter().map(|&directive| directive.clone()).collect())
        .with_fix("list them under the suite's `exclude:`")
        .with_severity(Severity::Warning),
        Reason::Chosen { runs_elsewhere } => {
            let (name, place) = if *runs_elsewhere {
                ("on-some-targets", "only on other targets")
            } else {
                ("on-no-target", "on no target")
            };
            Problem::error(Kind::Configuration, name, format!("by their own directives, {number} ran {place}"))
                .with_output(tests.directives.iter().take(5).map(|&directive| directive.clone()).collect())
                .with_severity(Severity::Note)
        }
    };
    let owned = |names: &IndexSet<&String>| names.iter().map(|&name| name.clone()).collect();
    Problem {
        targets: owned(&tests.targets),
        cases: owned(&tests.cases),
        ..finding
    }
}

/// Suites whose every test is unsupported on some target, in a run that selected every case.
pub fn suites(run: &Run) -> Vec<Problem> {
    let mut idle: IndexMap<&str, Vec<&String>> = IndexMap::new();
    for case in run
        .cases
        .iter()
        .filter(|case| !case.is_pipeline && run.has_every_case())
    {
        let all = || run.targets.iter().map(|target| &target.name).collect();
        let targets = idle
            .entry(case.id.split("::").next().unwrap_or(""))
            .or_insert_with(all);
        targets.retain(|target| {
            case.outcomes
                .get(*target)
                .is_some_and(|outcome| outcome.result == TestResult::Unsupported)
        });
    }
    let finding = |(suite, targets): (&str, Vec<&String>)| {
        let message = format!("nothing in the suite `{suite}` ran: every test is unsupported");
        let finding =
            Problem::error(Kind::Dependency, suite, message).with_severity(Severity::Warning);
        Problem {
            targets: targets.into_iter().cloned().collect(),
            ..finding
        }
    };
    idle.into_iter()
        .filter(|(_, targets)| !targets.is_empty())
        .map(finding)
        .collect()
}
