//! The pool's servers as processes. It adopts orphans, so one place has to wait for them all.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use nix::libc;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::{Pid, getpgrp};

/// Each `Child`'s wait status, once it has one. An id can be reused only after that.
static STATUSES: LazyLock<Mutex<HashMap<Pid, Option<i32>>>> = LazyLock::new(Mutex::default);

/// Waits for every child that has ended, including those that a tool left behind.
fn statuses() -> MutexGuard<'static, HashMap<Pid, Option<i32>>> {
    let mut statuses = STATUSES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut status = 0;
    // SAFETY: `status` is valid to write. nix's own call fails on a real-time signal.
    while let ended @ 1.. = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) } {
        statuses
            .entry(Pid::from_raw(ended))
            .and_modify(|known| _ = known.get_or_insert(status));
    }
    statuses
}

/// A busy server is in its step's process group, or one of its own making, so groups do not reach them all.
pub fn end_all_and_exit() -> ! {
    // Held to the end, so that none starts meanwhile.
    let statuses = statuses();
    for (id, _) in statuses.iter().filter(|(_, status)| status.is_none()) {
        let _ = kill(*id, Signal::SIGKILL);
    }
    let _ = killpg(getpgrp(), Signal::SIGKILL);
    std::process::exit(1)
}

/// It is killed when this is dropped.
pub struct Child(pub Pid);

impl Child {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let mut statuses = statuses();
        let id = Pid::from_raw(command.spawn()?.id().cast_signed());
        statuses.insert(id, None);
        Ok(Self(id))
    }

    /// `None` if it is not a child of this process, or no longer.
    pub fn adopt(id: Pid) -> Option<Self> {
        let mut statuses = statuses();
        waitid(
            Id::Pid(id),
            WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT,
        )
        .ok()?;
        statuses.insert(id, None);
        Some(Self(id))
    }

    pub fn wait_status(&self) -> Option<i32> {
        statuses().get(&self.0).copied().flatten()
    }

    pub fn signal(&self, signal: Signal) {
        let statuses = statuses();
        if statuses.get(&self.0) == Some(&None) {
            let _ = kill(self.0, signal);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        statuses().remove(&self.0);
    }
}
