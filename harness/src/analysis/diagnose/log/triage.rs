//! Finds the real cause of one failed lit test, from its output in a log. FileCheck's complaint of
//! empty input is only a symptom, so a crash, a missing dependency and a tool's own error are
//! looked for first, in that order.

use super::ledger::Subject;
use super::lit::TestResult;
use super::{Needed, dump, missing_in};
use crate::analysis::diagnose::catalog::Audience;
use crate::analysis::diagnose::{first_errors, source_error};
use crate::base::text::shorten;
use crate::model::kind::Kind;
use crate::model::problem::Problem;

const LONGEST_NAME: usize = 80;
const LONGEST_MESSAGE: usize = 500;
const NOT_RUN: &str = "lit could not run the test: ";
/// How lit and the shell start the lines on which they repeat a command or frame its output.
const ECHO_PREFIXES: [&str; 5] = ["+ ", "$ ", "# executed", "# .---", "# `---"];

/// Why a test failed. Tests whose causes have one kind and subject share a finding.
pub struct Cause {
    /// What the finding is about, such as one dependency or one crashing function.
    pub subject: Subject,
    pub finding: Problem,
}

impl Cause {
    pub fn named(finding: Problem) -> Self {
        Self {
            subject: Subject::of(&finding),
            finding,
        }
    }
}

/// The output of a test's last RUN line, which is the one that failed.
#[derive(Default)]
struct LastCommand {
    printed: String,
    /// What FileCheck was given. After `2>&1`, a tool's last words are only here.
    checked_input: String,
}

impl LastCommand {
    fn of(test_output: &str) -> Self {
        let mut command = Self::default();
        let mut is_in_input_dump = false;
        for line in after_last_run_mark(test_output).lines() {
            // lit's internal shell puts this before each line that a command printed.
            let line = line.strip_prefix("# | ").unwrap_or(line);
            if line.starts_with("<<<<<<") {
                is_in_input_dump = true;
            } else if line.starts_with(">>>>>>") {
                is_in_input_dump = false;
            } else if is_in_input_dump {
                // Lines of the input are numbered, and FileCheck's annotations are not.
                if let Some((number, text)) = line.trim_start().split_once(": ")
                    && number.parse::<u64>().is_ok()
                {
                    command.checked_input.extend([text.trim_end(), "\n"]);
                }
            } else if !ECHO_PREFIXES.iter().any(|echo| line.starts_with(echo)) {
                command.printed.extend([line, "\n"]);
            }
        }
        command
    }
}

/// What follows the last `RUN: at line N`. Under bash, lit prints standard output first and without
/// such marks, so this drops it.
fn after_last_run_mark(output: &str) -> &str {
    match memchr::memmem::rfind(output.as_bytes(), b"RUN: at line ") {
        Some(mark) => output[mark..].split_once('\n').map_or("", |(_, rest)| rest),
        None => output,
    }
}

/// A missing dependency that kept a program from starting, if the input that FileCheck quotes in
/// `output` tells of one.
pub fn missing_in_checked_input(output: &str, audience: Audience) -> Option<Problem> {
    missing_in(
        &LastCommand::of(output).checked_input,
        Needed::AtRunTime,
        audience,
    )
}

/// A tool's first error, or else FileCheck's.
pub fn source_error_in(text: &str) -> Option<Problem> {
    let error = source_error::diagnostic(text).or_else(|| source_error::failed_check(text))?;
    Some(Problem::from(error))
}

pub fn cause(result: TestResult, output: &str, audience: Audience) -> Cause {
    if let Some(finding) = without_reading_output(result, output) {
        return Cause::named(finding);
    }
    let LastCommand {
        printed,
        checked_input,
    } = LastCommand::of(output);
    let exit_code = pattern!(r"(?m)^Exit Code: (-?[0-9]+)")
        .captures(output)
        .and_then(|code| code[1].parse().ok());
    let recognised = dump::crash_in(&printed, exit_code)
        .or_else(|| missing_in(&printed, Needed::AtAnyTime, audience))
        .or_else(|| dump::crash_in(&checked_input, None))
        .or_else(|| missing_in(&checked_input, Needed::AtRunTime, audience))
        .or_else(|| source_error_in(&printed));
    match recognised {
        Some(finding) => Cause::named(finding),
        None => unrecognised(result, &printed, exit_code),
    }
}

