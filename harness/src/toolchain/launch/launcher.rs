//! The `Launcher` trait: how a program under test (a tool) is started, natively, under QEMU or in a
//! reused process, and what comes back.

use std::fmt;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Result;
use nix::libc::{SIGHUP, SIGINT, SIGTERM, c_int};
use serde::{Deserialize, Serialize};

use super::Invocation;

/// One way to start one tool on one target.
///
/// A step is one start of a tool by a case's script. What the script really starts is samebits,
/// which then uses a launcher. So the tool gets this process's arguments, environment and working
/// folder, and the signals that ask this process to end.
pub trait Launcher {
    /// The command line that starts the tool in a new process.
    fn invocation(&self) -> &Invocation;

    /// How the tool is meant to start or, after `start`, how it did.
    fn mode(&self) -> StartMode {
        StartMode::Cold
    }

    /// Called before `start` if the step reads `pipe`. In `tool | tool`, a launcher may hold the
    /// second step back for a moment, so that it can reuse the first one's process.
    fn wait_for_writer(&self, _pipe: &File, _is_written_by_same_tool: &dyn Fn() -> bool) {}

    fn start(&self, step: Step<'_>) -> Result<Box<dyn RunningTool>>;
}

/// What a launcher needs to know of the step that it starts.
pub struct Step<'a> {
    /// The temporary folder of the test case that the step belongs to.
    pub case_folder: &'a Path,
    /// The tool's standard input, output and error.
    pub streams: [OwnedFd; 3],
}

pub trait RunningTool {
    /// A descriptor that becomes readable when the tool ends.
    fn exit_notice(&self) -> std::io::Result<OwnedFd>;

    fn wait(&mut self) -> Result<ExitStatus>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StartMode {
    /// In a new process.
    #[default]
    Cold,
    /// In a server: a process that is reused for many steps of one tool, which saves loading and
    /// translating its code again.
    Warm,
    /// Cold, although it was meant to be warm.
    FellBack(Declined),
}

/// Why a step could not start warm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declined {
    /// Something about this step alone, such as a limit that it sets, in words for the user.
    Step(String),
    /// Something about the tool or the machine, in words for the user.
    Tool(String),
}

impl Declined {
    pub(super) fn step(reason: impl Into<String>) -> Self {
        Self::Step(reason.into())
    }
}

impl From<anyhow::Error> for Declined {
    fn from(error: anyhow::Error) -> Self {
        Self::Tool(format!("{error:#}"))
    }
}

/// An error which means that the tool never ran.
#[derive(Debug)]
pub enum LaunchFailure {
    /// The program, or its loader, is no longer there.
    Missing(PathBuf),
    /// The system would not execute this file.
    Spawn(PathBuf),
}

impl fmt::Display for LaunchFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(path) => {
                write!(formatter, "it cannot start: {} is missing", path.display())
            }
            Self::Spawn(path) => write!(formatter, "it cannot start: {}", path.display()),
        }
    }
}

impl std::error::Error for LaunchFailure {}

/// Calls `forward` with each signal that asks this process to end. A script's `timeout` or `kill`
/// sends it here, but means it for the tool.
///
/// # Safety
/// `forward` runs in a signal handler, so it must be async-signal-safe.
pub(super) unsafe fn forward_signals(
    forward: impl Fn(c_int) + Copy + Send + Sync + 'static,
) -> Result<()> {
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        // SAFETY: the caller's promise.
        unsafe { signal_hook::low_level::register(signal, move || forward(signal)) }?;
    }
    Ok(())
}
