//! Reads a configure, build or lit log of any size in one pass, and says what was missing and what failed.

mod cmake;
mod cues;
mod dump;
mod ledger;
mod lines;
pub mod lit;
mod rules;
#[cfg(test)]
mod tests;
mod triage;
mod wrapping;

use std::collections::VecDeque;
use std::io::Read;

use anyhow::Result;

use super::catalog::Audience;
use super::source_error;
use crate::base::text::shorten;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use ledger::{Ledger, Unexplained};
use rules::{Means, first_match};

/// Of a failure that nothing explains: the lines shown before it, and in all.
const CONTEXT: usize = 4;
const SHOWN: usize = 12;
/// How far a configure check's own errors are from the line that gives it away.
const PROBE_LINES: u64 = 8;
const MOST_REMEMBERED: usize = 256;
const LONGEST_REMEMBERED: usize = 4096;
const LARGEST_DUMP: usize = 1 << 20;

pub struct Reading {
    pub lines: u64,
    /// The gravest first.
    pub findings: Vec<Problem>,
    /// Findings beyond the limit.
    pub left_out: usize,
    pub lit: Option<lit::Summary>,
}

pub fn read(log: impl Read, audience: Audience) -> Result<Reading> {
    let mut reader = Reader {
        audience,
        ledger: Ledger::default(),
        lit: lit::Lit::new(audience),
        message: None,
        dump: None,
        recent: VecDeque::new(),
        failure: None,
        probing_until: 0,
        memory: Memory::default(),
    };
    let lines = lines::for_each(log, |number, line| reader.take(number, line))?;
    reader.close_message();
    reader.close_dump();
    let lit = reader.lit.finish();
    reader.settle_tests();
    Ok(Reading {
        lines,
        left_out: reader.ledger.left_out,
        findings: reader.ledger.close(lines, reader.failure),
        lit,
    })
}

/// The first missing dependency in a failed command's `output`. With `at_run_time`, only one that
/// kept a program from starting: a compiler under test may well complain of a missing header.
pub fn missing_in(output: &str, at_run_time: bool, audience: Audience) -> Option<Problem> {
    // Under a diagnostic comes the source line, which can say anything.
    let is_diagnostic =
        |line: &str| pattern!(r":[0-9]+: (error|warning|note|remark): ").is_match(line);
    let previous = std::iter::once("").chain(output.lines());
    output.lines().zip(previous).find_map(|(line, previous)| {
        let found =
            first_match(line, false).filter(|found| found.rule.at_run_time || !at_run_time)?;
        let finding = found
            .findings(audience)
            .pop()
            .filter(|_| !is_diagnostic(previous))?;
        (finding.severity == Severity::Error
            && matches!(finding.kind, Kind::Dependency | Kind::Emulator))
        .then_some(finding)
    })
}

/// The same for the input that FileCheck quotes in `output`.
pub fn missing_in_checked_input(output: &str, audience: Audience) -> Option<Problem> {
    missing_in(&triage::last_command(output).checked, true, audience)
}

struct Reader {
    audience: Audience,
    ledger: Ledger,
    lit: lit::Lit,
    message: Option<cmake::Message>,
    /// A crash report outside any test, and the line on which it starts.
    dump: Option<(u64, String)>,
    recent: VecDeque<String>,
    failure: Option<Unexplained>,
    probing_until: u64,
    memory: Memory,
}

type Understood = (Option<Means>, Vec<Problem>);

/// What recent messages came to. One missing header is reported by every file that includes it.
#[derive(Default)]
struct Memory(foldhash::HashMap<String, Understood>);

impl Memory {
    fn recall(&mut self, text: &str, understand: impl FnOnce() -> Understood) -> Understood {
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        if self.0.len() == MOST_REMEMBERED {
            self.0.clear();
        }
        let understood = understand();
        if text.len() < LONGEST_REMEMBERED {
            self.0.insert(text.to_owned(), understood.clone());
        }
        understood
    }
}

impl Reader {
    fn take(&mut self, number: u64, line: &str) {
        if let Some(message) = self
            .message
            .as_mut()
            .filter(|message| !message.is_interrupted_by(line))
        {
            if message.accept(line) {
                return;
            }
            self.close_message();
        }
        let is_lits = self.lit.accept(number, line);
        self.settle_tests();
        let text = line.trim();
        if is_lits || text.is_empty() || self.take_frame(number, line) {
            return;
        }
        if let Some(message) = cmake::Message::start(number, line) {
            self.close_message();
            self.message = Some(message);
            return;
        }
        self.take_plain(number, text);
        self.remember(text);
    }

