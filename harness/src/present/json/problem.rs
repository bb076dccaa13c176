//! The JSON of a finding about a whole run or log and not one test case, such as a missing
//! dependency or a failed build.
//!
//! docs/commands.md describes the document, under "JSON".

use serde::Serialize;

use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::{DependencyKind, Problem, Severity};
use crate::model::run_finding::RunFinding;

#[derive(Serialize)]
pub struct ProblemJson {
    kind: Kind,
    /// What it is about: a dependency, a tool, or a stage such as `build`.
    name: String,
    severity: Severity,
    /// Empty if it is about no target in particular.
    targets: Vec<String>,
    message: String,
    /// Lines to show as they are, such as what a program printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    /// What sort of thing is missing, such as a program or a header.
    #[serde(skip_serializing_if = "Option::is_none")]
    sought: Option<DependencyKind>,
    /// Where the missing thing was looked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    searched: Vec<String>,
    /// What was there and would not do: another version, or another architecture's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instead: Vec<String>,
    /// The ids of the cases that could not be tested because of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<String>,
    /// The line of the project that asks for the missing thing, or at which a tool failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
    /// The paths of the logs in which it showed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    logs: Vec<String>,
    /// The number of the log's line at which it showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    log_line: Option<u64>,
    /// No case could run on its targets because of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    blocks_target: bool,
}

#[derive(Serialize)]
pub struct LocationJson {
    file: String,
    line: u32,
}

impl From<Problem> for ProblemJson {
    fn from(problem: Problem) -> Self {
        Self {
            kind: problem.kind,
            name: problem.name,
            severity: problem.severity,
            targets: problem.targets,
            message: problem.message,
            output: problem.output,
            fix: problem.fix,
            sought: problem.sought,
            searched: problem.searched,
            instead: problem.instead,
            cases: problem.cases,
            location: problem.location.as_ref().map(LocationJson::from),
            logs: problem.logs,
            log_line: problem.log_line,
            blocks_target: problem.blocks_target,
        }
    }
}

impl From<&RunFinding> for ProblemJson {
    fn from(finding: &RunFinding) -> Self {
        Problem::from(finding).into()
    }
}

impl From<&Location> for LocationJson {
    fn from(location: &Location) -> Self {
        Self {
            file: location.file.clone(),
            line: location.line,
        }
    }
}
