//! The JSON of a finding about a whole run or log.

use serde::Serialize;

use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::{DependencyKind, Problem, Severity};
use crate::model::run_finding::RunFinding;

#[derive(Serialize)]
pub struct ProblemJson {
    kind: Kind,
    name: String,
    severity: Severity,
    targets: Vec<String>,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sought: Option<DependencyKind>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    searched: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    instead: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cases: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    logs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_line: Option<u64>,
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
