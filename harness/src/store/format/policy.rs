//! What a project accepts without failing a run. `run.json` stores it, so that the run can be
//! judged again without the configuration. The types mirror `model::policy`, to keep changes there
//! out of the file's format.

use serde::{Deserialize, Serialize};

use super::{OpDefinitions, convert_all};
use crate::model::kind::Kind;
use crate::model::policy;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// The kinds of finding that are accepted in every test case.
    allow: Vec<Kind>,
    known: Vec<Known>,
    ops: Declared,
}

impl From<&policy::Policy> for Policy {
    fn from(policy: &policy::Policy) -> Self {
        let policy::Policy { allow, known, ops } = policy;
        Self {
            allow: allow.clone(),
            known: convert_all(known),
            ops: ops.into(),
        }
    }
}

impl From<Policy> for policy::Policy {
    fn from(stored: Policy) -> Self {
        let Policy { allow, known, ops } = stored;
        Self {
            allow,
            known: convert_all(known),
            ops: ops.into(),
        }
    }
}

/// An entry under `known:`, which accepts one kind of finding in the case with the id `case`, or in
/// those that match it.
#[derive(Serialize, Deserialize)]
struct Known {
    case: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_pattern: bool,
    kind: Kind,
    reason: String,
}

impl From<&policy::Known> for Known {
    fn from(known: &policy::Known) -> Self {
        let policy::Known {
            case,
            pattern,
            kind,
            reason,
        } = known;
        Self {
            case: case.clone(),
            is_pattern: pattern.is_some(),
            kind: *kind,
            reason: reason.clone(),
        }
    }
}

impl From<Known> for policy::Known {
    fn from(stored: Known) -> Self {
        let Known {
            case,
            is_pattern,
            kind,
            reason,
        } = stored;
        let pattern = if is_pattern {
            Self::pattern_of(&case)
        } else {
            None
        };
        Self {
            case,
            pattern,
            kind,
            reason,
        }
    }
}

/// Ops, as `dialect.op` or `dialect.*`, that the user declares free of side effects (pure) or
/// commutative. Moving the former, or swapping the latter's operands, leaves a program equivalent.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Declared {
    pure: Vec<String>,
    commutative: Vec<String>,
    #[serde(skip_serializing_if = "OpDefinitions::is_empty")]
    definitions: OpDefinitions,
}

impl From<&policy::Declared> for Declared {
    fn from(declared: &policy::Declared) -> Self {
        let policy::Declared {
            pure,
            commutative,
            definitions,
        } = declared;
        Self {
            pure: pure.clone(),
            commutative: commutative.clone(),
            definitions: definitions.into(),
        }
    }
}

impl From<Declared> for policy::Declared {
    fn from(stored: Declared) -> Self {
        let Declared {
            pure,
            commutative,
            definitions,
        } = stored;
        Self {
            pure,
            commutative,
            definitions: definitions.into(),
        }
    }
}
