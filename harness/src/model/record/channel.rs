//! The things of a case that are compared one by one, and what pairs them between two runs.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Observation, Outcome, Step};
use crate::base::digest::Digest;

/// What pairs a step with the same step of another run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepKey {
    pub line: u32,
    pub command: String,
    /// Which of the line's equal commands it is, from 0.
    pub occurrence: usize,
}

/// One thing that is compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channel {
    /// Whether the step runs at all.
    Start(StepKey),
    Stdout(StepKey),
    Stderr(StepKey),
    Exit(StepKey),
    /// A file as the step left it.
    Written(StepKey, String),
    /// A file as the script left it.
    File(String),
    ScriptStdout,
    ScriptStderr,
}

impl Channel {
    pub fn step(&self) -> Option<&StepKey> {
        match self {
            Self::Start(key)
            | Self::Stdout(key)
            | Self::Stderr(key)
            | Self::Exit(key)
            | Self::Written(key, _) => Some(key),
            Self::File(_) | Self::ScriptStdout | Self::ScriptStderr => None,
        }
    }

    pub fn is_stderr(&self) -> bool {
        matches!(self, Self::Stderr(_) | Self::ScriptStderr)
    }
}

impl Observation {
    pub fn steps_by_key(&self) -> IndexMap<StepKey, &Step> {
        let mut occurrences: HashMap<(u32, String), usize> = HashMap::new();
        let mut steps = IndexMap::new();
        for step in &self.steps {
            let command = step.command();
            let occurrence = occurrences.entry((step.line, command.clone())).or_default();
            let key = StepKey {
                line: step.line,
                command,
                occurrence: *occurrence,
            };
            *occurrence += 1;
            steps.insert(key, step);
        }
        steps
    }
}

/// The hashes of all that must be the same in every run of a case. That leaves out standard error,
/// which may vary.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    pub transcript: Option<Digest>,
    /// For each step, the hash of its written files; `None` if it was not observed.
    written: Vec<Option<Digest>>,
}

impl Fingerprint {
    pub fn of(outcome: &Outcome) -> Self {
        let steps = outcome
            .finished()
            .iter()
            .flat_map(|run| &run.steps)
            .map(Step::hash_of_written)
            .collect();
        Self {
            transcript: outcome.sha256,
            written: steps,
        }
    }

    /// A step that was not observed agrees with any other in its written files.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut steps = self.written.iter().zip(&other.written);
        self.transcript == other.transcript
            && steps.all(|(own, other)| own.is_none() || other.is_none() || own == other)
    }
}

impl Outcome {
    /// Whether the two did the same, apart from their standard error.
    pub fn agrees_with(&self, other: &Self) -> bool {
        Fingerprint::of(self).agrees_with(&Fingerprint::of(other))
    }
}
