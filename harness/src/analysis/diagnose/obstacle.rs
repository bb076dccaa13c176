//! Recognises failures that are not the compiler's, and that `not` or XFAIL would turn into passes.

use anyhow::Result;

use super::catalog::Audience;
use super::{failure, log, source_error};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Blobs, Exit, Observation, Obstacle, Step};

const LAST_WORDS: usize = 12;

/// The programs that a guest could not start, from QEMU's log of its system calls.
pub fn refused_execs(log: &str) -> Vec<String> {
    // Processes share the log, so another's line can come between a call and its result.
    let calls = pattern!(r#"execve(?:at)?\([^"]*"([^"]*)"| = -1 errno=8 "#).captures_iter(log);
    let (mut last, mut refused) = (None, Vec::new());
    for call in calls {
        match call.get(1) {
            Some(path) => last = Some(path.as_str().to_owned()),
            None => refused.extend(last.take()),
        }
    }
    refused
}

pub fn cannot_exec(tool: &str, program: &str) -> Obstacle {
    let message = format!(
        "`{tool}` tried to start {program}, and under QEMU user mode one target program cannot start another. \
         This is the emulator's limit, not the compiler's fault: list that program under `tools:` and let the driver find it on PATH"
    );
    Obstacle::new(Kind::Emulator, message)
}

/// What a script that failed says was missing: a Python module, a shared library, a header for a host compiler.
pub fn missing_dependency(
    observed: &Observation,
    audience: Audience,
    blobs: &dyn Blobs,
) -> Result<Option<Obstacle>> {
    let culprit = failure::culprit(observed);
    let has_failed = |step: &Step| step.line == observed.line && step.exit != Some(Exit::SUCCESS);
    if observed.exit == Some(Exit::SUCCESS)
        || culprit.is_some_and(|step| step.crashed() || !has_failed(step))
    {
        return Ok(None);
    }
    // The script's errors hold those of its steps too, even of one that was meant to fail.
    let mut errors = blobs.text(culprit.map_or(observed.stderr, |step| step.stderr))?;
    for step in observed
        .steps
        .iter()
        .filter(|step| culprit.is_none() && !step.stderr.is_of_nothing())
    {
        let own = blobs.text(step.stderr)?;
        if let Some(start) = errors.find(&own) {
            errors.drain(start..start + own.len());
        }
    }
    let found = if source_error::failed_check(&errors).is_some() {
        // The commands before FileCheck ran to their end, unless their last words went into it.

        log::missing_in_checked_input(&errors, audience)
            .filter(|found| !printed_by_a_tool(found, observed, blobs))
    } else {
        // What ended the script is at the end; before it may be the complaints of earlier lines.
        let lines: Vec<&str> = errors.lines().collect();
        log::missing_in(
            &lines[lines.len().saturating_sub(LAST_WORDS)..].join("\n"),
            culprit.is_some(),
            audience,
        )
    };
    Ok(found.map(|found| {
        let said = found
            .output
            .first()
            .map_or(String::new(), |line| format!(": {line}"));
        Obstacle {
            kind: found.kind,
            message: found.message + &said,
            name: Some(found.name),
            sought: found.sought,
            fix: found.fix,
        }
    }))
}

fn printed_by_a_tool(found: &Problem, observed: &Observation, blobs: &dyn Blobs) -> bool {
    observed.steps.iter().any(|step| {
        blobs
            .text(step.stdout)
            .is_ok_and(|text| found.output.iter().any(|line| text.contains(line)))
    })
}

pub fn find(
    observed: &Observation,
    expects_failure: bool,
    is_emulated: bool,
    blobs: &dyn Blobs,
) -> Result<Option<Obstacle>> {
    let found = |kind, message| Ok(Some(Obstacle::new(kind, message)));
    for step in observed
        .steps
        .iter()
        .filter(|step| step.exit != Some(Exit::SUCCESS))
    {
        let (tool, errors) = (&step.tool, blobs.text(step.stderr)?);
        let emulator = pattern!(
            r"(?m)^(qemu-[\w-]+: .*|qemu: (fatal|unhandled).*|.*QEMU internal SIG.*|ERROR:\.\./.*\.c:\d+:.*)$"
        );
        if let Some(line) = emulator.find(&errors) {
            return found(
                Kind::Emulator,
                format!("QEMU failed while running `{tool}`: {}", line.as_str()),
            );
        }
        if is_emulated && errors.contains("Exec format error") {
            return Ok(Some(cannot_exec(tool, "a program")));
        }
        let loader =
            pattern!(r"(?m): (error while loading shared libraries|symbol lookup error): .*$");
        if let Some(line) = loader
            .find(&errors)
            .filter(|_| step.exit == Some(Exit::Code(127)))
        {
            let name = log::missing_in(&errors, true, Audience::Anyone).map(|missing| missing.name);
            let message = format!("`{tool}` could not be loaded{}", line.as_str());
            return Ok(Some(Obstacle {
                name,
                ..Obstacle::new(Kind::Dependency, message)
            }));
        }
    }

    let errors = blobs.text(observed.stderr)?;
    if let Some(line) =
        pattern!(r"(?m)^<scratch>/script: (?:eval: )?line \d+: ((syntax error|unexpected EOF).*)$")
            .captures(&errors)
    {
        return found(
            Kind::Configuration,
            format!(
                "the shell cannot parse `{}`: {}",
                observed.command, &line[1]
            ),
        );
    }
    if let Some(line) = pattern!(r"(?m)^(?:<scratch>/script: line \d+: |(?:\S*/)?(?:ba)?sh: (?:line )?\d+: |error: |env: |timeout: )(.*Exec format error)$")
        .captures(&errors)
    {
        let message = format!(
            "a program for another architecture was started directly; list it under `tools:` and call it by name: {}",
            &line[1]
        );
        return found(Kind::Configuration, message);
    }
    // The shell's words are those of a missing input too, which is an ordinary failure if it fails.
    let by_wrapper = pattern!(
        r"(?m)^(error: unable to find `.*' in PATH|(env|timeout|xargs): .*: No such file or directory)"
    );
    let by_shell = pattern!(
        r"(?m)^<scratch>/script: line \d+: .*: (No such file or directory|Permission denied|cannot execute.*)$"
    );
    let is_excused = expects_failure || observed.exit == Some(Exit::SUCCESS);
    if let Some(line) = by_wrapper
        .find(&errors)
        .or_else(|| by_shell.find(&errors).filter(|_| is_excused))
    {
        let name =
            log::missing_in(line.as_str(), false, Audience::Anyone).map(|missing| missing.name);
        let message = format!("a command could not be started: {}", line.as_str());
        return Ok(Some(Obstacle {
            name,
            ..Obstacle::new(Kind::Dependency, message)
        }));
    }
    let unstartable = |exit| matches!(exit, Some(Exit::Code(126 | 127)));
    if expects_failure
        && unstartable(observed.exit)
        && !observed.steps.iter().any(|step| unstartable(step.exit))
    {
        let reason = errors.lines().last().unwrap_or(&observed.command);
        return found(
            Kind::Dependency,
            format!("a command could not be started: {reason}"),
        );
    }
    Ok(None)
}
