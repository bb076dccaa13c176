//! What a case does on one target: the script that it runs, or the reason why it runs none.
//!
//! A case is a test with RUN lines, or a pipeline (a shell command from the configuration) over one
//! input file. Outputs are compared across targets, so nothing in a script should make them differ.

use std::path::PathBuf;

use serde::Serialize;

use crate::model::record::Skip;
use crate::toolchain::shell::Variables;

/// The running case's own folder. Tools print and embed paths such as `%t`, so the folder must be
/// spelled alike on every target. Each script has it open as descriptor 200, so this one path names
/// a different folder for each target and case, with no mount and no privilege.
pub const WORK_FOLDER: &str = "/proc/self/fd/200";

#[derive(Clone)]
pub enum Plan {
    Run(Script),
    /// The case is skipped on this target.
    Unsupported {
        /// The reason in words: a line such as `REQUIRES: asserts`, or a phrase such as "the pass
        /// is not registered".
        directive: String,
        /// The features that the test requires and the target does not have.
        lacks: Vec<String>,
        /// The class of that reason, by which reports group the skipped cases.
        skip: Skip,
    },
    /// The test cannot be run as written, for this reason.
    Invalid(String),
}

impl Plan {
    pub(super) fn skipped(skip: Skip, reason: impl Into<String>) -> Self {
        Self::Unsupported {
            directive: reason.into(),
            lacks: Vec::new(),
            skip,
        }
    }
}

/// Commands for bash, and the surroundings that they need.
#[derive(Clone, Default, Serialize)]
pub struct Script {
    pub lines: Vec<ScriptLine>,
    /// Paths with spaces, quotes or the like, which bash would misread in a command. The commands
    /// refer to them through shell variables.
    pub variables: Variables,
    /// The test is XFAIL on this target.
    pub expects_failure: bool,
    /// Whether the target's name was filled in for `{target}`. If so, it is replaced by `<target>`
    /// in recorded arguments and file names, which would otherwise differ between targets.
    pub names_target: bool,
    /// Whether `a; b` stops when `a` fails, as under `set -e`. True for a pipeline. False for RUN
    /// lines, where `b` still runs, as in lit.
    pub stops_at_any_failure: bool,
    /// Whether `pipefail` is off, so that a pipe's status is only its last command's.
    pub without_pipefail: bool,
    /// The environment that lit's configuration adds, each as `NAME=VALUE` quoted for the shell.
    pub exports: Vec<String>,
    /// Replaces the host's PATH.
    pub search_path: Option<String>,
    /// For a test read by lit: the folder in which lit would run it, and the relative paths of the
    /// files there that its commands name. The executor copies those to where the script starts.
    pub copies: Option<(PathBuf, Vec<String>)>,
}

#[derive(Clone, Serialize)]
pub struct ScriptLine {
    /// The RUN line's number in its file; 0 for a pipeline.
    pub number: u32,
    pub command: String,
}
