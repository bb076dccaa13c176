//! The stored form of what one test case did on one target, or of the obstacle that kept it from
//! being tested.
//!
//! The fields are documented on `Outcome` and `Obstacle` in `model::record`.

use serde::{Deserialize, Serialize};

use super::observation::Observation;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;
use crate::model::record::{self, Skip, TestResult};

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    result: TestResult,
    sha256: Option<Digest>,
    milliseconds: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    observation: Option<Observation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    obstacle: Option<Obstacle>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    skipped_by: Option<String>,
    #[serde(default, skip_serializing_if = "is_directive")]
    skip: Skip,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rejection: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lacks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unchecked: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warm: Vec<String>,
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
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Obstacle {
    kind: Kind,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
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
