//! What samebits has to say about a case or a run. Findings are data; errors mean it could not work.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::compare::Excerpt;
use crate::diagnose::catalog::Sought;
use crate::record::{Explanation, Variation};
use crate::text::list;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Rename,
    OpOrder,
    SymbolOrder,
    OperandOrder,
    EffectOrder,
    ParameterOrder,
    ByteOrder,
    Float,
    Value,
    Structure,
    Check,
    Crash,
    Diagnostic,
    Timeout,
    Unstable,
    Golden,
    Dependency,
    Build,
    Emulator,
    /// A configuration or test that cannot be run as written.
    Configuration,
    /// samebits was interrupted, or could not record a case.
    Harness,
}

impl Kind {
    /// Whether outputs that differ only in this way are proved to be the same program.
    pub fn is_equivalent(self) -> bool {
        self <= Kind::OperandOrder
    }

    /// Whether `allow:` and `known:` may name it. What was not tested can never be accepted.
    pub fn can_be_accepted(self) -> bool {
        self <= Kind::Unstable
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Failing,
    Allowed,
    Known,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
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
            || (self.step.is_some() && matches!(self.kind, Kind::Crash | Kind::Diagnostic | Kind::Check))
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

/// The gravest is the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It stopped the build or the tests.
    Error,
    /// Something was switched off.
    Warning,
    Note,
}

/// Something wrong with the run as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunFinding {
    pub kind: Kind,
    pub name: String,
    pub severity: Severity,
    pub targets: Vec<String>,
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// What sort of thing is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sought: Option<Sought>,
    /// Where the missing thing was looked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searched: Vec<String>,
    /// What was there and would not do: another version, or another architecture's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instead: Vec<String>,
    /// The cases that it cost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// The line of the project that asks for the missing thing, or at which the tool failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The whole logs in which it showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_line: Option<u64>,
    /// No case could run on its targets because of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blocks_target: bool,
}

impl RunFinding {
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

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Follows the logs that it names from the folder `old` to `new`.
    pub fn move_logs(&mut self, old: &str, new: &str) {
        for text in self.logs.iter_mut().chain(&mut self.fix).filter(|_| !old.is_empty()) {
            *text = text.replace(old, new);
        }
    }

    pub fn at_line(self, log_line: u64) -> Self {
        Self { log_line: Some(log_line), ..self }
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

    /// The finding that `error` carries, or else one made of its text.
    pub fn from_error(error: anyhow::Error, kind: Kind, name: &str) -> Self {
        error.downcast().unwrap_or_else(|other| Self::error(kind, name, format!("{other:#}")))
    }
}

impl fmt::Display for RunFinding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for RunFinding {}
