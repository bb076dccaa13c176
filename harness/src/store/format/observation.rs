//! What a test case's shell script left behind, and each of its steps (one start of a tool under
//! test), as `run.json` stores them. Outputs are stored apart, and only their hashes are here.
//!
//! The types are twins of those in `model::record`, which can thus change while old runs stay
//! readable.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::activity::Activity;
use super::convert_all;
use crate::base::digest::Digest;
use crate::model::record::{self, Exit, Expects};

#[derive(Clone, Serialize, Deserialize)]
pub struct Observation {
    /// `None` if the script reached its time limit.
    exit: Option<Exit>,
    /// The RUN line on which the script ended. `command` is that line's.
    line: u32,
    command: String,
    stdout: Digest,
    stderr: Digest,
    /// `None` if it is not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compared_stderr: Option<Digest>,
    steps: Vec<Step>,
    /// The written files that are compared, by name.
    files: BTreeMap<String, Digest>,
    /// Those that are hashed only because the golden has them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    ignored_files: BTreeMap<String, Digest>,
}

impl From<&record::Observation> for Observation {
    fn from(observation: &record::Observation) -> Self {
        let record::Observation {
            exit,
            line,
            command,
            stdout,
            stderr,
            compared_stderr,
            steps,
            files,
            ignored_files,
        } = observation;
        Self {
            exit: *exit,
            line: *line,
            command: command.clone(),
            stdout: *stdout,
            stderr: *stderr,
            compared_stderr: *compared_stderr,
            steps: convert_all(steps),
            files: files.clone(),
            ignored_files: ignored_files.clone(),
        }
    }
}

impl From<Observation> for record::Observation {
    fn from(stored: Observation) -> Self {
        let Observation {
            exit,
            line,
            command,
            stdout,
            stderr,
            compared_stderr,
            steps,
            files,
            ignored_files,
        } = stored;
        Self {
            exit,
            line,
            command,
            stdout,
            stderr,
            compared_stderr,
            steps: convert_all(steps),
            files,
            ignored_files,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Step {
    /// The line of its RUN command in the test; 0 if the command is from the configuration.
    line: u32,
    tool: String,
    args: Vec<String>,
    /// How the script wants it to end: `not` expects a failure, and `not --crash` a crash.
    expects: Expects,
    /// `None` if it was still running when the case ended.
    exit: Option<Exit>,
    stdin: Digest,
    stdout: Digest,
    stderr: Digest,
    /// `None` if it is not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compared_stderr: Option<Digest>,
    /// The stack that it printed if it crashed, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    frames: Vec<Frame>,
    /// `None` if it was not observed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    activity: Option<Activity>,
}

impl From<&record::Step> for Step {
    fn from(step: &record::Step) -> Self {
        let record::Step {
            line,
            tool,
            args,
            expects,
            exit,
            stdin,
            stdout,
            stderr,
            compared_stderr,
            frames,
            activity,
        } = step;
        Self {
            line: *line,
            tool: tool.clone(),
            args: args.clone(),
            expects: *expects,
            exit: *exit,
            stdin: *stdin,
            stdout: *stdout,
            stderr: *stderr,
            compared_stderr: *compared_stderr,
            frames: convert_all(frames),
            activity: activity.as_ref().map(Into::into),
        }
    }
}

impl From<Step> for record::Step {
    fn from(stored: Step) -> Self {
        let Step {
            line,
            tool,
            args,
            expects,
            exit,
            stdin,
            stdout,
            stderr,
            compared_stderr,
            frames,
            activity,
        } = stored;
        Self {
            line,
            tool,
            args,
            expects,
            exit,
            stdin,
            stdout,
            stderr,
            compared_stderr,
            frames: convert_all(frames),
            activity: activity.map(Into::into),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Frame {
    function: String,
    file: Option<String>,
    line: Option<u32>,
    /// The frame is in the compiler's own code, not in LLVM's or the C++ library's.
    is_own: bool,
}

impl From<&record::Frame> for Frame {
    fn from(frame: &record::Frame) -> Self {
        let record::Frame {
            function,
            file,
            line,
            is_own,
        } = frame;
        Self {
            function: function.clone(),
            file: file.clone(),
            line: *line,
            is_own: *is_own,
        }
    }
}

impl From<Frame> for record::Frame {
    fn from(stored: Frame) -> Self {
        let Frame {
            function,
            file,
            line,
            is_own,
        } = stored;
        Self {
            function,
            file,
            line,
            is_own,
        }
    }
}
