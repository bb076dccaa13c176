//! Finds an obstacle: something that kept a case from being tested, such as a launch failure, a
//! missing command or a full disk.
//!
//! The script's exit status then means nothing, so `not` and XFAIL must not make a pass of it.

use std::fs;

use anyhow::Result;
use nix::libc::{SIGKILL, SIGTERM, SIGXFSZ};
use regex::bytes::Regex;

use super::{Collector, faults, unfit_code};
use crate::analysis::diagnose::obstacle;
use crate::base::limits::{self, LARGEST_FILE};
use crate::base::system::files::{is_disk_full, read};
use crate::engine::cases::Script;
use crate::engine::execute::layout::MISSING_COMMANDS;
use crate::engine::execute::step_files::{RecordedStep, read_trampoline_error};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Exit, Expects, Observation, Obstacle, Step};

/// With fewer bytes than this free, a write may have failed unnoticed.
const LEAST_FREE_SPACE: u64 = 64 << 10;
const KILLED: &str = "was killed, as happens when memory runs out";

/// The first obstacle that applies. Causes are tried before their effects.
pub fn find(
    collector: &Collector<'_>,
    recorded: &[RecordedStep],
    observed: &Observation,
) -> Result<Option<Obstacle>> {
    let found = full_disk(collector, recorded, observed)?
        .or_else(|| read_trampoline_error(&collector.folder.path).map(harness_obstacle))
        .or_else(|| missing_command(collector))
        .or_else(|| step_error(recorded))
        .or_else(|| faults::first(collector, recorded))
        .or_else(|| unfit_code::find(collector, recorded));
    // After a timeout, samebits itself has killed the steps.
    if found.is_some() || observed.exit.is_none() {
        return Ok(found);
    }
    if let Some(found) = unfinished_step(observed).or_else(|| killed(collector.script, observed)) {
        return Ok(Some(found));
    }
    if let Some(found) = diagnose_errors(collector, observed)? {
        return Ok(Some(found));
    }
    Ok(faults::ran_only_on_host(collector, recorded).or_else(|| no_tool_ran(collector, observed)))
}

/// For a script that ended before its first line.
pub fn shell_failed(collector: &Collector<'_>, observed: &Observation) -> Result<Obstacle> {
    let errors = collector.store.text(observed.stderr)?;
    let message = format!(
        "the shell did not reach the first command: {}",
        errors.trim()
    );
    Ok(harness_obstacle(message))
}

fn harness_obstacle(message: String) -> Obstacle {
    Obstacle::new(Kind::Harness, message)
}

fn full_disk(
    collector: &Collector<'_>,
    recorded: &[RecordedStep],
    observed: &Observation,
) -> Result<Option<Obstacle>> {
    let mut was_reported = recorded
        .iter()
        .filter_map(|step| step.note.error.as_ref())
        .any(|error| error.is_disk_full);
    for step in &observed.steps {
        if step.exit != Some(Exit::SUCCESS) {
            was_reported |= mentions_full_disk(&collector.store.get(step.stderr)?);
        }
    }
    was_reported |= mentions_full_disk(&collector.store.get(observed.stderr)?);

    let is_full = is_disk_full(&collector.folder.path, LEAST_FREE_SPACE)
        || (was_reported && !is_about_full_disks(collector));
    if !is_full {
        return Ok(None);
    }
    Ok(Some(Obstacle {
        fix: Some("free some space, or set TMPDIR to a folder on another disk".into()),
        ..harness_obstacle("the disk was full while it ran".into())
    }))
}

fn mentions_full_disk(text: &[u8]) -> bool {
    pattern!(Regex, "No space left on device|Disk quota exceeded").is_match(text)
}

/// A test may provoke that error on purpose, and a diagnostic may quote an input that mentions it.
fn is_about_full_disks(collector: &Collector<'_>) -> bool {
    let lines = &collector.script.lines;
    let input = collector.config.root.join(&collector.case.file);
    lines.iter().any(|line| line.command.contains("/dev/full"))
        || read(&input).is_ok_and(|text| mentions_full_disk(&text))
}

