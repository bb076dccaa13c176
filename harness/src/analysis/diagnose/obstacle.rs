//! Recognises obstacles, which keep a case from being tested: failures of the emulator, the loader,
//! the shell or a dependency.
//!
//! They are not the compiler's, and a test that expects a failure, by `not` or XFAIL, would
//! otherwise pass on them. They are found in the standard error of the case's shell script and of
//! its steps, the starts of a tool under test. There, the script's temporary folder has been
//! replaced by `<scratch>`.

use anyhow::Result;

use super::catalog::Audience;
use super::{failure, log, source_error};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Blobs, Exit, Observation, Obstacle, Step};

/// What ended a script is within this many lines of the end of its errors. Before them may be the
/// complaints of commands that it survived.
const FINAL_LINES: usize = 12;
// The exit statuses of a shell, and of the loader, for a program that could not be started.
const NOT_EXECUTABLE: Exit = Exit::Code(126);
const NOT_FOUND: Exit = Exit::Code(127);

/// What is known of a case apart from what it did.
#[derive(Clone, Copy)]
pub struct Circumstances {
    pub expects_failure: bool,
    pub is_emulated: bool,
}

/// What kept a tool or the script from running at all.
pub fn find(
    observed: &Observation,
    circumstances: Circumstances,
    blobs: &dyn Blobs,
) -> Result<Option<Obstacle>> {
    for step in observed.steps.iter().filter(|step| has_failed(step)) {
        let errors = blobs.text(step.stderr)?;
        if let Some(obstacle) = in_step(step, &errors, circumstances) {
            return Ok(Some(obstacle));
        }
    }
    let errors = blobs.text(observed.stderr)?;
    Ok(syntax_error(observed, &errors)
        .or_else(|| foreign_program(&errors))
        .or_else(|| command_not_started(observed, &errors, circumstances)))
}

fn has_failed(step: &Step) -> bool {
    step.exit != Some(Exit::SUCCESS)
}

/// A failure of QEMU, or of the dynamic loader.
fn in_step(step: &Step, errors: &str, circumstances: Circumstances) -> Option<Obstacle> {
    let tool = &step.tool;
    let from_qemu = pattern!(
        r"(?m)^(qemu-[\w-]+: .*|qemu: (fatal|unhandled).*|.*QEMU internal SIG.*|ERROR:\.\./.*\.c:\d+:.*)$"
    );
    if let Some(line) = from_qemu.find(errors) {
        let message = format!("QEMU failed while running `{tool}`: {}", line.as_str());
        return Some(Obstacle::new(Kind::Emulator, message));
    }
    if circumstances.is_emulated && errors.contains("Exec format error") {
        return Some(cannot_exec(tool));
    }
    let from_loader =
        pattern!(r"(?m): (error while loading shared libraries|symbol lookup error): .*$");
    if step.exit == Some(NOT_FOUND)
        && let Some(reason) = from_loader.find(errors)
    {
        let message = format!("`{tool}` could not be loaded{}", reason.as_str());
        let missing = log::missing_in(errors, log::Needed::AtRunTime, Audience::Anyone);
        return Some(dependency_obstacle(missing, message));
    }
    None
}

fn syntax_error(observed: &Observation, errors: &str) -> Option<Obstacle> {
    let from_shell =
        pattern!(r"(?m)^<scratch>/script: (?:eval: )?line \d+: ((syntax error|unexpected EOF).*)$");
    let reason = &from_shell.captures(errors)?[1];
    let message = format!("the shell cannot parse `{}`: {reason}", observed.command);
    Some(Obstacle::new(Kind::Configuration, message))
}

/// The script started a program for another architecture without the emulator.
fn foreign_program(errors: &str) -> Option<Obstacle> {
    let from_shell_or_wrapper = pattern!(
        r"(?m)^(?:<scratch>/script: line \d+: |(?:\S*/)?(?:ba)?sh: (?:line )?\d+: |error: |env: |timeout: )(.*Exec format error)$"
    );
    let reason = &from_shell_or_wrapper.captures(errors)?[1];
    let message = format!(
        "a program for another architecture was started directly; list it under `tools:` and call it by name: {reason}"
    );
    Some(Obstacle::new(Kind::Configuration, message))
}

