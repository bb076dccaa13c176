//! The stored form of a problem outside any one test case, such as a missing dependency or a failed
//! build.
//!
//! The fields are documented on `model::problem::Problem`.

use serde::{Deserialize, Serialize};

use crate::model::kind::Kind;
use crate::model::location;
use crate::model::problem::{self, DependencyKind, Severity};

#[derive(Serialize, Deserialize)]
pub struct Problem {
    kind: Kind,
    name: String,
    severity: Severity,
    targets: Vec<String>,
    message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sought: Option<DependencyKind>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    searched: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    instead: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cases: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    logs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log_line: Option<u64>,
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
