//! Recognises failures that are not the compiler's, and that `not` or XFAIL would turn into passes.

use anyhow::Result;

use crate::finding::Kind;
use crate::record::{Blobs, Exit, Observation, Obstacle};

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
    Obstacle { kind: Kind::Emulator, message }
}

pub fn find(
    observed: &Observation,
    expects_failure: bool,
    is_emulated: bool,
    blobs: &dyn Blobs,
) -> Result<Option<Obstacle>> {
    let found = |kind, message| Ok(Some(Obstacle { kind, message }));
    for step in observed.steps.iter().filter(|step| step.exit != Some(Exit::SUCCESS)) {
        let (tool, errors) = (&step.tool, blobs.text(step.stderr)?);
        let emulator = pattern!(
            r"(?m)^(qemu-[\w-]+: .*|qemu: (fatal|unhandled).*|.*QEMU internal SIG.*|ERROR:\.\./.*\.c:\d+:.*)$"
        );
        if let Some(line) = emulator.find(&errors) {
            return found(Kind::Emulator, format!("QEMU failed while running `{tool}`: {}", line.as_str()));
        }
        if is_emulated && errors.contains("Exec format error") {
            return Ok(Some(cannot_exec(tool, "a program")));
        }
        let loader = pattern!(r"(?m): (error while loading shared libraries|symbol lookup error): .*$");
        if let Some(line) = loader.find(&errors).filter(|_| step.exit == Some(Exit::Code(127))) {
            return found(Kind::Dependency, format!("`{tool}` could not be loaded{}", line.as_str()));
        }
    }

    let errors = blobs.text(observed.stderr)?;
    if let Some(line) =
        pattern!(r"(?m)^<scratch>/script: (?:eval: )?line \d+: ((syntax error|unexpected EOF).*)$").captures(&errors)
    {
        return found(Kind::Configuration, format!("the shell cannot parse `{}`: {}", observed.command, &line[1]));
    }
    if let Some(line) = pattern!(r"(?m)^(?:<scratch>/script: line \d+: |error: |env: |timeout: )(.*Exec format error)$")
        .captures(&errors)
    {
        let message = format!(
            "a program for another architecture was started directly; list it under `tools:` and call it by name: {}",
            &line[1]
        );
        return found(Kind::Configuration, message);
    }
    // The shell's words are those of a missing input too, which is an ordinary failure if it fails.
    let by_wrapper =
        pattern!(r"(?m)^(error: unable to find `.*' in PATH|(env|timeout|xargs): .*: No such file or directory)");
    let by_shell = pattern!(
        r"(?m)^<scratch>/script: line \d+: .*: (No such file or directory|Permission denied|cannot execute.*)$"
    );
    let is_excused = expects_failure || observed.exit == Some(Exit::SUCCESS);
    if let Some(line) = by_wrapper.find(&errors).or_else(|| by_shell.find(&errors).filter(|_| is_excused)) {
        return found(Kind::Dependency, format!("a command could not be started: {}", line.as_str()));
    }
    let unstartable = |exit| matches!(exit, Some(Exit::Code(126 | 127)));
    if expects_failure && unstartable(observed.exit) && !observed.steps.iter().any(|step| unstartable(step.exit)) {
        let reason = errors.lines().last().unwrap_or(&observed.command);
        return found(Kind::Dependency, format!("a command could not be started: {reason}"));
    }
    Ok(None)
}
