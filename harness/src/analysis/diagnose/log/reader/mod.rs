//! Takes a log line by line, works out what each line is, and tells the `Ledger`, which decides by
//! what the job did next whether a complaint mattered.
//!
//! A line is part of a CMake message, of lit's output or of a stack dump, or else is matched
//! against the rules, which are patterns for known messages.
//!
//! A probe is a configure check: a small build that is allowed to fail.

mod cache;
mod context;

use super::ledger::{Command, Ledger, UnexplainedError};
use super::lit::Lit;
use super::rules::{self, Match, Meaning};
use super::{Reading, cmake, dump, triage};
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::quoted_line;
use crate::base::text::shorten;
use crate::model::problem::{Problem, Severity};
use cache::{Cache, Interpretation};
use context::Context;

/// How many lines count as a probe's own output, after the line that shows that one is running.
const PROBE_LINES: u64 = 8;
const LARGEST_DUMP: usize = 1 << 20;
/// An assertion's message comes just before the stack dump.
const LINES_BEFORE_DUMP: usize = 3;
/// How much of a CMake message is quoted, with a finding and without one.
const EXPLAINED_BODY_LENGTH: usize = 160;
const UNEXPLAINED_BODY_LENGTH: usize = 500;

pub struct Reader {
    /// Whom the advice on a missing dependency is for.
    audience: Audience,
    ledger: Ledger,
    lit: Lit,
    open_cmake_message: Option<cmake::Message>,
    open_dump: Option<StackDump>,
    /// Up to this line, errors are those of a configure check, which is allowed to fail.
    probe_ends_at: u64,
    context: Context,
    cache: Cache,
}

/// A crash report outside any test.
struct StackDump {
    log_line: u64,
    text: String,
}

impl Reader {
    pub fn new(audience: Audience) -> Self {
        Self {
            audience,
            ledger: Ledger::default(),
            lit: Lit::new(audience),
            open_cmake_message: None,
            open_dump: None,
            probe_ends_at: 0,
            context: Context::default(),
            cache: Cache::default(),
        }
    }

    pub fn read_line(&mut self, number: u64, line: &str) {
        if let Some(message) = &mut self.open_cmake_message
            && !message.is_interrupted_by(line)
        {
            if message.accept(line) {
                return;
            }
            self.close_cmake_message(line);
        }
        let belongs_to_lit = self.lit.accept(number, line);
        self.collect_from_lit();
        let text = line.trim();
        if belongs_to_lit || text.is_empty() || self.accept_dump_line(number, line) {
            return;
        }
        if let Some(message) = cmake::Message::start(number, line) {
            self.close_cmake_message("");
            self.open_cmake_message = Some(message);
            return;
        }
        self.read_single_line(number, text);
        self.context.push(text);
    }

    pub fn finish(mut self, line_count: u64) -> Reading {
        self.close_cmake_message("");
        self.close_dump();
        let lit = self.lit.finish();
        self.collect_from_lit();
        Reading {
            lines: line_count,
            left_out: self.ledger.left_out(),
            findings: self.ledger.close(line_count, self.context.first_failure),
            lit,
        }
    }

    /// Reads a line that is not part of a longer message.
    fn read_single_line(&mut self, number: u64, text: &str) {
        // What a command is about to do is no complaint, whatever words it has.
        if let Some(command) = command_started_by(text) {
            self.ledger.command_started(number, command);
            return;
        }
        let found = rules::match_line(text);
        let says_job_failed = found
            .as_ref()
            .is_some_and(|found| found.rule.means == Meaning::Failed);
        if (is_cmake_status(text) || text.starts_with("checking ")) && !says_job_failed {
            self.ledger.configure_check_printed();
        }
        if let Some(found) = found {
            self.apply_rule(number, text, &found);
        }
    }

    fn apply_rule(&mut self, number: u64, text: &str, found: &Match<'_>) {
        let meaning = found.rule.means;
        if number <= self.probe_ends_at && is_probe_output(text, meaning) {
            return;
        }
        match meaning {
            Meaning::Noise | Meaning::BlamesNeighbour => {}
            Meaning::Probe => self.probe_ends_at = number + PROBE_LINES,
            Meaning::Consequence => self.ledger.add_consequence(number, text),
            Meaning::Succeeded => self.ledger.job_succeeded(),
            Meaning::Failed => {
                self.ledger.job_failed(number);
                self.context.note_failure(number);
            }
            Meaning::CommandFailed => {
                self.ledger.command_failed(number);
                self.context.note_failure(number);
            }
            Meaning::Error => self.ledger.add_error_line(number, text),
            Meaning::Place => self.ledger.add_place(number, text),
            Meaning::Diagnostic => {
                if let Some(finding) = triage::source_error_in(text) {
                    self.ledger
                        .add(finding.at_line(number), Meaning::MayHaveStopped);
                }
            }
            Meaning::Stopped
            | Meaning::MayHaveStopped
            | Meaning::SwitchedOff
            | Meaning::Harmless => {
                self.add_finding(number, text, found);
            }
        }
    }

