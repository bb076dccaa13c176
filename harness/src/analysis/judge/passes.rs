//! What the cases of registered passes leave untested: passes that did nothing, and inputs that none saw.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::base::text::{count, list};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::group_of;
use crate::model::record::{CaseRecord, Observation, Run, TestResult};

const NAMES_ON_A_LINE: usize = 4;

/// The names of the passes that nothing exercised, and the findings that tell of them.
pub fn idle(run: &Run) -> (Vec<String>, Vec<Problem>) {
    let mut pipelines: IndexMap<&str, Vec<&CaseRecord>> = IndexMap::new();
    // A narrowed run cannot tell what the other inputs would have done.
    for case in run
        .cases
        .iter()
        .filter(|case| case.pass.is_some() && run.has_every_case())
    {
        pipelines.entry(group_of(&case.id)).or_default().push(case);
    }
    let (mut names, mut findings) = (Vec::new(), Vec::new());
    for (pipeline, cases) in pipelines {
        let (plain, with_pass): (Vec<_>, Vec<_>) = cases
            .iter()
            .copied()
            .partition(|case| case.pass.as_deref() == Some(""));
        findings.extend(unread(
            pipeline,
            &plain,
            cases.iter().all(|case| case.is_not_applicable()),
        ));
        let (rejecting, inert) = unexercised(&plain, &with_pass);
        let lines = |what: &str, passes: &[&str]| -> String {
            let rows = passes
                .chunks(NAMES_ON_A_LINE)
                .map(|row| format!("\n  {}", list(row)));
            if passes.is_empty() {
                String::new()
            } else {
                format!("\n{what}:{}", rows.collect::<Vec<_>>().join(","))
            }
        };
        if let total @ 1.. = rejecting.len() + inert.len() {
            let message = format!(
                "nothing exercised {total} of the passes in `{pipeline}`{}{}",
                lines("Every input is rejected by", &rejecting),
                lines("No input is changed by", &inert)
            );
            let fix = "add inputs for them to the corpus, or leave them out with \"!NAME\" under `passes:`";
            let finding = Problem::error(Kind::Configuration, "unexercised", message).with_fix(fix);
            findings.push(finding.with_severity(Severity::Warning));
        }
        names.extend(rejecting.into_iter().chain(inert).map(str::to_owned));
    }
    (names, findings)
}

fn unread(pipeline: &str, plain: &[&CaseRecord], is_all_rejected: bool) -> Option<Problem> {
    let rejected: Vec<_> = plain
        .iter()
        .filter(|case| case.is_not_applicable())
        .collect();
    let diagnostic = rejected
        .first()?
        .outcomes
        .values()
        .find_map(|outcome| outcome.rejection.clone());
    let message = format!(
        "`{pipeline}` rejects {} even without a pass",
        count(rejected.len(), "input")
    );
    let finding = Problem::error(Kind::Configuration, "rejected inputs", message)
        .with_output(Vec::from_iter(diagnostic))
        .with_fix("correct them or the command, or take them out of the corpus")
        .with_severity(if is_all_rejected {
            Severity::Error
        } else {
            Severity::Warning
        });
    Some(Problem {
        cases: rejected.iter().map(|case| case.id.clone()).collect(),
        ..finding
    })
}

/// The passes that reject every input, and the others that change none.
fn unexercised<'a>(
    plain: &[&CaseRecord],
    with_pass: &[&'a CaseRecord],
) -> (Vec<&'a str>, Vec<&'a str>) {
    let plain: HashMap<&String, &CaseRecord> =
        plain.iter().map(|case| (&case.file, *case)).collect();
    let mut passes: IndexMap<&str, Vec<&CaseRecord>> = IndexMap::new();
    with_pass.iter().for_each(|case| {
        passes
            .entry(case.pass.as_deref().unwrap_or(""))
            .or_default()
            .push(case)
    });
    let changes_nothing = |case: &CaseRecord| {
        let mut ran = case
            .outcomes
            .iter()
            .filter(|(_, outcome)| outcome.result != TestResult::Unsupported)
            .peekable();
        ran.peek().is_some()
            && ran.all(|(target, outcome)| {
                let without = plain
                    .get(&case.file)
                    .and_then(|plain| plain.outcomes.get(target)?.finished());
                let both = outcome
                    .finished()
                    .zip(without)
                    .filter(|_| outcome.result == TestResult::Pass);
                both.is_some_and(|(with, without)| prints_the_same(with, without))
            })
    };
    passes.retain(|_, cases| {
        cases
            .iter()
            .all(|case| case.is_not_applicable() || changes_nothing(case))
    });
    passes
        .keys()
        .partition(|name| passes[**name].iter().all(|case| case.is_not_applicable()))
}

/// An analysis may print its results as remarks, so standard error counts here.
fn prints_the_same(a: &Observation, b: &Observation) -> bool {
    let streams = |observed: &Observation| {
        Vec::from_iter(observed.steps.iter().map(|step| (step.stdout, step.stderr)))
    };
    streams(a) == streams(b) && a.files == b.files
}