/// The cause, where the result says it all or there is no output.
fn without_reading_output(result: TestResult, output: &str) -> Option<Problem> {
    if result == TestResult::UnexpectedPass {
        let finding = Problem::error(Kind::Check, "XFAIL", "the test is marked XFAIL, and passed");
        Some(finding.with_fix("remove the XFAIL, or narrow it to the targets that still fail"))
    } else if result == TestResult::Timeout {
        let message = "the test reached its time limit";
        Some(Problem::error(Kind::Timeout, "timeout", message))
    } else if output.trim().is_empty() {
        let message = "the log does not have the test's output";
        Some(Problem::error(Kind::Check, "no output", message).with_fix("run lit with -v"))
    } else {
        None
    }
}

/// The best that can be said of output in which no rule finds anything.
fn unrecognised(result: TestResult, printed: &str, exit_code: Option<i32>) -> Cause {
    let boilerplate = pattern!(
        r"^(--|Exit Code: .*|Command Output.*|# error: command failed.*|FileCheck (error|command line):.*)?$"
    );
    let lines: Vec<&str> = printed
        .lines()
        .filter(|line| !boilerplate.is_match(line))
        .collect();
    let errors = first_errors(&lines.join("\n"));

    let mut cause = if result == TestResult::Unresolved {
        // The last line of a Python traceback is the only one that is not indented.
        not_run(lines.into_iter().rfind(|line| !line.starts_with(' ')))
    } else if let Some(line) = pattern!(r"no check strings found with prefix.*").find(printed) {
        Cause::named(unnamed(Kind::Check, line.as_str()))
    } else if let Some(error) = errors.first() {
        Cause::named(unnamed(Kind::Diagnostic, error))
    } else if printed.contains("is empty") {
        Cause {
            subject: Subject::EmptyFileCheckInput,
            finding: unnamed(Kind::Check, "the command before FileCheck printed nothing"),
        }
    } else {
        silent_failure(exit_code)
    };
    cause.finding.output = errors;
    cause
}

fn not_run(reason: Option<&str>) -> Cause {
    let message = format!("{NOT_RUN}{}", reason.unwrap_or("it gives no reason"));
    // Reasons are told apart only as far as the finding's name shows them.
    let start = reason.map(|reason| shorten(reason, LONGEST_NAME - NOT_RUN.len()));
    Cause {
        subject: Subject::TestNotRun(start),
        finding: unnamed(Kind::Configuration, &message),
    }
}

fn silent_failure(exit_code: Option<i32>) -> Cause {
    let mut message = String::from("a command failed without a message");
    if let Some(code) = exit_code {
        message += &format!(", with exit status {code}");
    }
    Cause {
        subject: Subject::SilentFailure { exit_code },
        finding: unnamed(Kind::Check, &message),
    }
}

/// A finding that has no better name than the start of its message.
fn unnamed(kind: Kind, message: &str) -> Problem {
    Problem::error(
        kind,
        shorten(message, LONGEST_NAME),
        shorten(message, LONGEST_MESSAGE),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_no_rule_knows_still_has_a_subject() {
        for (result, output, expected) in [
            (
                TestResult::Fail,
                "Exit Code: 3\n+ false\n",
                Subject::SilentFailure { exit_code: Some(3) },
            ),
            (
                TestResult::Fail,
                "FileCheck error: '<stdin>' is empty.\n",
                Subject::EmptyFileCheckInput,
            ),
            (
                TestResult::Fail,
                "early\nRUN: at line 2\nlate\n",
                Subject::Named("late".into()),
            ),
            (
                TestResult::Unresolved,
                "Test has no 'RUN:' line\n  more\n",
                Subject::TestNotRun(Some("Test has no 'RUN:' line".into())),
            ),
        ] {
            assert_eq!(
                cause(result, output, Audience::Anyone).subject,
                expected,
                "{output}"
            );
        }
    }
}
