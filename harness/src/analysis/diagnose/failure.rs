//! Names the first thing that failed in a case, which is seldom the last thing that complained.
//!
//! A case runs a script. A step is one run of a tool under test in it; the script's other commands
//! are host commands. The script is a test's RUN lines or, for a pipeline, a command from the
//! configuration that is run on one input file.

use std::time::Duration;

use anyhow::Result;
use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

use super::{all_or_first_errors, crash, first_errors, source_error};
use crate::base::text::shorten;
use crate::model::failure::{Failure, FailureMode, FailureSignature};
use crate::model::location::Location;
use crate::model::record::{Blobs, CaseRecord, Exit, Expects, Observation, Step, TestResult};

const LONGEST_COMMAND: usize = 200;

/// How the case failed on one target, and in which step, if it was in one. `blobs` gives the
/// recorded outputs by their hashes.
pub fn explain<'a>(
    case: &CaseRecord,
    result: TestResult,
    observed: &'a Observation,
    blobs: &dyn Blobs,
) -> Result<(Failure, Option<&'a Step>)> {
    if result == TestResult::Xpass {
        return Ok((Failure::new(FailureMode::UnexpectedPass), None));
    }
    let (mut failure, step) = if result == TestResult::Timeout {
        let running = observed.steps.iter().find(|step| step.exit.is_none());
        (timeout(case, running), running)
    } else if let Some(step) = culprit(observed).or_else(|| crash_on_last_line(observed)) {
        (failed_step(step, &blobs.text(step.stderr)?), Some(step))
    } else {
        (
            failed_host_command(case, observed, &blobs.text(observed.stderr)?),
            None,
        )
    };
    let command_line = Location {
        file: case.file.clone(),
        line: observed.line,
    };
    // That is FileCheck's name for the file of an `--implicit-check-not`.
    let is_in_argument = |location: &mut Location| location.file == "command line";
    if failure.location.take_if(is_in_argument).is_some() {
        failure.signature = Some(FailureSignature::CheckDirective(command_line.clone()));
    }
    if failure.location.is_none() && !case.is_pipeline {
        failure.location = Some(command_line);
    }
    Ok((failure, step))
}

/// The first step that crashed where the script did not ask for it.
pub fn unexpected_crash(observed: &Observation) -> Option<&Step> {
    observed.steps.iter().find(|step| is_unexpected_crash(step))
}

/// The script did not stop at a crash on an earlier line, so that one is not why it failed.
fn crash_on_last_line(observed: &Observation) -> Option<&Step> {
    let mut steps = observed.steps.iter();
    steps.find(|step| step.line == observed.line && is_unexpected_crash(step))
}

/// Being killed is no crash.
pub fn is_unexpected_crash(step: &Step) -> bool {
    let has_faulted = matches!(
        step.exit,
        Some(Exit::Signal(
            SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGSYS | SIGTRAP
        ))
    );
    has_faulted && step.expects != Expects::Crash
}

/// The first step of the script's last line that did not end as the script wanted.
pub fn culprit(observed: &Observation) -> Option<&Step> {
    if observed.exit == Some(Exit::SUCCESS) {
        return None;
    }
    observed
        .steps
        .iter()
        .find(|step| step.line == observed.line && ended_wrongly(step))
}

fn ended_wrongly(step: &Step) -> bool {
    let Some(exit) = step.exit else { return false };
    match step.expects {
        Expects::Success => exit != Exit::SUCCESS,
        Expects::Failure => exit == Exit::SUCCESS || step.crashed(),
        Expects::Crash => !step.crashed(),
    }
}

/// The diagnostic with which a tool turned its input down in an orderly way, if that is what
/// happened. An input that every target turns down alike does not suit the pass, and shows no bug.
///
/// `pass` names the one of the tool's registered passes that the case tries, or is empty if it
/// names none. If a step after that pass fails, it is the pass's output that was turned down, which
/// is a failure.
pub fn rejection(observed: &Observation, pass: &str, blobs: &dyn Blobs) -> Result<Option<String>> {
    let Some(step) = culprit(observed) else {
        return Ok(None);
    };
    // From 126 on, a status means that a program could not be started or was killed.
    let is_orderly =
        matches!(step.exit, Some(Exit::Code(1..126))) && !observed.steps.iter().any(Step::crashed);
    if !is_orderly {
        return Ok(None);
    }
    let mut earlier_steps = observed
        .steps
        .iter()
        .take_while(|other| !std::ptr::eq(*other, step));
    let stderr = blobs.text(step.stderr)?;
    if earlier_steps.any(|earlier| runs_pass(earlier, pass)) || reports_a_crash(&stderr) {
        return Ok(None);
    }
    if let Some(Failure {
        mode: FailureMode::Diagnostic(diagnostic),
        location: Some(location),
        ..
    }) = source_error::diagnostic(&stderr)
    {
        return Ok(Some(format!("{location}: {}", diagnostic.text)));
    }
    Ok(first_errors(&stderr)
        .into_iter()
        .find(|line| !line.trim().is_empty()))
}

fn runs_pass(step: &Step, pass: &str) -> bool {
    let names_pass = |arg: &String| arg == pass || (arg.starts_with('-') && arg.contains(pass));
    !pass.is_empty() && step.args.iter().any(names_pass)
}

/// Whether `stderr` has the words of a crash. Some crashes end in an ordinary exit status.
fn reports_a_crash(stderr: &str) -> bool {
    let crash = pattern!(
        r"LLVM ERROR:|Sanitizer:|: runtime error: |panicked at|^Traceback |Stack dump|(?i)internal (compiler )?error"
    );
    stderr.lines().any(|line| crash.is_match(line))
}

fn timeout(case: &CaseRecord, running: Option<&Step>) -> Failure {
    Failure::new(FailureMode::Timeout {
        tool: running.map(|step| step.tool.clone()),
        limit: Duration::try_from_secs_f64(case.timeout_seconds).unwrap_or_default(),
    })
}

pub fn failed_step(step: &Step, stderr: &str) -> Failure {
    if step.crashed() || crash::panic_in(step.exit, stderr).is_some() {
        return crash::of_step(step, stderr);
    }
    let tool = step.tool.clone();
    let exit = step.exit.unwrap_or(Exit::SUCCESS);
    if step.expects != Expects::Success {
        return Failure::new(FailureMode::ToolDidNotFail {
            tool,
            expected: step.expects,
            exit,
        });
    }
    if let Some(failure) =
        source_error::diagnostic(stderr).or_else(|| source_error::failed_check(stderr))
    {
        return failure;
    }
    Failure {
        output: all_or_first_errors(stderr),
        ..Failure::new(FailureMode::ToolFailed { tool, exit })
    }
}

fn failed_host_command(case: &CaseRecord, observed: &Observation, stderr: &str) -> Failure {
    let invalid_check = if case.is_pipeline {
        source_error::invalid_check_as_diagnostic
    } else {
        source_error::invalid_check
    };
    if let Some(check) = source_error::failed_check(stderr).or_else(|| invalid_check(stderr)) {
        return check;
    }
    let command = shorten(&observed.command, LONGEST_COMMAND);
    let exit = observed.exit.unwrap_or(Exit::SUCCESS);
    let mode = if case.is_pipeline {
        FailureMode::PipelineCommandFailed { command, exit }
    } else {
        FailureMode::TestCommandFailed { command, exit }
    };
    Failure {
        output: first_errors(stderr),
        ..Failure::new(mode)
    }
}
