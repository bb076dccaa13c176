//! Decides which of a log's complaints mattered, by what the log does after each.

use indexmap::{IndexMap, IndexSet};

use super::rules::Means;
use crate::analysis::diagnose::catalog;
use crate::base::text::shorten;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;
use crate::model::problem::{Problem, Severity};

/// Of each severity. Memory must not grow with the log.
const MOST_FINDINGS: usize = 200;
const MOST_ERROR_LINES: usize = 12;
const MOST_CASES: usize = 10_000;
/// A job that goes on for this many lines after a missing command did not stop for it.
const SOON: u64 = 40;

/// An error that no rule explains.
pub struct Unexplained {
    pub log_line: u64,
    pub lines: Vec<String>,
    /// It says only that the dependency just before it was required.
    pub blames_neighbour: bool,
}

#[derive(Default)]
pub struct Ledger {
    settled: IndexMap<(Kind, String), Problem>,
    kept: [usize; 3],
    pub left_out: usize,
    /// Errors that become notes if the job turns out to go on.
    pending: Vec<(Problem, Means)>,
    pending_errors: IndexMap<String, u64>,
    unexplained: Vec<Unexplained>,
    /// Lines that say that something is disabled.
    consequences: Vec<(u64, String)>,
    is_configuring: bool,
    /// Ninja and Cargo say that a command failed before they print its output.
    is_in_failed_command: bool,
    /// If the log ends here, Ninja succeeded.
    is_in_last_command: bool,
    /// Something that this command lacked accounts for its other errors.
    is_command_explained: bool,
}

fn key_of(finding: &Problem) -> (Kind, String) {
    (finding.kind, finding.name.to_lowercase())
}

fn mentions(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    let is_letter = char::is_alphanumeric;
    text.match_indices(&name).any(|(at, _)| {
        !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter)
    })
}

impl Ledger {
    /// Records a finding whose severity is certain. One thing is reported once, at its worst.
    pub fn settle(&mut self, mut finding: Problem) {
        let kept = &mut self.kept[finding.severity as usize];
        match self.settled.get_mut(&key_of(&finding)) {
            Some(known) => {
                if finding.severity < known.severity
                    || (known.cases.is_empty() && !finding.cases.is_empty())
                {
                    std::mem::swap(known, &mut finding);
                }
                known.cases.extend(
                    finding
                        .cases
                        .into_iter()
                        .take(MOST_CASES.saturating_sub(known.cases.len())),
                );
                known.instead.extend(
                    finding
                        .instead
                        .into_iter()
                        .filter(|_| known.instead.is_empty())
                        .collect::<Vec<_>>(),
                );
            }
            None if *kept == MOST_FINDINGS => self.left_out += 1,
            None => {
                *kept += 1;
                self.settled.insert(key_of(&finding), finding);
            }
        }
    }

    pub fn add(&mut self, finding: Problem, means: Means) {
        self.is_command_explained |=
            self.is_in_failed_command && finding.is_error() && finding.kind == Kind::Dependency;
        if !(means == Means::MayHaveStopped || (means == Means::Stopped && self.is_configuring)) {
            return self.settle(finding);
        }
        self.pending.retain(|(other, _)| other.name != finding.name);
        if self.pending.len() == MOST_FINDINGS {
            let (oldest, _) = self.pending.remove(0);
            self.settle(Problem {
                severity: Severity::Note,
                ..oldest
            });
        }
        self.pending.push((finding, means));
    }

    pub fn add_error_line(&mut self, log_line: u64, line: &str) {
        if self.pending_errors.len() < MOST_ERROR_LINES {
            self.pending_errors
                .entry(shorten(line.trim(), 300))
                .or_insert(log_line);
        }
    }

    /// A warning has a place too.
    pub fn add_place(&mut self, log_line: u64, line: &str) {
        if self
            .pending_errors
            .last()
            .is_some_and(|(_, error)| error + 1 == log_line)
        {
            self.add_error_line(log_line, line);
        }
    }

    pub fn add_unexplained(&mut self, error: Unexplained) {
        if self.unexplained.len() < MOST_FINDINGS
            && self
                .unexplained
                .iter()
                .all(|other| other.lines != error.lines)
        {
            self.unexplained.push(error);
        }
    }

    pub fn add_consequence(&mut self, log_line: u64, line: &str) {
        if self.consequences.len() < MOST_FINDINGS && says_switched_off(line) {
            self.consequences
                .push((log_line, shorten(line.trim(), 300)));
        }
    }

    /// A configure step printed its next check.
    pub fn configuring(&mut self) {
        self.is_configuring = true;
        self.resolve(|_, means| (means == Means::MayHaveStopped).then_some(Severity::Note));
        self.pending_errors.clear();
    }

    /// The build or the CI job started its next command.
    pub fn next_command(&mut self, log_line: u64, is_ninjas_last: bool) {
        self.is_in_last_command = is_ninjas_last && !self.is_in_failed_command;
        if self.is_in_failed_command {
            return self.failed(log_line);
        }
        self.resolve(|_, means| {
            Some(if means == Means::Stopped {
                Severity::Error
            } else {
                Severity::Note
            })
        });
        self.pending_errors.clear();
        self.is_configuring = false;
    }

    pub fn command_failed(&mut self, log_line: u64) {
        self.failed(log_line);
        self.is_in_failed_command = true;
    }

    pub fn succeeded(&mut self) {
        self.resolve(|_, _| Some(Severity::Note));
        self.pending_errors.clear();
        self.is_configuring = false;
    }

