//! A trampoline's side of a warm step.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::stat::{Mode, umask};

use super::wire::{
    self, CHANNEL, DECLINED, ENDED, LONGEST_BODY, MOST_DESCRIPTORS, MOST_WORDS, RUN, Request,
    STARTED,
};
use super::{Declined, Warm};
use crate::base::system::files::text_of;
use crate::base::system::process::each_descriptor;
use crate::toolchain::launch::Invocation;

/// A step that is running in a server.
pub struct Lease(UnixStream);

/// Starts this process's command line in a server, with `streams` for its standard three. After
/// an error none of the tool's code has run.
pub fn start(
    invocation: &Invocation,
    warm: &Warm,
    case: &Path,
    streams: [BorrowedFd<'_>; 3],
) -> Result<Lease, Declined> {
    let request = describe(invocation, case).ok_or(Declined::Step)?;
    let here = File::options()
        .read(true)
        .custom_flags(libc::O_PATH)
        .open(".")
        .map_err(|_| Declined::Step)?;
    let mut descriptors = vec![here.as_raw_fd()];
    descriptors.extend(
        streams
            .iter()
            .map(AsRawFd::as_raw_fd)
            .chain(request.descriptors[streams.len()..].iter().copied()),
    );
    let ask = || -> std::io::Result<_> {
        let pool =
            wire::socket_in(&warm.pool).and_then(|(path, _open)| UnixStream::connect(path))?;
        wire::send_body(&pool, RUN, &serde_json::to_vec(&request)?, &descriptors)?;
        let head = wire::receive(&pool)?;
        match head.letter {
            STARTED => Ok(Ok(Lease(pool))),
            DECLINED => head.body(&pool).map(Err),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    };
    ask().context("the pool of servers does not answer")?
}

/// `None` for a step that a server could not start just as a cold start would.
fn describe(invocation: &Invocation, case: &Path) -> Option<Request> {
    let args = std::env::args_os()
        .skip(1)
        .map(|arg| arg.into_string().ok());
    let args: Vec<String> = std::iter::once(Some(invocation.name().to_owned()))
        .chain(args)
        .collect::<Option<_>>()?;
    let env = std::env::vars_os()
        .map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let env: Vec<(String, String)> = env.collect::<Option<_>>()?;
    if env
        .iter()
        .any(|(name, value)| concerns_start(name, value, case))
    {
        return None;
    }

    let mut descriptors: Vec<RawFd> = vec![0, 1, 2];
    each_descriptor(|descriptor| {
        if fcntl(descriptor, FcntlArg::F_GETFD)
            .is_ok_and(|flags| flags & FdFlag::FD_CLOEXEC.bits() == 0)
        {
            descriptors.push(descriptor.as_raw_fd());
        }
    })
    .ok()?;
    let words = || {
        args.iter()
            .chain(env.iter().flat_map(|(name, value)| [name, value]))
    };
    let fits = descriptors.len() < MOST_DESCRIPTORS
        && descriptors.iter().all(|number| *number < CHANNEL)
        && words().count() < MOST_WORDS / 2
        && words().map(|word| word.len() + 1).sum::<usize>() < LONGEST_BODY / 2;
    let mask = umask(Mode::empty());
    umask(mask);
    fits.then(|| Request {
        invocation: invocation.clone(),
        case: text_of(case),
        args,
        env,
        descriptors,
        group: nix::unistd::getpgrp().as_raw(),
        umask: mask.bits(),
    })
}

/// Whether a variable tells QEMU or the loader something that holds for this step alone.
fn concerns_start(name: &str, value: &str, case: &Path) -> bool {
    let is_its_own = |folder: &Path| {
        folder.is_relative() || folder.starts_with("/proc") || folder.starts_with(case)
    };
    match name {
        "LD_LIBRARY_PATH" => value.split(':').map(Path::new).any(is_its_own),
        _ => name.starts_with("LD_") || name.starts_with("QEMU_"),
    }
}

impl Lease {
    /// Writing a signal's number here, as one byte, sends it to the tool. It is readable once the tool has ended.
    pub fn socket(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    pub fn wait(&self) -> Result<ExitStatus> {
        let ended = wire::receive(&self.0)
            .ok()
            .filter(|head| head.letter == ENDED);
        Ok(ExitStatus::from_raw(
            ended
                .context("the pool of servers has gone")?
                .number
                .cast_signed(),
        ))
    }
}

/// Lets the same tool finish writing to `pipe` first, if it soon does. In `tool | tool`, one server
/// then serves both steps, where a second would have to translate the same code again.
pub fn let_writer_finish(pipe: &File, is_written_by_same_tool: impl Fn() -> bool) {
    const LONGEST: Duration = Duration::from_secs(2);
    /// A writer that has begun and then stops for this long is blocked, or wants an answer.
    const STALLED: Duration = Duration::from_millis(250);
    const NEARLY_FULL: libc::c_int = 48 << 10;
    let (started, mut written, mut grew) = (Instant::now(), 0, Instant::now());
    // With no events asked for, only the writer's going ends a wait early.
    while poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::empty())], 10u16) == Ok(0)
        && started.elapsed() < LONGEST
    {
        if !is_written_by_same_tool() {
            return;
        }
        let mut waiting: libc::c_int = 0;
        // SAFETY: FIONREAD writes one int.
        unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &raw mut waiting) };
        if waiting != written {
            (written, grew) = (waiting, Instant::now());
        }
        if written >= NEARLY_FULL || (written > 0 && grew.elapsed() > STALLED) {
            return;
        }
    }
}