    fn add_finding(&mut self, number: u64, text: &str, found: &Match<'_>) {
        let interpret = || Interpretation::of(found, self.audience);
        let mut interpretation = self
            .cache
            .get_or_insert_with(found.matched_text(), interpret);
        let Some(finding) = interpretation.findings.pop() else {
            return;
        };
        let finding = finding.with_output(vec![quoted_line(text)]).at_line(number);
        if is_cmake_status(text) {
            self.ledger.add_consequence(number, text);
            // A status message stops nothing.
            self.ledger.settle(finding.with_severity(Severity::Note));
        } else {
            self.ledger.add(finding, found.rule.means);
        }
    }

    fn collect_from_lit(&mut self) {
        while let Some(cause) = self.lit.pop_cause() {
            self.ledger.settle_as(cause.subject, cause.finding);
        }
    }

    /// Takes `line` if it is part of a crash report.
    fn accept_dump_line(&mut self, number: u64, line: &str) -> bool {
        // LLVM's `1.<tab>Running pass` continues a report, but any numbered list looks the same.
        if !dump::is_part(line) || (self.open_dump.is_none() && line.contains(".\t")) {
            self.close_dump();
            return false;
        }
        let dump = self.open_dump.get_or_insert_with(|| StackDump {
            log_line: number,
            text: self.context.last_lines(LINES_BEFORE_DUMP),
        });
        if dump.text.len() < LARGEST_DUMP {
            dump.text.extend([line, "\n"]);
        }
        true
    }

    fn close_dump(&mut self) {
        if let Some(dump) = self.open_dump.take()
            && let Some(crash) = dump::crash_in(&dump.text, None)
        {
            self.ledger
                .add(crash.at_line(dump.log_line), Meaning::Stopped);
        }
    }

    /// `next_line` is the one after the message, if that is known.
    fn close_cmake_message(&mut self, next_line: &str) {
        let Some(message) = self.open_cmake_message.take() else {
            return;
        };
        let body = message.body_as_one_line();
        let interpret = || match message.best_match(&body) {
            Some(found) => Interpretation::of(&found, self.audience),
            None => Interpretation::default(),
        };
        let Interpretation { meaning, findings } = self.cache.get_or_insert_with(&body, interpret);

        if !findings.is_empty() {
            for finding in findings {
                let mut finding = placed_in(&message, &body, finding);
                if !message.is_error && says_provided(next_line, &finding.name) {
                    finding.severity = Severity::Note;
                }
                self.ledger.settle(finding);
            }
        } else if !message.is_error {
            self.ledger.add_consequence(message.log_line, &body);
        } else if meaning != Some(Meaning::Noise) {
            let body = shorten(&body, UNEXPLAINED_BODY_LENGTH);
            self.ledger.add_unexplained(UnexplainedError {
                log_line: message.log_line,
                lines: quote(&message, &body),
                cmake_body: Some(body),
                blames_neighbour: meaning == Some(Meaning::BlamesNeighbour),
            });
        }
    }
}

/// `finding` with the severity, the place and the words of the CMake message that it came from.
fn placed_in(message: &cmake::Message, body: &str, finding: Problem) -> Problem {
    let severity = if message.is_error {
        Severity::Error
    } else {
        Severity::Warning
    };
    Problem {
        severity,
        location: message.location.clone(),
        output: quote(message, &shorten(body, EXPLAINED_BODY_LENGTH)),
        log_line: Some(message.log_line),
        ..finding
    }
}

fn quote(message: &cmake::Message, body: &str) -> Vec<String> {
    vec![message.heading.clone(), format!("  {body}")]
}

/// Whether a status line says that the project got `name` in another way.
fn says_provided(line: &str, name: &str) -> bool {
    let provided = pattern!(r"^-- +(?:Found|Using|Downloading|Fetching|Building|Falling back)\b");
    provided.is_match(line.trim_start()) && line.to_lowercase().contains(&name.to_lowercase())
}

fn is_cmake_status(text: &str) -> bool {
    text.starts_with("-- ")
}

/// Whether a line that comes during a configure check is the check's own, and not the job's.
fn is_probe_output(text: &str, meaning: Meaning) -> bool {
    match meaning {
        Meaning::Probe | Meaning::Consequence | Meaning::Succeeded => false,
        // CMake calls its test programs `cmTC_…`.
        Meaning::Failed | Meaning::CommandFailed => text.contains("cmTC_"),
        _ => !text.starts_with("configure: error"),
    }
}

/// Recognises Ninja's `[3/58]`, a step of GitHub Actions or of `docker build`, and Cargo's next
/// crate.
fn command_started_by(text: &str) -> Option<Command> {
    if text.starts_with("##[group]") || text.starts_with("Compiling ") {
        return Some(Command::Other);
    }
    let counter = text.strip_prefix('[')?;
    let digits = counter.bytes().take_while(u8::is_ascii_digit).count();
    let (done, rest) = counter.split_at(digits);
    match rest.strip_prefix('/')?.split_once(']') {
        Some((total, _)) if total == done => Some(Command::LastOfNinja),
        _ => Some(Command::Other),
    }
}
