//! Adds up what LLVM's test runner lit reported in a log: the counts, and each failed test with
//! its cause.
//!
//! `samebits explain` reads a log line by line, and hands each of lit's results to a `Tally`. One
//! log may hold several invocations of lit.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;

use super::result::TestResult;
use super::test_run::TestRun;
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::log::ledger::Subject;
use crate::analysis::diagnose::log::triage::{self, Cause};
use crate::base::text::count;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};

/// Bounds memory and time for any log: this many failed tests are named, and this many outputs are
/// searched for a cause.
const MOST_TESTS: usize = 10_000;

pub struct Summary {
    /// lit's own counts, summed over its invocations. Without them, the results that the log shows.
    pub counts: BTreeMap<&'static str, u64>,
    pub failed: Vec<FailedTest>,
}

pub struct FailedTest {
    pub test: String,
    pub result: &'static str,
    /// This and the next two are those of its cause, such as a missing `FileCheck`.
    pub kind: Kind,
    pub name: String,
    pub message: String,
}

#[derive(Default)]
pub struct Counts(BTreeMap<TestResult, u64>);

impl Counts {
    pub fn add(&mut self, result: TestResult, number: u64) {
        let total = self.0.entry(result).or_default();
        *total = total.saturating_add(number);
    }

    fn total(&self, is_wanted: impl Fn(TestResult) -> bool) -> u64 {
        let wanted = self.0.iter().filter(|(result, _)| is_wanted(**result));
        wanted.fold(0, |sum, (_, number)| sum.saturating_add(*number))
    }
}

#[derive(Default)]
pub struct Tally {
    /// From lit's summaries.
    pub stated_counts: Counts,
    /// From its result lines.
    pub seen_counts: Counts,
    /// The causes found since the caller last emptied this list.
    pub new_causes: Vec<Cause>,
    failed: Vec<FailedTest>,
    failed_names: HashSet<String>,
    /// The name of each test in `failed`, with what its cause is about: one dependency, say, or
    /// one crashing function.
    reported: HashSet<(String, Subject)>,
    /// How many outputs have been searched for a cause.
    triaged_count: usize,
}

impl Tally {
    /// Finds and records why one execution of a test failed. `audience` says whether advice may
    /// assume that samebits ran the job.
    pub fn add_failure(&mut self, run: &TestRun, audience: Audience) {
        let is_new =
            self.failed_names.len() < MOST_TESTS && self.failed_names.insert(run.test.clone());
        // lit's closing list names each failed test again, without output, which adds nothing. But
        // a test may also fail in a second invocation, with output and for another reason.
        let is_in_closing_list = !is_new && !run.has_output;
        if is_in_closing_list || self.triaged_count == MOST_TESTS {
            return;
        }
        self.triaged_count += 1;
        let mut cause = triage::cause(run.result, &run.output(), audience);
        if !self
            .reported
            .insert((run.test.clone(), cause.subject.clone()))
        {
            return;
        }
        self.failed.push(FailedTest {
            test: run.test.clone(),
            result: run.result.code(),
            kind: cause.finding.kind,
            name: cause.finding.name.clone(),
            message: cause.finding.message.clone(),
        });
        cause.finding.cases = vec![run.test.clone()];
        cause.finding.log_line = Some(run.log_line);
        self.new_causes.push(cause);
    }

    /// `None` if lit did not run. What the counts alone show is added to `new_causes`.
    pub fn finish(&mut self) -> Option<Summary> {
        let mut counts = take(&mut self.stated_counts);
        if counts.0.is_empty() {
            counts = take(&mut self.seen_counts);
        }
        if counts.0.is_empty() && self.failed.is_empty() {
            return None;
        }
        if let Some(problem) = self.problem_in(&counts) {
            // Such a cause is identified by the problem's name.
            self.new_causes.push(Cause::named(problem));
        }
        let by_name = counts
            .0
            .into_iter()
            .map(|(result, number)| (result.count_name(), number));
        Some(Summary {
            counts: by_name.collect(),
            failed: take(&mut self.failed),
        })
    }

    fn problem_in(&self, counts: &Counts) -> Option<Problem> {
        let failed = counts.total(TestResult::is_failure);
        if failed > 0 && self.failed.is_empty() {
            let tests = count(failed as usize, "test");
            let message = format!("{tests} failed, and the log does not say which");
            let problem = Problem::error(Kind::Check, "lit", message);
            return Some(problem.with_fix("give explain the whole log"));
        }
        let unsupported = counts.total(|result| result == TestResult::Unsupported);
        // lit calls a test skipped or excluded if it was never chosen to run, as under `--filter`.
        let selected =
            counts.total(|result| !matches!(result, TestResult::Skipped | TestResult::Excluded));
        if unsupported > 0 && unsupported == selected {
            let message = format!("no test ran: {unsupported} of {selected} are unsupported");
            let fix =
                "`lit -a` names the features that they require; check that lit.cfg.py defines them";
            let problem = Problem::error(Kind::Dependency, "lit", message);
            return Some(problem.with_fix(fix).with_severity(Severity::Warning));
        }
        None
    }
}