    fn take_plain(&mut self, number: u64, text: &str) {
        let is_status = text.starts_with("-- ");
        // What a command is about to do is no complaint, whatever words it has.
        let is_new_command = starts_a_command(text);
        let found = if is_new_command {
            None
        } else {
            first_match(text, false)
        };
        let means = found
            .as_ref()
            .map_or(Means::Noise, |found| found.rule.means);
        if (is_status || text.starts_with("checking ")) && means != Means::Failed {
            self.ledger.configuring();
        } else if is_new_command {
            self.ledger.next_command(number, is_ninjas_last(text));
        }
        match means {
            Means::Noise | Means::BlamesNeighbour => {}
            Means::Probe => self.probing_until = number + PROBE_LINES,
            Means::Consequence => self.ledger.add_consequence(number, text),
            Means::Succeeded => self.ledger.succeeded(),
            Means::Failed | Means::CommandFailed
                if number <= self.probing_until && text.contains("cmTC_") => {}
            Means::Failed => self.fail(number, Ledger::failed),
            Means::CommandFailed => self.fail(number, Ledger::command_failed),
            _ if number <= self.probing_until && !text.starts_with("configure: error") => {}
            Means::Error => self.ledger.add_error_line(number, text),
            Means::Place => self.ledger.add_place(number, text),
            Means::Diagnostic => {
                let finding = source_error::diagnostic(text)
                    .or_else(|| source_error::failed_check(text))
                    .map(Problem::from);
                finding.into_iter().for_each(|finding| {
                    self.ledger
                        .add(finding.at_line(number), Means::MayHaveStopped)
                });
            }
            Means::Stopped | Means::MayHaveStopped | Means::SwitchedOff | Means::Harmless => {
                let Some(found) = found else { return };
                let (_, mut findings) = self.memory.recall(found.essence(), || {
                    (Some(means), found.findings(self.audience))
                });
                let Some(finding) = findings
                    .pop()
                    .map(|finding| finding.with_output(vec![shorten(text, 300)]))
                else {
                    return;
                };
                if is_status {
                    self.ledger.add_consequence(number, text);
                    // A status message stops nothing.
                    self.ledger
                        .settle(finding.at_line(number).with_severity(Severity::Note));
                } else {
                    self.ledger.add(finding.at_line(number), means);
                }
            }
        }
    }

    fn fail(&mut self, number: u64, tell: fn(&mut Ledger, u64)) {
        tell(&mut self.ledger, number);
        let lines = || self.recent.iter().map(|line| shorten(line, 300)).collect();
        self.failure.get_or_insert_with(|| Unexplained {
            log_line: number,
            lines: lines(),
            blames_neighbour: false,
        });
    }

    fn remember(&mut self, text: &str) {
        // A build script's instructions to Cargo can run to hundreds of lines.
        if text.starts_with("cargo:") {
            return;
        }
        if let Some(failure) = self
            .failure
            .as_mut()
            .filter(|failure| failure.lines.len() < SHOWN)
        {
            failure.lines.push(shorten(text, 300));
        }
        let mut kept = if self.recent.len() == CONTEXT {
            self.recent.pop_front()
        } else {
            None
        }
        .unwrap_or_default();
        text.clone_into(&mut kept);
        self.recent.push_back(kept);
    }

    fn settle_tests(&mut self) {
        while let Some(finding) = self.lit.findings.pop() {
            self.ledger.settle(finding);
        }
    }

    fn take_frame(&mut self, number: u64, line: &str) -> bool {
        if !dump::is_part(line) || (self.dump.is_none() && line.contains(".\t")) {
            self.close_dump();
            return false;
        }
        // An assertion's message comes just before the dump.
        let before = || {
            self.recent
                .iter()
                .rev()
                .take(3)
                .rev()
                .flat_map(|line| [line, "\n"])
                .collect()
        };
        let (_, text) = self.dump.get_or_insert_with(|| (number, before()));
        if text.len() < LARGEST_DUMP {
            text.extend([line, "\n"]);
        }
        true
    }

    fn close_dump(&mut self) {
        if let Some((number, text)) = self.dump.take()
            && let Some(finding) = dump::crash_in(&text, None)
        {
            self.ledger.add(finding.at_line(number), Means::Stopped);
        }
    }

    fn close_message(&mut self) {
        let Some(message) = self.message.take() else {
            return;
        };
        let whole = message.as_one_line();
        let (means, findings) = self.memory.recall(&whole, || {
            let found = message.best_match(&whole);
            (
                found.as_ref().map(|found| found.rule.means),
                found.map_or(Vec::new(), |found| found.findings(self.audience)),
            )
        });
        let lines = |most| {
            vec![
                message.heading.clone(),
                format!("  {}", shorten(&whole, most)),
            ]
        };
        if !findings.is_empty() {
            let severity = if message.is_error {
                Severity::Error
            } else {
                Severity::Warning
            };
            for finding in findings {
                let finding = Problem {
                    severity,
                    location: message.location.clone(),
                    output: lines(160),
                    ..finding
                };
                self.ledger.settle(finding.at_line(message.log_line));
            }
        } else if message.is_error && means != Some(Means::Noise) {
            let blames_neighbour = means == Some(Means::BlamesNeighbour);
            self.ledger.add_unexplained(Unexplained {
                log_line: message.log_line,
                lines: lines(500),
                blames_neighbour,
            });
        } else if !message.is_error {
            self.ledger.add_consequence(message.log_line, &whole);
        }
    }
}

fn is_ninjas_last(text: &str) -> bool {
    text.strip_prefix('[')
        .and_then(|rest| rest.split_once(']')?.0.split_once('/'))
        .is_some_and(|(done, all)| done == all)
}

/// Ninja's `[3/58]`, a step of GitHub Actions or of `docker build`, or Cargo's next crate.
fn starts_a_command(text: &str) -> bool {
    let is_ninjas = |rest: &str| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with('/')
    };
    text.strip_prefix('[').is_some_and(is_ninjas)
        || text.starts_with("##[group]")
        || text.starts_with("Compiling ")
}
