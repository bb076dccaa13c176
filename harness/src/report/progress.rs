//! What is happening, on standard error: a bar on a terminal, plain lines elsewhere.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::record::TestResult;
use crate::text::printable;

const VERB: Style = AnsiColor::Cyan.on_default().bold();
const QUIET_FOR: Duration = Duration::from_secs(15);

/// Like `eprintln!`, which would panic on a closed pipe.
pub fn say(text: &str) {
    let _ = anstream::stderr().write_all(format!("{}\n", super::without_commands(text)).as_bytes());
}

pub fn announce(verb: &str, what: &str) {
    say(&format!("{VERB}{verb:>10}{VERB:#} {}", printable(what.trim_end())));
}

pub struct Progress {
    /// Hidden where there is no terminal; it still keeps the count and the estimate.
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Self {
        let bar = if std::io::stderr().is_terminal() { ProgressBar::new(0) } else { ProgressBar::hidden() };
        if let Ok(style) =
            ProgressStyle::with_template("{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len}, {eta} left {wide_msg}")
        {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_prefix("Running");
        bar.set_length(0);
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, last_line: Instant::now() }
    }

    pub fn planned(&self, jobs: usize) {
        self.bar.inc_length(jobs as u64);
    }

    /// `result` is given for a case's first run only, so that each failure is told once.
    pub fn finished(&mut self, id: &str, target: &str, result: Option<TestResult>) {
        self.bar.inc(1);
        self.bar.set_message(printable(id));
        if let Some(result) = result.filter(|result| result.is_failure() || *result == TestResult::Error) {
            self.bar.suspend(|| announce(&result.to_string(), &format!("{id} on {target}")));
        }
        if self.bar.is_hidden() && self.last_line.elapsed() > QUIET_FOR {
            self.last_line = Instant::now();
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            announce("Running", &format!("{done}/{all}, about {} s left", self.bar.eta().as_secs()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
