//! Follows lit's output within a log: each test's result, the output of those that failed, and the
//! counts. From these, `samebits explain` says why each test failed.

mod result;
mod tally;
mod test_run;

use super::triage::Cause;
use crate::analysis::diagnose::catalog::Audience;
pub(super) use result::TestResult;
pub use tally::Summary;
use tally::Tally;
use test_run::TestRun;

/// lit prints this around a test's output, and between the lists of its summary.
const SEPARATOR: &str = "********************";
const SUMMARY_START: &str = "Testing Time: ";

pub(super) struct Lit {
    /// Whom the advice on a missing dependency is for.
    audience: Audience,
    current_test: Option<TestRun>,
    /// The result under whose heading lit is listing tests.
    current_list: Option<TestResult>,
    /// lit is printing its closing counts, such as `Passed: 56`.
    is_in_counts: bool,
    tally: Tally,
}

impl Lit {
    pub fn new(audience: Audience) -> Self {
        Self {
            audience,
            current_test: None,
            current_list: None,
            is_in_counts: false,
            tally: Tally::default(),
        }
    }

    /// Takes `line` if it is lit's, or a test's, and says whether it did.
    pub fn accept(&mut self, log_line: u64, line: &str) -> bool {
        let text = line.trim();
        if let Some((result, test)) = result::parse_result_line(text) {
            self.begin_test(log_line, test, result);
            self.tally.seen_counts.add(result, 1);
            return true;
        }
        self.accept_output_heading(log_line, text)
            || self.accept_output(line, text)
            || self.accept_summary(log_line, text)
    }

    /// The next cause of a failure that has been found. Call it after `accept` and after `finish`,
    /// as either can find some.
    pub fn pop_cause(&mut self) -> Option<Cause> {
        self.tally.new_causes.pop()
    }

    /// `None` if lit did not run.
    pub fn finish(&mut self) -> Option<Summary> {
        self.end_test();
        self.tally.finish()
    }

    /// Takes `******************** TEST 'suite :: path' FAILED ********************`.
    fn accept_output_heading(&mut self, log_line: u64, text: &str) -> bool {
        let Some(heading) = text
            .strip_prefix(SEPARATOR)
            .and_then(|rest| rest.strip_prefix(" TEST '"))
        else {
            return false;
        };
        if let Some((test, _)) = heading.split_once("' FAILED") {
            // The log need not have the result line that comes before.
            if self
                .current_test
                .as_ref()
                .is_none_or(|run| run.test != test)
            {
                self.begin_test(log_line, test, TestResult::Fail);
            }
            if let Some(run) = &mut self.current_test {
                run.has_output = true;
            }
        }
        true
    }

    /// Takes a line of the current test's output. Any other line ends that test.
    fn accept_output(&mut self, line: &str, text: &str) -> bool {
        let Some(run) = &mut self.current_test else {
            return false;
        };
        // With `-a`, the output of a test that did not fail comes without a heading.
        if text.starts_with("Exit Code: ") || text == "Script:" || text.starts_with("Test requires")
        {
            run.has_output = true;
        }
        if run.has_output && text != SEPARATOR && !text.starts_with(SUMMARY_START) {
            run.add_output(line);
            return true;
        }
        self.end_test();
        false
    }

    /// Takes a line of a list of tests. The counts are read too, but their lines are not taken, so
    /// that the caller still matches them against the known messages.
    fn accept_summary(&mut self, log_line: u64, text: &str) -> bool {
        if let Some(result) = self.current_list
            && result::is_test_name(text)
        {
            self.begin_test(log_line, text, result);
            self.end_test();
            return true;
        }
        self.current_list = result::parse_list_heading(text);
        if text.starts_with(SUMMARY_START) || text.starts_with("Total Discovered Tests: ") {
            self.is_in_counts = true;
        } else if self.is_in_counts && !text.is_empty() {
            if let Some((result, number)) = result::parse_count(text) {
                self.tally.stated_counts.add(result, number);
            } else if text != SEPARATOR && self.current_list.is_none() {
                self.is_in_counts = false;
            }
        }
        self.current_list.is_some()
    }

    fn begin_test(&mut self, log_line: u64, test: &str, result: TestResult) {
        self.end_test();
        self.current_test = Some(TestRun::new(log_line, test, result));
    }

    fn end_test(&mut self) {
        if let Some(run) = self.current_test.take()
            && run.result.is_failure()
        {
            self.tally.add_failure(&run, self.audience);
        }
    }
}
