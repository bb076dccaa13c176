//! Waits, with a time limit, for a child to end without reaping it. Its id cannot be reused until
//! it is reaped, so the caller can still kill its process group without hitting a stranger.

use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

/// A descriptor that becomes readable when `child` ends. The child must still be waited for.
pub fn exit_notice(child: Pid) -> io::Result<OwnedFd> {
    // SAFETY: the call takes two integers, and returns a new descriptor or -1.
    let descriptor = unsafe { libc::syscall(libc::SYS_pidfd_open, child.as_raw(), 0) };
    if descriptor < 0 {
        return exit_notice_by_thread(child);
    }
    // SAFETY: nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}

/// For old kernels and strict sandboxes, which have no `pidfd_open`.
fn exit_notice_by_thread(child: Pid) -> io::Result<OwnedFd> {
    let (reader, writer) = io::pipe()?;
    std::thread::Builder::new().spawn(move || {
        let without_reaping = WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
        while waitid(Id::Pid(child), without_reaping) == Err(Errno::EINTR) {}
        drop(writer);
    })?;
    Ok(reader.into())
}

/// Whether `descriptor` is readable, or becomes so within `timeout`.
pub(super) fn becomes_readable(descriptor: &OwnedFd, timeout: Duration) -> bool {
    let started = Instant::now();
    loop {
        let left = timeout.saturating_sub(started.elapsed());
        let left = PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX);
        let mut watched = [PollFd::new(descriptor.as_fd(), PollFlags::POLLIN)];
        match poll(&mut watched, left) {
            Err(Errno::EINTR) => {}
            ready => return ready == Ok(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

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
            assert!(!becomes_readable(&exited, Duration::from_millis(50)));
            drop(child.stdin.take());
            assert!(becomes_readable(&exited, Duration::from_secs(120)));
            assert_eq!(child.wait().unwrap().code(), Some(3));
        }
    }
}
