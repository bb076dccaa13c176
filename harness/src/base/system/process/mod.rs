//! Runs programs in process groups of their own, so that a time limit or an interrupt also ends
//! whatever they started.

mod descriptors;
mod exit;
mod interrupt;
mod parallel;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::descendants::{GRACE, end_groups};
use super::reaper::{Resource, Watch};
use crate::base::text::command_line;
pub use descriptors::inheritable_descriptors;
pub use exit::exit_notice;
pub use interrupt::{catch_interrupts, caught_signal, interrupted, stop_if_interrupted};
pub use parallel::in_parallel;

/// How often a wait looks at its time limit and for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const ANSWER_TIME_LIMIT: Duration = Duration::from_secs(120);
const LONGEST_ANSWER: u64 = 16 << 20;

enum Ending {
    Exited,
    /// By the time limit or an interrupt.
    Stopped,
}

/// Runs `command` with empty input. `None` means that it reached `limit`; an interrupt is an error.
/// Whatever it leaves running in its group is killed.
pub fn supervise(command: &mut Command, limit: Option<Duration>) -> Result<Option<ExitStatus>> {
    supervise_until(command, &|elapsed| {
        limit.is_some_and(|limit| elapsed > limit)
    })
}

/// As [`supervise`], with a limit that may move. `is_late` is given the time since the start.
pub fn supervise_until(
    command: &mut Command,
    is_late: &dyn Fn(Duration) -> bool,
) -> Result<Option<ExitStatus>> {
    stop_if_interrupted()?;
    let spawned = command.stdin(Stdio::null()).process_group(0).spawn();
    let mut child =
        spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let group = Pid::from_raw(child.id().cast_signed());
    // If samebits is killed meanwhile, its reaper process ends the group.
    let watch = Watch::new(Resource::ProcessGroup(group.as_raw()));

    let ending = wait_or_stop(group, is_late);
    // The child is still unreaped, so its id cannot have passed to another group.
    let _ = killpg(group, Signal::SIGKILL);
    drop(watch);
    let status = child.wait()?;
    match ending? {
        Ending::Exited => Ok(Some(status)),
        Ending::Stopped => {
            stop_if_interrupted()?;
            Ok(None)
        }
    }
}

/// Waits for the leader of `group` to end, and does not reap it.
fn wait_or_stop(group: Pid, is_late: &dyn Fn(Duration) -> bool) -> std::io::Result<Ending> {
    let started = Instant::now();
    let notice = exit_notice(group)?;
    while !exit::becomes_readable(&notice, POLL_INTERVAL) {
        if interrupted() {
            end_groups(&[group], GRACE);
            return Ok(Ending::Stopped);
        }
        if is_late(started.elapsed()) {
            end_groups(&[group], Duration::ZERO);
            return Ok(Ending::Stopped);
        }
    }
    Ok(Ending::Exited)
}

/// Runs `command` with its output appended to `log`. `Ok(false)` means that it ran and failed;
/// `Err`, that it could not be started or logged, or that samebits was interrupted.
pub fn run_logged(command: &mut Command, log: &Path) -> Result<bool> {
    let log = start_log_entry(command, log)?;
    succeeds(command.stdout(log.try_clone()?).stderr(log), None)
}

/// Like [`run_logged`], but `None` if it reaches `limit`. Standard output goes to `stdout`, if that
/// is given.
pub fn run_logged_within(
    command: &mut Command,
    stdout: Option<File>,
    log: &Path,
    limit: Duration,
) -> Result<Option<bool>> {
    let log = start_log_entry(command, log)?;
    let stdout = match stdout {
        Some(file) => file,
        None => log.try_clone()?,
    };
    let status = supervise(command.stdout(stdout).stderr(log), Some(limit))?;
    Ok(status.map(|status| status.success()))
}

/// Opens `log` for appending, and writes the command line to it.
fn start_log_entry(command: &Command, log: &Path) -> Result<File> {
    let opened = File::options().create(true).append(true).open(log);
    let mut file = opened.with_context(|| format!("cannot write {}", log.display()))?;
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = command_line(words.map(|word| word.to_string_lossy()));
    writeln!(file, "$ {line}")?;
    Ok(file)
}

fn succeeds(command: &mut Command, limit: Option<Duration>) -> Result<bool> {
    Ok(supervise(command, limit)?.is_some_and(|status| status.success()))
}

pub struct Answer {
    pub success: bool,
    /// Standard output and standard error together.
    pub text: String,
}

/// Runs a program that should end promptly, and captures its output. A timeout gives an answer
/// without `success`; `Err` is for a program that cannot be run, and for an interrupt.
pub fn ask(command: &mut Command) -> Result<Answer> {
    answer_of(command, Some(ANSWER_TIME_LIMIT))
}

/// Like [`ask`], with no time limit.
pub fn ask_patiently(command: &mut Command) -> Result<Answer> {
    answer_of(command, None)
}

fn answer_of(command: &mut Command, limit: Option<Duration>) -> Result<Answer> {
    let mut file = tempfile::tempfile().context("cannot create a temporary file; check TMPDIR")?;
    command.stdout(file.try_clone()?).stderr(file.try_clone()?);
    let success = succeeds(command, limit)?;

    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST_ANSWER).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    Ok(Answer { success, text })
}

/// The first line that a successful command prints.
pub fn first_line(command: &mut Command) -> Option<String> {
    let answer = ask(command).ok().filter(|answer| answer.success)?;
    answer.text.lines().next().map(str::to_owned)
}
