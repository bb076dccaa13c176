//! Collects the result and the output of one test while lit is printing them, in bounded memory. If
//! the test failed, its output is then searched for the cause.

use super::result::TestResult;
use crate::base::text::shorten;

/// Of a long output, at least this many bytes are kept of the start and of the end.
const KEPT_AT_EACH_END: usize = 512 << 10;
const LONGEST_NAME: usize = 500;

pub struct TestRun {
    /// The test's name, `suite :: path`. It is empty unless the test failed, which spares a copy
    /// for each of the tests that pass.
    pub test: String,
    pub result: TestResult,
    /// The line of the log that first names this run of the test.
    pub log_line: u64,
    /// Whether lit has begun to print the test's output.
    pub has_output: bool,
    output_start: String,
    output_end: String,
}

impl TestRun {
    pub fn new(log_line: u64, test: &str, result: TestResult) -> Self {
        let test = if result.is_failure() {
            shorten(test, LONGEST_NAME)
        } else {
            String::new()
        };
        Self {
            test,
            result,
            log_line,
            has_output: false,
            output_start: String::new(),
            output_end: String::new(),
        }
    }

    /// Only a failure's output is kept.
    pub fn add_output(&mut self, line: &str) {
        if !self.result.is_failure() {
            return;
        }
        if self.output_start.len() < KEPT_AT_EACH_END {
            self.output_start.extend([line, "\n"]);
            return;
        }
        self.output_end.extend([line, "\n"]);
        // Old lines are dropped in bulk, as each drop moves all the rest.
        if self.output_end.len() > 2 * KEPT_AT_EACH_END
            && let Some(newline) =
                memchr::memchr(b'\n', &self.output_end.as_bytes()[KEPT_AT_EACH_END..])
        {
            self.output_end.drain(..=KEPT_AT_EACH_END + newline);
        }
    }

    pub fn output(&self) -> String {
        [self.output_start.as_str(), &self.output_end].concat()
    }
}
