//! What samebits has to say about a case or a run. Findings are data; errors mean it could not work.

use serde::Serialize;

use crate::base::text::list;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::location::Location;
use crate::model::problem::Problem;
use crate::model::record::{Explanation, Variation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Failing,
    Allowed,
    Known,
}

/// Something wrong with one case.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub status: Status,
    /// The missing thing, a crash's signature, or a diagnostic's op.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Those that differ from the reference, or on which the failure happened.
    pub targets: Vec<String>,
    pub message: String,
    /// For a difference: the targets that agree with each other, the reference's group first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Vec<String>>,
    /// What findings with one cause have in common, such as the function in which a tool crashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// For an unstable case: what `--shake` found the output to depend on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub varies_with: Vec<Variation>,
    /// Ops that, declared pure, would make the outputs equivalent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs_pure: Vec<String>,
    /// The step or file in which it showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
    /// Lines that a program printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Why a known finding is accepted, in the configuration's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reproduce: String,
    /// The command that would investigate it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Box<Explanation>>,
}

impl Finding {
    /// Its targets; for a difference, as `x86_64 ≠ aarch64, s390x`.
    pub fn sides(&self) -> String {
        match self.groups.as_slice() {
            [] => list(&self.targets),
            groups => groups.iter().map(list).collect::<Vec<_>>().join(" ≠ "),
        }
    }

    /// Whether `why` can follow it into a step.
    pub fn can_be_traced(&self) -> bool {
        !self.groups.is_empty()
            || self.kind == Kind::Unstable
            || (self.step.is_some()
                && matches!(self.kind, Kind::Crash | Kind::Diagnostic | Kind::Check))
    }

    pub fn new(kind: Kind, targets: Vec<String>, message: impl Into<String>) -> Self {
        Self {
            kind,
            status: Status::Failing,
            name: None,
            targets,
            message: message.into(),
            groups: Vec::new(),
            signature: None,
            varies_with: Vec::new(),
            needs_pure: Vec::new(),
            step: None,
            location: None,
            excerpts: Vec::new(),
            output: Vec::new(),
            cause: None,
            fix: None,
            reason: None,
            reproduce: String::new(),
            next: None,
            why: None,
        }
    }
}

impl Problem {
    /// A failure that was read from a log, where there is no case to carry it.
    pub fn of_case(finding: Finding) -> Self {
        let name = finding.name.unwrap_or_else(|| finding.kind.to_string());
        Self {
            output: finding.output,
            location: finding.location,
            fix: finding.fix,
            ..Self::error(finding.kind, name, finding.message)
        }
    }
}
