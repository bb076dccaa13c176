//! Runs programs in their own process groups, so that a time limit or an interrupt ends all of it.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::descendants::end_groups;
use super::reaper::{self, Charge};
use crate::base::text::command_line;

/// How long a program has to clean up. Make needs it to remove a file that it was writing.
pub const GRACE: Duration = Duration::from_secs(1);
const QUERY_LIMIT: Duration = Duration::from_secs(120);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Turns the first SIGINT, SIGTERM or SIGHUP into a request to stop; a further SIGINT or SIGTERM exits at once.
pub fn catch_interrupts() -> Result<()> {
    // Not under `nohup`.
    for signal in [SIGINT, SIGTERM]
        .into_iter()
        .chain((!is_ignored(SIGHUP)).then_some(SIGHUP))
    {
        // A terminal that closes sends its signal twice.
        if signal != SIGHUP {
            signal_hook::flag::register_conditional_shutdown(signal, 2, Arc::clone(&INTERRUPTED))?;
        }
        signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED))?;
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn stop_if_interrupted() -> Result<()> {
    if interrupted() {
        bail!("interrupted");
    }
    Ok(())
}

/// Runs `command` with empty input. `None` means that it reached `limit`; an interrupt is an error.
/// Whatever it leaves running in its group is killed.
pub fn supervise(command: &mut Command, limit: Option<Duration>) -> Result<Option<ExitStatus>> {
    stop_if_interrupted()?;
    let spawned = command.stdin(Stdio::null()).process_group(0).spawn();
    let mut child =
        spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let group = Pid::from_raw(child.id().cast_signed());
    let watch = reaper::watch(Charge::Group(group.as_raw()));
    let started = Instant::now();

    let finished = exit_notice(group).map(|exited| {
        loop {
            if is_ready(&exited, Duration::from_millis(50)) {
                break true;
            }
            if interrupted() || limit.is_some_and(|limit| started.elapsed() > limit) {
                end_groups(&[group], if interrupted() { GRACE } else { Duration::ZERO });
                break false;
            }
        }
    });
    // It is still unreaped, so its id cannot have passed to another group.
    let _ = killpg(group, Signal::SIGKILL);
    drop(watch);
    let (status, finished) = (child.wait()?, finished?);
    if !finished {
        stop_if_interrupted()?;
    }
    Ok(finished.then_some(status))
}

/// A descriptor that becomes readable when `child` ends, and leaves it to be waited for.
pub fn exit_notice(child: Pid) -> std::io::Result<OwnedFd> {
    // SAFETY: the call takes two integers, and returns a new descriptor or -1.
    match unsafe { libc::syscall(libc::SYS_pidfd_open, child.as_raw(), 0) } {
        // SAFETY: nothing else owns it.
        descriptor @ 0.. => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) }),
        _ => exit_notice_by_thread(child),
    }
}

/// For old kernels and strict sandboxes.
fn exit_notice_by_thread(child: Pid) -> std::io::Result<OwnedFd> {
    let (notice, held) = std::io::pipe()?;
    std::thread::Builder::new().spawn(move || {
        while waitid(Id::Pid(child), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)
            == Err(Errno::EINTR)
        {}
        drop(held);
    })?;
    Ok(notice.into())
}

/// Whether `descriptor` is readable, or becomes so within `patience`.
fn is_ready(descriptor: &OwnedFd, patience: Duration) -> bool {
    let started = Instant::now();
    loop {
        let left = PollTimeout::try_from(patience.saturating_sub(started.elapsed()))
            .unwrap_or(PollTimeout::MAX);
        match poll(
            &mut [PollFd::new(descriptor.as_fd(), PollFlags::POLLIN)],
            left,
        ) {
            Err(Errno::EINTR) => {}
            other => return other == Ok(1),
        }
    }
}

/// Runs `command` with its output appended to `log`, and says whether it succeeded.
pub fn run_logged(command: &mut Command, log: &Path) -> Result<bool> {
    let file = start_entry(command, log)?;
    succeeds(command.stdout(file.try_clone()?).stderr(file))
}

/// The same with its standard output in `stdout`.
pub fn run_logged_into(command: &mut Command, stdout: File, log: &Path) -> Result<bool> {
    let file = start_entry(command, log)?;
    succeeds(command.stdout(stdout).stderr(file))
}

fn succeeds(command: &mut Command) -> Result<bool> {
    Ok(supervise(command, None)?.is_some_and(|status| status.success()))
}

fn start_entry(command: &Command, log: &Path) -> Result<File> {
    let opened = File::options().create(true).append(true).open(log);
    let mut file = opened.with_context(|| format!("cannot write {}", log.display()))?;
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    writeln!(
        file,
        "$ {}",
        command_line(words.map(|word| word.to_string_lossy()))
    )?;
    Ok(file)
}

pub struct Answer {
    pub success: bool,
    /// Standard output and standard error together.
    pub text: String,
}

/// Runs a program that should answer promptly.
pub fn ask(command: &mut Command) -> Result<Answer> {
    let mut file = tempfile::tempfile().context("cannot create a temporary file; check TMPDIR")?;
    let status = supervise(
        command.stdout(file.try_clone()?).stderr(file.try_clone()?),
        Some(QUERY_LIMIT),
    )?;
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(16 << 20).read_to_end(&mut bytes)?;
    Ok(Answer {
        success: status.is_some_and(|status| status.success()),
        text: String::from_utf8_lossy(&bytes).into_owned(),
    })
}

/// The first line that a successful command prints.
pub fn first_line(command: &mut Command) -> Option<String> {
    let answer = ask(command).ok().filter(|answer| answer.success)?;
    answer.text.lines().next().map(str::to_owned)
}

/// Visits this process's open descriptors above the standard three. No thread may be closing any.
pub fn each_descriptor(mut visit: impl FnMut(BorrowedFd<'_>)) -> std::io::Result<()> {
    let listing = std::fs::read_dir("/proc/self/fd")?;
    for number in listing
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|number| *number > 2)
    {
        // SAFETY: it was open when listed, and nothing closes it meanwhile.
        visit(unsafe { BorrowedFd::borrow_raw(number) });
    }
    Ok(())
}

/// Applies `work` to every item on up to `jobs` threads, and returns the results in order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let queue = std::sync::Mutex::new(items.iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let (sender, results) = mpsc::channel();
    std::thread::scope(|scope| {
        for _ in 0..jobs.clamp(1, items.len().max(1)) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let _ = sender.send((index, work(item)));
                }
            });
        }
    });
    let mut results: Vec<_> = results.try_iter().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_notice_comes_when_the_child_ends_and_leaves_its_status() {
        for notice in [exit_notice, exit_notice_by_thread] {
            let mut child = Command::new("sh")
                .args(["-c", "read line; exit 3"])
                .stdin(Stdio::piped())
                .spawn()
                .unwrap();
            let exited = notice(Pid::from_raw(child.id().cast_signed())).unwrap();
            assert!(!is_ready(&exited, Duration::from_millis(50)));
            drop(child.stdin.take());
            assert!(is_ready(&exited, QUERY_LIMIT));
            assert_eq!(child.wait().unwrap().code(), Some(3));
        }
    }
}
