//! One start of a tool under test, and how it ended.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use super::Activity;
use crate::base::digest::Digest;
use crate::base::text::command_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signal(signal),
            None => Self::Code(status.code().unwrap_or(-1)),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(formatter, "exit status {code}"),
            Self::Signal(number) => match Signal::try_from(number) {
                Ok(signal) => write!(formatter, "{signal}"),
                Err(_) => write!(formatter, "signal {number}"),
            },
        }
    }
}

/// How the script wants a step to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expects {
    Success,
    /// After `not` or `!`.
    Failure,
    /// After `not --crash`.
    Crash,
}

/// One start of a tool under test. Its outputs are stored after masking, which replaces text that
/// is expected to vary, such as paths. The record holds their hashes, by which the run's folder
/// finds them. `store::format` says how it is saved.
#[derive(Clone, Debug)]
pub struct Step {
    /// The line of the test's file at which its RUN command is; 0 for a pipeline's command.
    pub line: u32,
    pub tool: String,
    pub args: Vec<String>,
    pub expects: Expects,
    /// `None` if it was still running when the case ended.
    pub exit: Option<Exit>,
    pub stdin: Digest,
    pub stdout: Digest,
    /// Kept to explain failures, and not compared. If the script sent both streams to one place,
    /// this and `stdout` are both the two together.
    pub stderr: Digest,
    /// The whole of its standard error, with durations, addresses and the like masked too. `None`
    /// if that is not compared.
    pub compared_stderr: Option<Digest>,
    /// If it crashed and printed its stack: the frames, innermost first.
    pub frames: Vec<Frame>,
    /// `None` if it was not observed, as in a run of an older samebits.
    pub activity: Option<Activity>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// It is in the compiler's own code, not in LLVM's or the C++ library's.
    pub is_own: bool,
}

impl Step {
    pub fn command(&self) -> String {
        command_line(std::iter::once(&self.tool).chain(&self.args))
    }

    /// `None` if it was not observed.
    pub fn hash_of_written(&self) -> Option<Digest> {
        let files = self.activity.as_ref()?.written.iter();
        let lines: Vec<String> = files
            .map(|file| format!("{} {}\0", file.contents, file.name))
            .collect();
        Some(Digest::of(lines.concat().as_bytes()))
    }

    /// Whether any signal ended it, as `not --crash` means the word.
    pub fn crashed(&self) -> bool {
        matches!(self.exit, Some(Exit::Signal(_)))
    }
}
