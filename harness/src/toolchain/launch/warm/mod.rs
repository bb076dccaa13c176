//! The warm launcher, which saves time by running a step (one start of a tool by a test) in a
//! process that has run the same tool before.
//!
//! Under QEMU that process has the tool's code translated already; natively it has its libraries
//! loaded. Three kinds of process take part, and `protocol` has their messages:
//!
//! - A `server` is the tool itself with the `shim`, a small C library, preloaded. The shim parks
//!   it, which is to make it wait before `main`. After each step it rewinds it, by restoring the
//!   memory that it had then. A `rehearsal` may find a later point at which to park it.
//! - The `pool` is one process for the whole run. It owns the servers, and its `dispatcher` picks
//!   one for each step.
//! - The `client` is the process that a script starts for a step.

mod attributes;
mod children;
mod client;
mod dispatcher;
pub mod pool;
mod protocol;
mod rehearsal;
mod server;
mod server_cache;
pub mod shim;

use std::cell::OnceCell;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

use super::launcher::{Declined, Launcher, RunningTool, StartMode, Step};
use super::{AnyLauncher, Invocation};

const LONGEST_WAIT_FOR_WRITER: Duration = Duration::from_secs(2);
const WRITER_POLL_MILLISECONDS: u16 = 10;
/// A writer that has begun and then stops for this long is blocked, or wants an answer.
const WRITER_STALLED_AFTER: Duration = Duration::from_millis(250);
/// A pipe holds 64 KiB, and then its writer blocks.
const PIPE_NEARLY_FULL: libc::c_int = 48 << 10;

#[derive(Serialize, Deserialize)]
pub struct Warm {
    /// Starts the step in a new process if the pool declines it.
    cold: Box<AnyLauncher>,
    /// The pool's folder.
    pool: PathBuf,
    shim: PathBuf,
    /// Why the step did not start warm. Set by `start`.
    #[serde(skip)]
    declined: OnceCell<Declined>,
}

impl Warm {
    pub(super) fn new(cold: AnyLauncher, pool: PathBuf, shim: PathBuf) -> Self {
        Self {
            cold: Box::new(cold),
            pool,
            shim,
            declined: OnceCell::new(),
        }
    }
}

impl Launcher for Warm {
    fn invocation(&self) -> &Invocation {
        self.cold.get().invocation()
    }

    fn mode(&self) -> StartMode {
        match self.declined.get() {
            Some(declined) => StartMode::FellBack(declined.clone()),
            None => StartMode::Warm,
        }
    }

    /// In `tool | tool`, lets the first step finish if it soon does. One server then serves both,
    /// where a second would have to translate the same code again.
    fn wait_for_writer(&self, pipe: &File, is_written_by_same_tool: &dyn Fn() -> bool) {
        let started = Instant::now();
        let mut written = 0;
        let mut last_write = started;
        while stays_open(pipe)
            && started.elapsed() < LONGEST_WAIT_FOR_WRITER
            && is_written_by_same_tool()
        {
            let unread = unread_bytes(pipe);
            if unread != written {
                written = unread;
                last_write = Instant::now();
            }
            let has_stalled = written > 0 && last_write.elapsed() > WRITER_STALLED_AFTER;
            if has_stalled || written >= PIPE_NEARLY_FULL {
                return;
            }
        }
    }

    fn start(&self, step: Step<'_>) -> Result<Box<dyn RunningTool>> {
        match client::start(self.invocation(), &self.pool, &self.shim, &step) {
            Ok(running) => {
                running.forward_signals()?;
                Ok(Box::new(running))
            }
            Err(declined) => {
                let _ = self.declined.set(declined);
                self.cold.get().start(step)
            }
        }
    }
}

/// Waits a moment, and returns false as soon as the pipe has no writer.
fn stays_open(pipe: &File) -> bool {
    // With no events asked for, only a hang-up ends the wait early.
    let mut watched = [PollFd::new(pipe.as_fd(), PollFlags::empty())];
    poll(&mut watched, WRITER_POLL_MILLISECONDS) == Ok(0)
}

fn unread_bytes(pipe: &File) -> libc::c_int {
    let mut count: libc::c_int = 0;
    // SAFETY: FIONREAD writes one int.
    unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &raw mut count) };
    count
}
