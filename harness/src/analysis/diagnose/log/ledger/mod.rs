//! Decides which of a log's complaints mattered, by what the job does after each.
//!
//! A missing header, say, is harmless in a configure check and fatal in the build. `Reader`, which
//! goes through the log line by line, reports each complaint, and each sign that the job went on or
//! failed. A complaint that may be harmless stays pending until such a sign. It is then settled, as
//! a note or an error.

mod causes;
mod settled;

use std::collections::HashMap;
use std::mem::take;

use indexmap::{IndexMap, IndexSet};

use super::rules::Meaning;
use crate::analysis::diagnose::{catalog, quoted_line};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use causes::Consequence;
use settled::Settled;
pub use settled::Subject;

/// The limit on each list here, as memory must not grow with the log.
const MOST_FINDINGS: usize = 200;
const MOST_ERROR_LINES: usize = 12;
/// A complaint that is further than this from a failure did not cause it.
const NEARBY_LINES: u64 = 40;

/// A command that the log shows starting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    /// `[58/58]`. Ninja prints nothing more if it succeeds.
    LastOfNinja,
    Other,
}

/// An error that no rule (a pattern for a known message) explains.
pub struct UnexplainedError {
    pub log_line: u64,
    /// What to show of it.
    pub lines: Vec<String>,
    /// The text under the heading, if it is CMake's.
    pub cmake_body: Option<String>,
    /// It says only that the dependency just before it was required.
    pub blames_neighbour: bool,
}

impl UnexplainedError {
    pub fn new(log_line: u64, lines: Vec<String>) -> Self {
        Self {
            log_line,
            lines,
            cmake_body: None,
            blames_neighbour: false,
        }
    }
}

/// An error that becomes a note if the job turns out to go on.
struct Pending {
    finding: Problem,
    /// Whether the message is one that always stops its command. It is still pending because that
    /// command may be a configure check, which is allowed to fail.
    stopped_its_command: bool,
}

#[derive(Default)]
pub struct Ledger {
    settled: Settled,
    pending: Vec<Pending>,
    /// Error lines with their numbers. They are dropped if the job goes on.
    pending_error_lines: IndexMap<String, u64>,
    unexplained: Vec<UnexplainedError>,
    /// The lines that say that something was switched off.
    consequences: Vec<Consequence>,
    is_configuring: bool,
    /// Ninja and Cargo say that a command failed before they print its output.
    is_in_failed_command: bool,
    /// A missing dependency accounts for the other errors of the failed command.
    is_failed_command_explained: bool,
    /// If the log ends here, Ninja succeeded.
    is_in_last_command: bool,
}

impl Ledger {
    /// Records a finding whose severity is certain.
    pub fn settle(&mut self, finding: Problem) {
        self.settle_as(Subject::of(&finding), finding);
    }

    /// The same, with the `subject` by which repeats of the finding are recognised.
    pub fn settle_as(&mut self, subject: Subject, finding: Problem) {
        self.settled.add(subject, finding);
    }

    /// Records a finding whose severity may depend on what the job does next.
    pub fn add(&mut self, finding: Problem, meaning: Meaning) {
        if self.is_in_failed_command && finding.is_error() && finding.kind == Kind::Dependency {
            self.is_failed_command_explained = true;
        }
        let stopped_its_command = meaning == Meaning::Stopped;
        let may_go_on =
            meaning == Meaning::MayHaveStopped || (stopped_its_command && self.is_configuring);
        if !may_go_on {
            self.settle(finding);
            return;
        }
        self.pending
            .retain(|other| other.finding.name != finding.name);
        if self.pending.len() == MOST_FINDINGS {
            let oldest = self.pending.remove(0);
            self.settle(oldest.finding.with_severity(Severity::Note));
        }
        self.pending.push(Pending {
            finding,
            stopped_its_command,
        });
    }

    pub fn add_error_line(&mut self, log_line: u64, line: &str) {
        if self.pending_error_lines.len() < MOST_ERROR_LINES {
            let quoted = quoted_line(line.trim());
            self.pending_error_lines.entry(quoted).or_insert(log_line);
        }
    }

    /// A place in the source is kept only right after an error, since warnings have places too.
    pub fn add_place(&mut self, log_line: u64, line: &str) {
        if let Some((_, error_line)) = self.pending_error_lines.last()
            && error_line + 1 == log_line
        {
            self.add_error_line(log_line, line);
        }
    }

    pub fn add_unexplained(&mut self, error: UnexplainedError) {
        if self.unexplained.len() < MOST_FINDINGS
            && self
                .unexplained
                .iter()
                .all(|other| other.lines != error.lines)
        {
            self.unexplained.push(error);
        }
    }

    /// Keeps `line` if it says that something is disabled.
    pub fn add_consequence(&mut self, log_line: u64, line: &str) {
        if self.consequences.len() < MOST_FINDINGS && causes::says_switched_off(line) {
            let text = quoted_line(line.trim());
            self.consequences.push(Consequence { log_line, text });
        }
    }