    pub fn failed(&mut self, log_line: u64) {
        self.is_in_last_command = false;
        let is_certain = self.is_in_failed_command;
        self.resolve(|finding, means| {
            let went_on =
                means == Means::MayHaveStopped && finding.log_line.unwrap_or(0) + SOON < log_line;
            Some(if went_on && !is_certain {
                Severity::Note
            } else {
                Severity::Error
            })
        });
        if std::mem::take(&mut self.is_command_explained) {
            self.pending_errors.clear();
        }
        for (line, log_line) in std::mem::take(&mut self.pending_errors) {
            self.add_unexplained(Unexplained {
                log_line,
                lines: vec![line],
                blames_neighbour: false,
            });
        }
        (self.is_configuring, self.is_in_failed_command) = (false, false);
    }

    fn resolve(&mut self, severity: impl Fn(&Problem, Means) -> Option<Severity>) {
        for (finding, means) in std::mem::take(&mut self.pending) {
            match severity(&finding, means) {
                Some(severity) => self.settle(Problem {
                    severity,
                    ..finding
                }),
                None => self.pending.push((finding, means)),
            }
        }
    }

    /// The findings, the gravest first. `failure` is where the log first says that the job failed.
    pub fn close(mut self, last_line: u64, failure: Option<Unexplained>) -> Vec<Problem> {
        if self.is_in_last_command {
            self.next_command(last_line, false);
        }
        self.failed(last_line);
        let mut findings: Vec<Problem> = self.settled.into_values().collect();
        self.unexplained
            .retain(|error| !blame(&mut findings, error));
        for note in findings
            .iter_mut()
            .filter(|each| each.severity == Severity::Note && each.kind == Kind::Dependency)
        {
            note_consequence(note, &self.consequences);
        }
        let worst: Vec<(String, Severity)> = findings
            .iter()
            .map(|each| (catalog::identity(&each.name), each.severity))
            .collect();
        let mut own = worst.iter();
        findings.retain(|_| {
            own.next().is_none_or(|(name, severity)| {
                worst
                    .iter()
                    .all(|(other, graver)| other != name || graver >= severity)
            })
        });

        if self.unexplained.is_empty()
            && findings.iter().all(|each| each.severity != Severity::Error)
        {
            self.unexplained.extend(failure);
        }
        if let Some(first) = self.unexplained.first() {
            let distinct: IndexSet<&String> = self
                .unexplained
                .iter()
                .flat_map(|error| &error.lines)
                .collect();
            let output = distinct
                .into_iter()
                .take(MOST_ERROR_LINES)
                .cloned()
                .collect();
            let finding =
                Problem::error(Kind::Build, "build", "the build failed").with_output(output);
            findings.push(Problem {
                log_line: Some(first.log_line),
                ..finding
            });
        }
        findings.sort_by_key(|each| (each.severity, each.log_line));
        findings
    }
}

/// Makes an error of the dependency that `error` follows from, if there is one.
fn blame(findings: &mut [Problem], error: &Unexplained) -> bool {
    let distance = |finding: &Problem| finding.log_line.unwrap_or(0).abs_diff(error.log_line);
    // Only CMake's messages have a heading and a body. A compiler's line names a library in any path.
    let is_named = |finding: &Problem| {
        error
            .lines
            .iter()
            .skip(1)
            .any(|line| mentions(line, &finding.name))
    };
    let missing = findings
        .iter_mut()
        .filter(|each| each.kind == Kind::Dependency);
    let suspects =
        missing.filter(|each| is_named(each) || (error.blames_neighbour && distance(each) < SOON));
    let Some(cause) = suspects.min_by_key(|each| (!is_named(each), distance(each))) else {
        return false;
    };
    let (name, line) = (cause.name.clone(), cause.log_line.unwrap_or(0));
    // One `pkg_check_modules` can miss several modules, and lists them together.
    let modules: Vec<u64> = findings
        .iter()
        .filter(|each| error.blames_neighbour && each.sought == Some(DependencyKind::PkgConfig))
        .filter_map(|each| each.log_line)
        .collect();
    let first = (0..line)
        .rev()
        .take_while(|before| modules.contains(before))
        .last()
        .unwrap_or(line);
    let is_cause = |each: &&mut Problem| {
        each.kind == Kind::Dependency
            && (each.name == name || (first..line).contains(&each.log_line.unwrap_or(0)))
    };
    for cause in findings
        .iter_mut()
        .filter(is_cause)
        .filter(|each| !each.is_error())
    {
        cause.severity = Severity::Error;
        cause.output.extend(error.lines.iter().cloned());
    }
    true
}

fn says_switched_off(line: &str) -> bool {
    pattern!(r"(?i)disabl|skipp|will not|won't|not be built|not building|(turn\w*|are|is) off\b")
        .is_match(line)
}

fn note_consequence(note: &mut Problem, consequences: &[(u64, String)]) {
    // "X disabled" also ends many a list of settings, so only a stronger wording counts by its place.
    let follows = |at: u64, line: &str| {
        note.log_line.is_some_and(|own| at == own + 1)
            && pattern!(r"(?i)skipp|disabling|be disabled|not be built").is_match(line)
    };
    let found = consequences
        .iter()
        .find(|(at, line)| mentions(line, &note.name) || follows(*at, line));
    if found.is_some() || note.output.iter().any(|line| says_switched_off(line)) {
        note.severity = Severity::Warning;
        note.output.extend(found.map(|(_, line)| line.clone()));
        note.output.dedup();
    }
}
