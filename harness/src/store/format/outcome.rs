//! What one test case did on one target, as `run.json` stores it. The types repeat those of
//! `model::record`, so that the model can change without breaking the runs that users have kept.

use serde::{Deserialize, Serialize};

use super::activity::Unseen;
use super::convert_all;
use super::observation::Observation;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;
use crate::model::record::{self, Skip, TestResult};

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    result: TestResult,
    /// The hash of the transcript. `None` if there is nothing to compare.
    sha256: Option<Digest>,
    milliseconds: u64,
    /// The exit status and outputs of the case's script, if that was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    observation: Option<Observation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    obstacle: Option<Obstacle>,
    /// The REQUIRES or UNSUPPORTED directive that made the case unsupported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    skipped_by: Option<String>,
    /// Why it is unsupported: by such a directive, because only other targets have the test or the
    /// pass, or because it is no shell test. With any other result this means nothing.
    #[serde(default, skip_serializing_if = "is_directive")]
    skip: Skip,
    /// For a case that tries one compiler pass on an input: the diagnostic that turned the input
    /// down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rejection: Option<String>,
    /// The missing lit features that make it unsupported, apart from those that name a machine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lacks: Vec<String>,
    /// The missing helper, such as FileCheck, that would have decided the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unchecked: Option<String>,
    /// The names of the tools that ran in a reused process, to save QEMU's start-up time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warm: Vec<String>,
    /// What could not be observed of its steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unseen: Vec<Unseen>,
    /// It is the outcome of an earlier run with the same inputs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reused: bool,
}

/// `Directive` is the default, which even a case that was not skipped has, so it is not written.
fn is_directive(skip: &Skip) -> bool {
    *skip == Skip::Directive
}

impl From<&record::Outcome> for Outcome {
    fn from(outcome: &record::Outcome) -> Self {
        let record::Outcome {
            result,
            sha256,
            milliseconds,
            observation,
            obstacle,
            skipped_by,
            skip,
            rejection,
            lacks,
            unchecked,
            warm,
            is_reused,
            unseen,
        } = outcome;
        Self {
            result: *result,
            sha256: *sha256,
            milliseconds: *milliseconds,
            observation: observation.as_ref().map(Into::into),
            obstacle: obstacle.as_ref().map(Into::into),
            skipped_by: skipped_by.clone(),
            skip: *skip,
            rejection: rejection.clone(),
            lacks: lacks.clone(),
            unchecked: unchecked.clone(),
            warm: warm.clone(),
            reused: *is_reused,
            unseen: convert_all(unseen),
        }
    }
}

impl From<Outcome> for record::Outcome {
    fn from(stored: Outcome) -> Self {
        let Outcome {
            result,
            sha256,
            milliseconds,
            observation,
            obstacle,
            skipped_by,
            skip,
            rejection,
            lacks,
            unchecked,
            warm,
            unseen,
            reused,
        } = stored;
        Self {
            result,
            sha256,
            milliseconds,
            observation: observation.map(Into::into),
            obstacle: obstacle.map(Into::into),
            skipped_by,
            skip,
            rejection,
            lacks,
            unchecked,
            warm,
            is_reused: reused,
            unseen: convert_all(unseen),
        }
    }
}

/// Why a case could not be tested.
#[derive(Clone, Serialize, Deserialize)]
struct Obstacle {
    kind: Kind,
    message: String,
    /// The thing that was missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// What sort of thing that is, such as a program or a library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sought: Option<DependencyKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

impl From<&record::Obstacle> for Obstacle {
    fn from(obstacle: &record::Obstacle) -> Self {
        let record::Obstacle {
            kind,
            message,
            name,
            sought,
            fix,
        } = obstacle;
        Self {
            kind: *kind,
            message: message.clone(),
            name: name.clone(),
            sought: *sought,
            fix: fix.clone(),
        }
    }
}

impl From<Obstacle> for record::Obstacle {
    fn from(stored: Obstacle) -> Self {
        let Obstacle {
            kind,
            message,
            name,
            sought,
            fix,
        } = stored;
        Self {
            kind,
            message,
            name,
            sought,
            fix,
        }
    }
}