    /// The job printed a configure check, so it has survived the complaints before. Those that
    /// stopped their own command stay pending until the configure step ends.
    pub fn configure_check_printed(&mut self) {
        self.is_configuring = true;
        for pending in take(&mut self.pending) {
            if pending.stopped_its_command {
                self.pending.push(pending);
            } else {
                self.settle(pending.finding.with_severity(Severity::Note));
            }
        }
        self.pending_error_lines.clear();
    }

    /// The build or the CI job started its next command.
    pub fn command_started(&mut self, log_line: u64, command: Command) {
        if self.is_in_failed_command {
            self.job_failed(log_line);
            return;
        }
        self.settle_pending(|pending| pending.stopped_its_command);
        self.pending_error_lines.clear();
        self.is_configuring = false;
        self.is_in_last_command = command == Command::LastOfNinja;
    }

    /// The lines that follow are the output of a command that failed.
    pub fn command_failed(&mut self, log_line: u64) {
        self.job_failed(log_line);
        self.is_in_failed_command = true;
    }

    pub fn job_succeeded(&mut self) {
        self.settle_pending(|_| false);
        self.pending_error_lines.clear();
        self.is_configuring = false;
    }

    pub fn job_failed(&mut self, log_line: u64) {
        let was_in_failed_command = self.is_in_failed_command;
        self.settle_pending(|pending| {
            let is_nearby = pending.finding.log_line.unwrap_or(0) + NEARBY_LINES >= log_line;
            was_in_failed_command || pending.stopped_its_command || is_nearby
        });
        let error_lines = take(&mut self.pending_error_lines);
        if !self.is_failed_command_explained {
            for (line, log_line) in error_lines {
                self.add_unexplained(UnexplainedError::new(log_line, vec![line]));
            }
        }
        self.is_configuring = false;
        self.is_in_failed_command = false;
        self.is_failed_command_explained = false;
        self.is_in_last_command = false;
    }

    /// Each pending finding becomes an error if it `mattered`, and otherwise a note.
    fn settle_pending(&mut self, mattered: impl Fn(&Pending) -> bool) {
        for pending in take(&mut self.pending) {
            let severity = if mattered(&pending) {
                Severity::Error
            } else {
                Severity::Note
            };
            self.settle(pending.finding.with_severity(severity));
        }
    }

    /// The number of findings so far that were beyond the limit.
    pub fn left_out(&self) -> usize {
        self.settled.left_out
    }

    /// The findings, the gravest first. `first_failure` is shown only if there is no other error.
    pub fn close(
        mut self,
        last_line: u64,
        first_failure: Option<UnexplainedError>,
    ) -> Vec<Problem> {
        if self.is_in_last_command {
            self.command_started(last_line, Command::Other);
        }
        // A log that breaks off after a complaint is taken to have failed there.
        self.job_failed(last_line);

        let (subjects, mut findings): (Vec<_>, Vec<_>) = self.settled.into_findings().unzip();
        let mut unexplained = self.unexplained;
        unexplained.retain(|error| !causes::blame_dependency(&mut findings, error));
        for finding in &mut findings {
            if finding.severity == Severity::Note && finding.kind == Kind::Dependency {
                causes::warn_if_switched_off(finding, &self.consequences);
            }
        }
        let mut findings = gravest_for_each_thing(&subjects, findings);

        if unexplained.is_empty()
            && !findings.iter().any(Problem::is_error)
            && let Some(failure) = first_failure
        {
            unexplained.push(failure);
        }
        if let Some(first) = unexplained.first() {
            findings.push(build_failure(&unexplained).at_line(first.log_line));
        }
        findings.sort_by_key(|finding| (finding.severity, finding.log_line));
        findings
    }
}

/// Drops a finding if a graver one is about the same thing under another name, as `libz.so` is
/// `ZLIB`.
fn gravest_for_each_thing(subjects: &[Subject], findings: Vec<Problem>) -> Vec<Problem> {
    let things: Vec<Subject> = subjects.iter().map(canonical).collect();
    let mut gravest: HashMap<&Subject, Severity> = HashMap::new();
    for (thing, finding) in things.iter().zip(&findings) {
        let severity = gravest.entry(thing).or_insert(finding.severity);
        *severity = finding.severity.min(*severity);
    }
    things
        .iter()
        .zip(findings)
        .filter(|(thing, finding)| finding.severity == gravest[thing])
        .map(|(_, finding)| finding)
        .collect()
}

fn canonical(subject: &Subject) -> Subject {
    match subject {
        Subject::Named(name) => Subject::Named(catalog::identity(name)),
        other => other.clone(),
    }
}

fn build_failure(errors: &[UnexplainedError]) -> Problem {
    let distinct_lines: IndexSet<&String> = errors.iter().flat_map(|error| &error.lines).collect();
    let output = distinct_lines.into_iter().take(MOST_ERROR_LINES).cloned();
    Problem::of_whole_build("the build failed").with_output(output.collect())
}
