//! The two time limits of a build, and what is said when one is reached.
//!
//! `timeout:` is there to end a build that hangs. `--stop-after` ends a healthy build before a CI
//! job's own limit does, while there is still time to save its progress.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::system::files::text_of;
use crate::base::system::process::run_logged_within;
use crate::model::problem::Problem;

pub(super) struct TimeLimits {
    /// What is being built.
    subject: String,
    /// The section of the configuration that sets `timeout`.
    section: &'static str,
    /// For all of the build's commands together.
    timeout: Duration,
    /// From `--stop-after`.
    deadline: Option<Instant>,
    /// When the first command started.
    started: OnceLock<Instant>,
}

impl TimeLimits {
    pub fn of_project(timeout: Duration, deadline: Option<Instant>) -> Self {
        Self {
            subject: "the project".to_owned(),
            section: "build",
            timeout,
            deadline,
            started: OnceLock::new(),
        }
    }

    pub fn of_llvm(subject: String, timeout: Duration, deadline: Option<Instant>) -> Self {
        Self {
            subject,
            section: "llvm",
            ..Self::of_project(timeout, deadline)
        }
    }

    /// Runs one of the build's commands, and returns whether it succeeded. Reaching a limit is an
    /// error. Standard output goes to `stdout` if that is given, and else to `log`.
    pub fn run(&self, command: &mut Command, stdout: Option<File>, log: &Path) -> Result<bool> {
        let elapsed = self.started.get_or_init(Instant::now).elapsed();
        let until_timeout = self.timeout.saturating_sub(elapsed);
        let until_deadline = self.deadline.map_or(Duration::MAX, |deadline| {
            deadline.saturating_duration_since(Instant::now())
        });
        let left = until_timeout.min(until_deadline);
        if !left.is_zero()
            && let Some(succeeded) = run_logged_within(command, stdout, log, left)?
        {
            return Ok(succeeded);
        }
        let mut problem = if until_deadline < until_timeout {
            self.unfinished(log)
        } else {
            self.timed_out()
        };
        if log.exists() {
            problem.logs.push(text_of(log));
        }
        Err(problem.into())
    }

    fn unfinished(&self, log: &Path) -> Problem {
        let mut message = format!("the time ran out for building {}", self.subject);
        if let Some(progress) = steps_done(&fs::read(log).unwrap_or_default()) {
            message += &format!(", after {progress}");
        }
        message += "; what was compiled is kept";
        Problem::of_whole_build(message)
            .with_fix("run the workflow or the command again, and the build goes on from there")
    }

    fn timed_out(&self) -> Problem {
        let seconds = self.timeout.as_secs_f64();
        let message = format!("the build was stopped at its time limit of {seconds} s");
        Problem::of_whole_build(message).with_fix(format!(
            "see in the log whether it hangs, or raise `timeout:` under `{}:`",
            self.section
        ))
    }
}

/// How far Ninja had come, by its last status line.
fn steps_done(log: &[u8]) -> Option<String> {
    let log = String::from_utf8_lossy(log);
    let status = pattern!(r"(?m)^\[(\d+)/(\d+)\] ")
        .captures_iter(&log)
        .last()?;
    Some(format!("{} of {} steps", &status[1], &status[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_is_ninjas_last_status_line() {
        let log = b"[1/3000] Building a\nwarning: x[4/5] y\n[12/2990] Building b\n\xff\n";
        assert_eq!(steps_done(log).as_deref(), Some("12 of 2990 steps"));
        assert_eq!(steps_done(b"-- Configuring\n"), None);
    }
}
