//! Starts, signals and reaps the children of the pool, the process that owns a run's servers. A
//! server is a process of a program under test, kept to run one command line after another.
//!
//! The pool adopts orphans, such as the copies that servers fork, so it has to reap with
//! `waitpid(-1)`. That takes the status of any child, so all statuses are kept in one table.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use nix::libc;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::{Pid, getpgrp};

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Not yet reaped, so its id cannot have passed to another process.
    Running,
    /// As `Running`. It is traced, and has stopped since the tracer last asked.
    Stopped {
        wait_status: i32,
    },
    Ended {
        wait_status: i32,
    },
}

impl State {
    fn is_unreaped(&self) -> bool {
        !matches!(self, Self::Ended { .. })
    }
}

/// The state of each `Child`.
static STATES: LazyLock<Mutex<HashMap<Pid, State>>> = LazyLock::new(Mutex::default);

/// Locks the table, and reaps every child that has ended, including those that a tool left behind.
fn lock_and_reap() -> MutexGuard<'static, HashMap<Pid, State>> {
    let mut states = STATES.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let mut wait_status = 0;
        // nix's wrapper fails if the child died of a real-time signal.
        // SAFETY: `wait_status` is valid to write.
        let id = unsafe { libc::waitpid(-1, &raw mut wait_status, libc::WNOHANG) };
        if id <= 0 {
            return states;
        }
        if let Some(state) = states.get_mut(&Pid::from_raw(id))
            && state.is_unreaped()
        {
            *state = if libc::WIFSTOPPED(wait_status) {
                State::Stopped { wait_status }
            } else {
                State::Ended { wait_status }
            };
        }
    }
}

pub fn kill_all_and_exit() -> ! {
    // The lock is held to the end, so that no server starts meanwhile.
    let states = lock_and_reap();
    // One by one, because a busy server has left the pool's process group, for that of the test
    // that it serves or for one of its own making.
    for (id, state) in states.iter() {
        if state.is_unreaped() {
            let _ = kill(*id, Signal::SIGKILL);
        }
    }
    let _ = killpg(getpgrp(), Signal::SIGKILL);
    std::process::exit(1)
}

/// A child of the pool. Dropping this kills it.
pub struct Child(Pid);

impl Child {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let mut states = lock_and_reap();
        let id = Pid::from_raw(command.spawn()?.id().cast_signed());
        states.insert(id, State::Running);
        Ok(Self(id))
    }

    /// Takes charge of an orphan. `None` if it is not a child of this process, or no longer.
    pub fn adopt(id: Pid) -> Option<Self> {
        let mut states = lock_and_reap();
        let without_reaping = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        waitid(Id::Pid(id), without_reaping).ok()?;
        states.insert(id, State::Running);
        Some(Self(id))
    }

    pub fn id(&self) -> Pid {
        self.0
    }

    /// `None` while it runs.
    pub fn wait_status(&self) -> Option<i32> {
        match lock_and_reap().get(&self.0) {
            Some(State::Ended { wait_status }) => Some(*wait_status),
            Some(State::Running | State::Stopped { .. }) | None => None,
        }
    }

    /// The status of a traced child's latest stop, once.
    pub fn take_stop(&self) -> Option<i32> {
        let mut states = lock_and_reap();
        let Some(&State::Stopped { wait_status }) = states.get(&self.0) else {
            return None;
        };
        states.insert(self.0, State::Running);
        Some(wait_status)
    }

    pub fn signal(&self, signal: Signal) {
        let states = lock_and_reap();
        if states.get(&self.0).is_some_and(State::is_unreaped) {
            let _ = kill(self.0, signal);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        lock_and_reap().remove(&self.0);
    }
}
