//! What went wrong outside any one case: a missing dependency, a failed build, a full disk.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::kind::Kind;
use crate::model::location::Location;

/// The name of a problem that blames the build as a whole.
const WHOLE_BUILD: &str = "build";

/// What sort of thing was looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DependencyKind {
    Program,
    Cmake,
    PkgConfig,
    Python,
    Library,
    Header,
}

impl DependencyKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Program => "program",
            Self::Cmake => "CMake package",
            Self::PkgConfig => "pkg-config module",
            Self::Python => "Python module",
            Self::Library => "library",
            Self::Header => "header",
        }
    }
}

/// In order from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It stopped the build or the tests.
    Error,
    /// Something was switched off.
    Warning,
    Note,
}

/// A problem is put into words where it arises, because a stored run keeps those words. No logic
/// looks inside `message` or `fix` to decide anything.
#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: Kind,
    /// What it is about: a dependency, a tool, or a stage such as `build`.
    pub name: String,
    pub severity: Severity,
    pub targets: Vec<String>,
    pub message: String,
    /// Lines to show as they are, such as what a program printed.
    pub output: Vec<String>,
    pub fix: Option<String>,
    /// What sort of thing is missing.
    pub sought: Option<DependencyKind>,
    /// Where the missing thing was looked for.
    pub searched: Vec<String>,
    /// What was there and would not do: another version, or another architecture's.
    pub instead: Vec<String>,
    /// The cases that could not be tested because of it.
    pub cases: Vec<String>,
    /// The line of the project that asks for the missing thing, or at which the tool failed.
    pub location: Option<Location>,
    /// The paths of the whole logs in which it showed.
    pub logs: Vec<String>,
    /// The number of the log's line at which it showed.
    pub log_line: Option<u64>,
    /// No case could run on its targets because of it.
    pub blocks_target: bool,
}

impl Problem {
    pub fn error(kind: Kind, name: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            severity: Severity::Error,
            targets: Vec::new(),
            message: message.into(),
            output: Vec::new(),
            fix: None,
            sought: None,
            searched: Vec::new(),
            instead: Vec::new(),
            cases: Vec::new(),
            location: None,
            logs: Vec::new(),
            log_line: None,
            blocks_target: false,
        }
    }

    /// One that blames the build as a whole, because no dependency or line is known to be at fault.
    pub fn of_whole_build(message: impl Into<String>) -> Self {
        Self::error(Kind::Build, WHOLE_BUILD, message)
    }

    pub fn is_of_whole_build(&self) -> bool {
        self.kind == Kind::Build && self.name == WHOLE_BUILD
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether `other` is this problem, recorded again by another piece of the run, like a shard.
    pub fn is_repeated_by(&self, other: &Self) -> bool {
        // The rest may name that piece's own logs and cases.
        self.name == other.name
            && self.targets == other.targets
            && self.message == other.message
            && self.output == other.output
    }

    /// Points the paths of its logs at the folder `new`, to which they were copied from `old`.
    pub fn move_logs(&mut self, old: &str, new: &str) {
        if old.is_empty() {
            return;
        }
        for text in self.logs.iter_mut().chain(&mut self.fix) {
            *text = text.replace(old, new);
        }
    }

    pub fn at_line(self, log_line: u64) -> Self {
        Self {
            log_line: Some(log_line),
            ..self
        }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn on(mut self, target: &str) -> Self {
        self.targets.push(target.to_owned());
        self
    }

    pub fn with_fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn with_output(mut self, output: Vec<String>) -> Self {
        self.output = output;
        self
    }

    /// The problem that `error` carries, or else one made of its text.
    pub fn from_error(error: anyhow::Error, kind: Kind, name: &str) -> Self {
        error
            .downcast()
            .unwrap_or_else(|other| Self::error(kind, name, format!("{other:#}")))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
