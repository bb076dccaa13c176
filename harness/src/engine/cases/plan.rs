//! What a case does on one target: the script that it runs, or the reason why it runs none.

use std::path::PathBuf;

use crate::model::record::Skip;
use crate::toolchain::shell::Variables;

/// The running case's own folder. Each script has that folder open as `WORK_DESCRIPTOR`, so this
/// one path names a different folder for each target and case, with no mount and no privilege.
pub const WORK_FOLDER: &str = "/proc/self/fd/200";

#[derive(Clone)]
pub enum Plan {
    Run(Script),
    Unsupported {
        /// The directive that rules the target out, or another reason.
        directive: String,
        /// The features that the test requires and the target does not have.
        lacks: Vec<String>,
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
#[derive(Clone, Default)]
pub struct Script {
    pub lines: Vec<ScriptLine>,
    /// Shell variables for the paths that are not safe to write into a command.
    pub variables: Variables,
    /// The test is XFAIL on this target.
    pub expects_failure: bool,
    /// Whether the target's name was filled in for `{target}`, and so has to be masked.
    pub names_target: bool,
    /// Whether `a; b` stops when `a` fails. In a RUN line it does not, as in lit.
    pub stops_at_any_failure: bool,
    /// Whether `pipefail` is off, so that a pipe's status is only its last command's.
    pub without_pipefail: bool,
    /// Assignments for the shell to export.
    pub exports: Vec<String>,
    /// Replaces the host's PATH.
    pub search_path: Option<String>,
    /// A folder, and the files in it that are copied to where the script starts.
    pub copies: Option<(PathBuf, Vec<String>)>,
}

#[derive(Clone)]
pub struct ScriptLine {
    /// The RUN line's number in its file; 0 for a pipeline.
    pub number: u32,
    pub command: String,
}
