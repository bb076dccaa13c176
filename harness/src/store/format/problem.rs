//! A problem outside any one test case, such as a missing dependency or a failed build, as runs and
//! histories store it. It is a twin of `model::problem::Problem`, so that the stored JSON stays the
//! same when the model changes.

use serde::{Deserialize, Serialize};

use crate::model::kind::Kind;
use crate::model::location;
use crate::model::problem::{self, DependencyKind, Severity};

#[derive(Serialize, Deserialize)]
pub struct Problem {
    kind: Kind,
    /// What it is about: a dependency, a tool, or a stage such as `build`.
    name: String,
    severity: Severity,
    targets: Vec<String>,
    message: String,
    /// Lines to show as they are, such as what a program printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    /// What sort of thing is missing, such as a program or a library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sought: Option<DependencyKind>,
    /// Where the missing thing was looked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    searched: Vec<String>,
    /// What was there and would not do: another version, or another architecture's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    instead: Vec<String>,
    /// The ids of the cases that could not be tested because of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cases: Vec<String>,
    /// The project's line that asks for the missing thing, or at which a tool failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    /// The paths of the logs in which it showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    logs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log_line: Option<u64>,
    /// No case could run on `targets` because of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    blocks_target: bool,
}

impl From<&problem::Problem> for Problem {
    fn from(problem: &problem::Problem) -> Self {
        let problem::Problem {
            kind,
            name,
            severity,
            targets,
            message,
            output,
            fix,
            sought,
            searched,
            instead,
            cases,
            location,
            logs,
            log_line,
            blocks_target,
        } = problem;
        Self {
            kind: *kind,
            name: name.clone(),
            severity: *severity,
            targets: targets.clone(),
            message: message.clone(),
            output: output.clone(),
            fix: fix.clone(),
            sought: *sought,
            searched: searched.clone(),
            instead: instead.clone(),
            cases: cases.clone(),
            location: location.as_ref().map(Into::into),
            logs: logs.clone(),
            log_line: *log_line,
            blocks_target: *blocks_target,
        }
    }
}

impl From<Problem> for problem::Problem {
    fn from(stored: Problem) -> Self {
        let Problem {
            kind,
            name,
            severity,
            targets,
            message,
            output,
            fix,
            sought,
            searched,
            instead,
            cases,
            location,
            logs,
            log_line,
            blocks_target,
        } = stored;
        Self {
            kind,
            name,
            severity,
            targets,
            message,
            output,
            fix,
            sought,
            searched,
            instead,
            cases,
            location: location.map(Into::into),
            logs,
            log_line,
            blocks_target,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Location {
    file: String,
    line: u32,
}

impl From<&location::Location> for Location {
    fn from(location: &location::Location) -> Self {
        let location::Location { file, line } = location;
        Self {
            file: file.clone(),
            line: *line,
        }
    }
}

impl From<Location> for location::Location {
    fn from(stored: Location) -> Self {
        let Location { file, line } = stored;
        Self { file, line }
    }
}
