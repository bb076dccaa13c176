//! What a project accepts without failing a run.

use serde::{Deserialize, Serialize};

use crate::model::kind::Kind;

/// What does not fail a run. A run keeps a copy, so that it can be judged again alone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub allow: Vec<Kind>,
    pub known: Vec<Known>,
    pub ops: Declared,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub case: String,
    pub kind: Kind,
    pub reason: String,
}

/// Ops that the user vouches for. `dialect.*` names a whole dialect.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    pub pure: Vec<String>,
    pub commutative: Vec<String>,
}