/// The shell, or a wrapper such as `not` or `env`, could not find or execute a command.
fn command_not_started(
    observed: &Observation,
    errors: &str,
    circumstances: Circumstances,
) -> Option<Obstacle> {
    let from_wrapper = pattern!(
        r"(?m)^(error: unable to find `.*' in PATH|(env|timeout|xargs): .*: No such file or directory)"
    );
    let from_shell = pattern!(
        r"(?m)^<scratch>/script: line \d+: .*: (No such file or directory|Permission denied|cannot execute.*)$"
    );
    let message = |reason: &str| format!("a command could not be started: {reason}");

    let mut complaint = from_wrapper.find(errors);
    // The shell says the same of a missing input file. That is an ordinary failure, so its words
    // count only where the case would otherwise pass.
    let could_pass = circumstances.expects_failure || observed.exit == Some(Exit::SUCCESS);
    if complaint.is_none() && could_pass {
        complaint = from_shell.find(errors);
    }
    if let Some(complaint) = complaint {
        let missing = log::missing_in(complaint.as_str(), log::Needed::AtAnyTime, Audience::Anyone);
        return Some(dependency_obstacle(missing, message(complaint.as_str())));
    }

    let means_not_started = |exit| matches!(exit, Some(NOT_EXECUTABLE | NOT_FOUND));
    let status_came_from_a_tool = observed
        .steps
        .iter()
        .any(|step| means_not_started(step.exit));
    if circumstances.expects_failure && means_not_started(observed.exit) && !status_came_from_a_tool
    {
        let reason = errors.lines().last().unwrap_or(&observed.command);
        return Some(Obstacle::new(Kind::Dependency, message(reason)));
    }
    None
}

fn dependency_obstacle(missing: Option<Problem>, message: String) -> Obstacle {
    Obstacle {
        name: missing.map(|missing| missing.name),
        ..Obstacle::new(Kind::Dependency, message)
    }
}

/// The observer sees to it that a target's program can start another, so this needs a host that
/// allows no observing.
fn cannot_exec(tool: &str) -> Obstacle {
    let message = format!(
        "`{tool}` tried to start a program, and under QEMU user mode one target program cannot start another \
         unless samebits can observe it: list that program under `tools:` and let the driver find it on PATH"
    );
    Obstacle::new(Kind::Emulator, message)
}

/// What a script that failed says was missing: a Python module, a shared library, a header for a
/// host compiler.
pub fn missing_dependency(
    observed: &Observation,
    audience: Audience,
    blobs: &dyn Blobs,
) -> Result<Option<Obstacle>> {
    if observed.exit == Some(Exit::SUCCESS) {
        return Ok(None);
    }
    let culprit = failure::culprit(observed);
    let errors = match culprit {
        None => errors_outside_steps(observed, blobs)?,
        Some(step) if step.line == observed.line && has_failed(step) && !step.crashed() => {
            blobs.text(step.stderr)?
        }
        Some(_) => return Ok(None),
    };
    let missing = if source_error::failed_check(&errors).is_some() {
        // After `2>&1 | FileCheck`, a command's complaint is only in the input that FileCheck
        // quotes. But a line that a tool under test printed as its output is no complaint.
        log::missing_in_checked_input(&errors, audience)
            .filter(|missing| !was_printed_by_a_tool(&missing.output, observed, blobs))
    } else {
        let needed = match culprit {
            Some(_) => log::Needed::AtRunTime,
            None => log::Needed::AtAnyTime,
        };
        log::missing_in(&final_lines(&errors), needed, audience)
    };
    Ok(missing.map(to_obstacle))
}

/// The script's errors without those of its steps, one of which may have been meant to fail.
fn errors_outside_steps(observed: &Observation, blobs: &dyn Blobs) -> Result<String> {
    let mut errors = blobs.text(observed.stderr)?;
    for step in &observed.steps {
        if !step.stderr.is_of_nothing() {
            errors = errors.replacen(&blobs.text(step.stderr)?, "", 1);
        }
    }
    Ok(errors)
}

fn final_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    lines[lines.len().saturating_sub(FINAL_LINES)..].join("\n")
}

fn was_printed_by_a_tool(lines: &[String], observed: &Observation, blobs: &dyn Blobs) -> bool {
    let mut outputs = observed
        .steps
        .iter()
        .filter_map(|step| blobs.text(step.stdout).ok());
    outputs.any(|output| lines.iter().any(|line| output.contains(line)))
}

fn to_obstacle(missing: Problem) -> Obstacle {
    let message = match missing.output.first() {
        Some(line) => format!("{}: {line}", missing.message),
        None => missing.message,
    };
    Obstacle {
        kind: missing.kind,
        message,
        name: Some(missing.name),
        sought: missing.sought,
        fix: missing.fix,
    }
}
