//! Keeps the last few lines of a log, and the lines around its first failure. The former give a
//! stack dump the assertion before it, and the latter are quoted if no cause is found.

use std::collections::VecDeque;

use crate::analysis::diagnose::log::ledger::UnexplainedError;
use crate::analysis::diagnose::quoted_line;

const RECENT_LINES: usize = 4;
/// The recent lines before a failure count towards this.
const LINES_AROUND_FAILURE: usize = 12;

#[derive(Default)]
pub struct Context {
    recent: VecDeque<String>,
    /// Where the log first says that something failed. It is shown if nothing explains that.
    pub first_failure: Option<UnexplainedError>,
}

impl Context {
    pub fn push(&mut self, text: &str) {
        // A build script's instructions to Cargo can run to hundreds of lines.
        if text.starts_with("cargo:") {
            return;
        }
        if let Some(failure) = &mut self.first_failure
            && failure.lines.len() < LINES_AROUND_FAILURE
        {
            failure.lines.push(quoted_line(text));
        }
        // The oldest line's buffer is reused, to spare an allocation for every line of the log.
        let mut buffer = if self.recent.len() == RECENT_LINES {
            self.recent.pop_front().unwrap_or_default()
        } else {
            String::new()
        };
        text.clone_into(&mut buffer);
        self.recent.push_back(buffer);
    }

    pub fn note_failure(&mut self, log_line: u64) {
        if self.first_failure.is_none() {
            let lines = self.recent.iter().map(|line| quoted_line(line)).collect();
            self.first_failure = Some(UnexplainedError::new(log_line, lines));
        }
    }

    /// The last `count` lines, each with its newline.
    pub fn last_lines(&self, count: usize) -> String {
        let lines = self
            .recent
            .iter()
            .skip(self.recent.len().saturating_sub(count));
        lines.flat_map(|line| [line, "\n"]).collect()
    }
}
