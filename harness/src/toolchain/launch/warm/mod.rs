//! Starts a foreign program in a QEMU that has run it before, and so has its code translated.
//! A native program can start the same way, which saves loading its libraries.
//!
//! A step's trampoline is the `client`. It asks the `pool`, one process for the run, for a `server`:
//! a guest that the `shim` has parked, and puts back after each step.

mod attributes;
mod children;
pub mod client;
pub mod pool;
mod roster;
mod server;
pub mod shim;
mod wire;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a tool's invocation needs to start warm.
#[derive(Clone, Serialize, Deserialize)]
pub struct Warm {
    /// The pool's folder.
    pub pool: PathBuf,
    pub shim: PathBuf,
}

/// Why a step has to start cold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Declined {
    /// Something that this step alone does, such as setting a limit.
    Step,
    /// Something about the tool or the machine, in words for the user.
    Tool(String),
}

impl From<anyhow::Error> for Declined {
    fn from(error: anyhow::Error) -> Self {
        Self::Tool(format!("{error:#}"))
    }
}
