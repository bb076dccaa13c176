//! Names the first thing that failed in a case, which is seldom the last thing that complained.

use anyhow::Result;

use super::{all_or_first_errors, crash, first_errors, source_error};
use crate::base::text::shorten;
use crate::model::finding::{Finding, Status};
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::record::{Blobs, CaseRecord, Exit, Expects, Observation, Step, TestResult};

/// The finding for an outcome that failed, without its targets.
pub fn explain(
    case: &CaseRecord,
    result: TestResult,
    observed: &Observation,
    blobs: &dyn Blobs,
) -> Result<Finding> {
    let mut finding = match (result, culprit(observed).or(unexpected_crash(observed))) {
        (TestResult::Timeout, _) => timeout(case, observed),
        (TestResult::Xpass, _) => Finding {
            fix: Some("remove the XFAIL, or narrow it to the targets that still fail".into()),
            ..new(Kind::Check, "the test is marked XFAIL, and passed".into())
        },
        (_, Some(step)) => Finding {
            step: Some(step.command()),
            ..failed_step(step, &blobs.text(step.stderr)?)
        },
        (_, None) => failed_host_command(case, observed, &blobs.text(observed.stderr)?),
    };
    if finding.location.is_none() && !case.is_pipeline && result != TestResult::Xpass {
        finding.location = Some(Location {
            file: case.file.clone(),
            line: observed.line,
        });
    }
    Ok(finding)
}

/// The first step that crashed where the script did not ask for it. Being killed is no crash.
pub fn unexpected_crash(observed: &Observation) -> Option<&Step> {
    use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    let is_fault = |step: &Step| {
        matches!(
            step.exit,
            Some(Exit::Signal(
                SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGSYS | SIGTRAP
            ))
        )
    };
    observed
        .steps
        .iter()
        .find(|step| step.expects != Expects::Crash && is_fault(step))
}

/// A crash in a case that did not fail: the script swallowed it, or XFAIL excuses it.
pub fn hidden_crash(
    result: TestResult,
    observed: &Observation,
    blobs: &dyn Blobs,
) -> Result<Option<Finding>> {
    let Some(step) = unexpected_crash(observed) else {
        return Ok(None);
    };
    let finding = Finding {
        step: Some(step.command()),
        ..crash::explain(step, &blobs.text(step.stderr)?)
    };
    Ok(Some(match result {
        TestResult::Xfail => Finding {
            status: Status::Known,
            reason: Some("the test is marked XFAIL".into()),
            ..finding
        },
        _ => Finding {
            fix: Some("if it is meant to crash, write `not --crash` before it".into()),
            ..finding
        },
    }))
}

/// The first diagnostic of a tool that turned its input down in an orderly way. Some crashes are no signal.
/// What a later step makes of the output of `pass` is no such thing.
pub fn rejection(observed: &Observation, pass: &str, blobs: &dyn Blobs) -> Result<Option<String>> {
    let is_orderly = |step: &&Step| {
        matches!(step.exit, Some(Exit::Code(1..126))) && !observed.steps.iter().any(Step::crashed)
    };
    let Some(step) = culprit(observed).filter(is_orderly) else {
        return Ok(None);
    };
    let mut earlier = observed
        .steps
        .iter()
        .take_while(|other| !std::ptr::eq(*other, step));
    let follows_pass = !pass.is_empty()
        && earlier.any(|other| {
            other
                .args
                .iter()
                .any(|arg| arg.contains(pass) && arg.starts_with('-') || arg == pass)
        });
    let errors = blobs.text(step.stderr)?;
    let crash = pattern!(
        r"LLVM ERROR:|Sanitizer:|: runtime error: |panicked at|^Traceback |Stack dump|(?i)internal (compiler )?error"
    );
    if follows_pass || errors.lines().any(|line| crash.is_match(line)) {
        return Ok(None);
    }
    let placed = source_error::diagnostic(&errors).and_then(|found| {
        let Location { file, line } = found.location?;
        Some(format!("{file}:{line}: {}", found.message))
    });
    Ok(placed.or_else(|| {
        first_errors(&errors)
            .into_iter()
            .find(|line| !line.trim().is_empty())
    }))
}

fn new(kind: Kind, message: String) -> Finding {
    Finding::new(kind, Vec::new(), message)
}

/// The first step of the last line that did not end as the script wanted.
pub fn culprit(observed: &Observation) -> Option<&Step> {
    let went_wrong = |step: &&Step| match (step.expects, step.exit) {
        (_, None) => false,
        (Expects::Success, exit) => exit != Some(Exit::SUCCESS),
        (Expects::Failure, exit) => exit == Some(Exit::SUCCESS) || step.crashed(),
        (Expects::Crash, _) => !step.crashed(),
    };
    observed
        .steps
        .iter()
        .filter(|step| step.line == observed.line && observed.exit != Some(Exit::SUCCESS))
        .find(went_wrong)
}

fn timeout(case: &CaseRecord, observed: &Observation) -> Finding {
    let running = observed.steps.iter().find(|step| step.exit.is_none());
    let who = running.map_or("the script".to_owned(), |step| format!("`{}`", step.tool));
    Finding {
        step: running.map(Step::command),
        fix: Some("if it is only slow, raise `timeout:`".into()),
        ..new(
            Kind::Timeout,
            format!("{who} was still running after {} s", case.timeout_seconds),
        )
    }
}

pub fn failed_step(step: &Step, errors: &str) -> Finding {
    let (tool, exit) = (&step.tool, step.exit.unwrap_or(Exit::SUCCESS));
    if step.crashed() || crash::panic_in(step.exit, errors).is_some() {
        return crash::explain(step, errors);
    }
    if step.expects != Expects::Success {
        let wanted = if step.expects == Expects::Crash {
            "crash"
        } else {
            "fail"
        };
        return new(
            Kind::Check,
            format!("`{tool}` should {wanted}, and ended with {exit}"),
        );
    }
    source_error::diagnostic(errors)
        .or_else(|| source_error::failed_check(errors))
        .unwrap_or_else(|| Finding {
            output: all_or_first_errors(errors),
            ..new(Kind::Diagnostic, format!("`{tool}` failed with {exit}"))
        })
}

fn failed_host_command(case: &CaseRecord, observed: &Observation, errors: &str) -> Finding {
    if let Some(check) = source_error::failed_check(errors) {
        return check;
    }
    let exit = observed.exit.unwrap_or(Exit::SUCCESS);
    let kind = if case.is_pipeline {
        Kind::Diagnostic
    } else {
        Kind::Check
    };
    Finding {
        output: first_errors(errors),
        ..new(
            kind,
            format!("`{}` failed with {exit}", shorten(&observed.command, 200)),
        )
    }
}