fn missing_command(collector: &Collector<'_>) -> Option<Obstacle> {
    let names = fs::read_to_string(collector.folder.path.join(MISSING_COMMANDS)).ok()?;
    // The alphabetically first name, since the commands of a pipe write theirs in any order.
    let name = collector.masker.text(names.lines().min().unwrap_or(""));
    let message = format!("`{name}` is neither a tool under test nor a program on PATH");
    Some(Obstacle {
        name: Some(name),
        ..Obstacle::new(Kind::Dependency, message)
    })
}

/// A step (one start of a tool under test) that samebits could not start or record.
fn step_error(recorded: &[RecordedStep]) -> Option<Obstacle> {
    let mut found = Vec::new();
    for RecordedStep { note, .. } in recorded {
        if let Some(error) = &note.error {
            let kind = if error.is_launch_failure {
                Kind::Emulator
            } else {
                Kind::Harness
            };
            found.push(Obstacle::new(
                kind,
                format!("`{}`: {}", note.tool, error.message),
            ));
        }
    }
    // The steps are in no particular order, and every run should report the same one.
    found
        .into_iter()
        .min_by_key(|obstacle| obstacle.message.clone())
}

fn unfinished_step(observed: &Observation) -> Option<Obstacle> {
    let step = observed.steps.iter().find(|step| step.exit.is_none())?;
    Some(harness_obstacle(format!(
        "`{}` was killed, or still running when the script ended; `wait` for it",
        step.tool
    )))
}

/// A step or a command that was ended from outside, and did not crash by itself.
fn killed(script: &Script, observed: &Observation) -> Option<Obstacle> {
    for step in &observed.steps {
        if let Some(how) = how_killed(script, step) {
            return Some(harness_obstacle(format!("`{}` {how}", step.tool)));
        }
    }
    if observed.exit.is_some_and(is_sigkill) {
        return Some(harness_obstacle(format!("a command {KILLED}")));
    }
    None
}

fn how_killed(script: &Script, step: &Step) -> Option<String> {
    let would_pass_as_crash = script.expects_failure || step.expects == Expects::Crash;
    match step.exit? {
        Exit::Signal(SIGXFSZ) => Some(format!(
            "wrote more than {} to a file",
            limits::size(LARGEST_FILE)
        )),
        Exit::Signal(SIGTERM) if would_pass_as_crash => {
            Some("was ended by SIGTERM, which is no crash".into())
        }
        exit if is_sigkill(exit) => Some(KILLED.into()),
        _ => None,
    }
}

/// A shell reports the signal that killed its child as an exit code.
fn is_sigkill(exit: Exit) -> bool {
    exit == Exit::Signal(SIGKILL) || exit == Exit::Code(128 + SIGKILL)
}

/// What QEMU, the loader or a tool said on standard error about something that it lacks.
fn diagnose_errors(collector: &Collector<'_>, observed: &Observation) -> Result<Option<Obstacle>> {
    let Collector { ready, store, .. } = *collector;
    let circumstances = obstacle::Circumstances {
        expects_failure: collector.script.expects_failure,
        is_emulated: ready.target.qemu.is_some(),
    };
    match obstacle::find(observed, circumstances, store)? {
        Some(found) => Ok(Some(found)),
        None => obstacle::missing_dependency(observed, ready.audience, store),
    }
}

/// A command from `pipelines:` that passes without starting any tool under test has tested nothing.
fn no_tool_ran(collector: &Collector<'_>, observed: &Observation) -> Option<Obstacle> {
    let has_passed = observed.exit == Some(Exit::SUCCESS);
    if collector.case.is_pipeline() && has_passed && observed.steps.is_empty() {
        let message =
            "the pipeline ran none of the programs under `tools:`; call them by their names alone";
        return Some(Obstacle::new(Kind::Configuration, message.into()));
    }
    None
}
