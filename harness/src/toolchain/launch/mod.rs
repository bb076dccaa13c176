//! Starts a target's programs on this host: natively, under QEMU, or in a warm server, which is a
//! process that is reused for many starts of one tool.
//!
//! While a target is prepared, `inspect` and `prove` turn each tool (a program under test) into an
//! `Invocation`, a command line that is known to work. While a test case runs, a `Launcher` uses
//! that for each step, which is one start of a tool.

mod child;
pub mod elf;
mod invocation;
mod launcher;
pub mod native;
pub mod process_tag;
mod proof;
mod qemu;
pub mod request;
mod starter;
pub mod warm;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::project::config::Target;
use crate::toolchain::provision::sysroot::Sysroot;
pub use invocation::Invocation;
pub use launcher::{Declined, LaunchFailure, Launcher, StartMode, Step};
use native::Native;
pub use proof::{inspect, prove};
use qemu::Qemu;
pub use starter::Starter;
use warm::Warm;

/// A launcher as data, because the process that chooses it is not the one that starts the step.
#[derive(Serialize, Deserialize)]
pub enum AnyLauncher {
    Native(Native),
    Qemu(Qemu),
    Warm(Warm),
}

impl AnyLauncher {
    /// Starts a new process for each step.
    pub fn cold(invocation: Invocation) -> Self {
        if invocation.is_emulated {
            Self::Qemu(Qemu::new(invocation))
        } else {
            Self::Native(Native::new(invocation))
        }
    }

    /// Starts each step in a server of the pool in the folder `pool`, or else as `cold` does.
    pub fn warm(invocation: Invocation, pool: PathBuf, shim: PathBuf) -> Self {
        Self::Warm(Warm::new(Self::cold(invocation), pool, shim))
    }

    pub fn get(&self) -> &dyn Launcher {
        match self {
            Self::Native(native) => native,
            Self::Qemu(qemu) => qemu,
            Self::Warm(warm) => warm,
        }
    }
}

/// Words that run any program of `target` when put before it, such as a generator in its build.
pub fn command_prefix(target: &Target, sysroot: &Sysroot) -> Result<Vec<String>> {
    Ok(Starter::new(target, sysroot)?.command_prefix())
}
