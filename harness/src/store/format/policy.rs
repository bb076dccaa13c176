//! The stored form of what a project accepts without failing a run: its configuration's `allow:`
//! and `known:`, and the ops that it declares pure or commutative.
//!
//! The fields are documented on `Policy`, `Known` and `Declared` in `model::policy`.

use serde::{Deserialize, Serialize};

use super::convert_all;
use crate::model::kind::Kind;
use crate::model::policy;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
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

#[derive(Serialize, Deserialize)]
struct Known {
    case: String,
    kind: Kind,
    reason: String,
}

impl From<&policy::Known> for Known {
    fn from(known: &policy::Known) -> Self {
        let policy::Known { case, kind, reason } = known;
        Self {
            case: case.clone(),
            kind: *kind,
            reason: reason.clone(),
        }
    }
}

impl From<Known> for policy::Known {
    fn from(stored: Known) -> Self {
        let Known { case, kind, reason } = stored;
        Self { case, kind, reason }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Declared {
    pure: Vec<String>,
    commutative: Vec<String>,
}

impl From<&policy::Declared> for Declared {
    fn from(declared: &policy::Declared) -> Self {
        let policy::Declared { pure, commutative } = declared;
        Self {
            pure: pure.clone(),
            commutative: commutative.clone(),
        }
    }
}

impl From<Declared> for policy::Declared {
    fn from(stored: Declared) -> Self {
        let Declared { pure, commutative } = stored;
        Self { pure, commutative }
    }
}
