//! What one case did on one target.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Exit, Step, Unseen};
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Pass,
    Fail,
    /// The test is marked XFAIL, and failed as expected.
    Xfail,
    /// The test is marked XFAIL, and passed.
    Xpass,
    Unsupported,
    /// The case's compiler pass rejects the input on every target. Only a report has this result,
    /// never a record.
    NotApplicable,
    Timeout,
    /// It could not be tested, and says nothing about the compiler.
    Error,
    NotRun,
}

impl TestResult {
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Error | Self::NotRun)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Xpass | Self::Timeout)
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Why a case could not be tested.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub kind: Kind,
    pub message: String,
    /// The thing that was missing.
    pub name: Option<String>,
    /// What sort of thing it is.
    pub sought: Option<DependencyKind>,
    pub fix: Option<String>,
}

/// Compares obstacles. One is stored as a sentence, so that is compared whole, and never parsed.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ObstacleIdentity<'a>(Kind, &'a str);

impl Obstacle {
    pub fn identity(&self) -> ObstacleIdentity<'_> {
        ObstacleIdentity(self.kind, &self.message)
    }

    pub fn new(kind: Kind, message: String) -> Self {
        Self {
            kind,
            message,
            name: None,
            sought: None,
            fix: None,
        }
    }
}

/// Why a case is unsupported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// The test's own REQUIRES or UNSUPPORTED line.
    #[default]
    Directive,
    /// Only other targets have the test or the pass.
    Absent,
    /// It is a lit test in another format than a shell test.
    Format,
}

/// What a script that was started left behind.
#[derive(Clone, Debug)]
pub struct Observation {
    /// `None` if it reached its time limit.
    pub exit: Option<Exit>,
    /// The RUN line on which it ended, and that line's command.
    pub line: u32,
    pub command: String,
    pub stdout: Digest,
    pub stderr: Digest,
    /// The lines of `stderr` that no step printed, sorted and masked as a step's are. `None` if
    /// they are not compared.
    pub compared_stderr: Option<Digest>,
    /// Each start of a tool under test, in the order in which the script names them, never the
    /// order in which they started.
    pub steps: Vec<Step>,
    /// The written files that are compared, by name.
    pub files: BTreeMap<String, Digest>,
    /// Files that are not compared, but are in the transcript because the case's golden has them.
    pub ignored_files: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub result: TestResult,
    /// The hash of the transcript, which is what a golden pins.
    pub sha256: Option<Digest>,
    pub milliseconds: u64,
    pub observation: Option<Observation>,
    pub obstacle: Option<Obstacle>,
    /// The directive that made it unsupported.
    pub skipped_by: Option<String>,
    /// Means something only if the result is `Unsupported`.
    pub skip: Skip,
    /// For a case that tries one of the tool's passes: the diagnostic that turned the input down.
    pub rejection: Option<String>,
    /// The missing lit features that make it unsupported, apart from those that name a machine.
    pub lacks: Vec<String>,
    /// The missing helper, such as FileCheck, that would have decided its result. Its outputs can
    /// still be compared.
    pub unchecked: Option<String>,
    /// The tools that ran in a warm server: a process that is reused, to save starting a fresh one.
    pub warm: Vec<String>,
    /// Nothing ran. The outcome, with its time, is that of an earlier run with the same inputs.
    pub is_reused: bool,
    /// Sorted, and usually empty.
    pub unseen: Vec<Unseen>,
}

impl Outcome {
    pub fn without_running(result: TestResult) -> Self {
        Self {
            result,
            sha256: None,
            milliseconds: 0,
            observation: None,
            obstacle: None,
            skipped_by: None,
            skip: Skip::Directive,
            rejection: None,
            lacks: Vec::new(),
            unchecked: None,
            warm: Vec::new(),
            is_reused: false,
            unseen: Vec::new(),
        }
    }

    pub fn obstructed(kind: Kind, message: String) -> Self {
        Self {
            obstacle: Some(Obstacle::new(kind, message)),
            ..Self::without_running(TestResult::Error)
        }
    }

    /// What there is to compare, if it ran to its end.
    pub fn finished(&self) -> Option<&Observation> {
        if self.sha256.is_none() || self.result == TestResult::Timeout {
            return None;
        }
        self.observation.as_ref()
    }

    /// Every output that it refers to.
    pub fn digests(&self) -> BTreeSet<Digest> {
        let mut digests = BTreeSet::new();
        let Some(observed) = &self.observation else {
            return digests;
        };
        digests.extend([observed.stdout, observed.stderr]);
        digests.extend(observed.compared_stderr);
        digests.extend(observed.files.values());
        digests.extend(observed.ignored_files.values());
        for step in &observed.steps {
            digests.extend([step.stdin, step.stdout, step.stderr]);
            digests.extend(step.compared_stderr);
            if let Some(activity) = &step.activity {
                digests.extend(activity.written.iter().map(|file| file.contents));
                digests.insert(activity.read);
            }
        }
        digests
    }

    pub fn steps(&self) -> &[Step] {
        self.observation
            .as_ref()
            .map_or(&[], |observation| &observation.steps)
    }
}
