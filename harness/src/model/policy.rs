//! What a project accepts without failing a run.

use crate::model::dialect::OpDefinitions;
use crate::model::kind::Kind;

/// What does not fail a run. A run keeps a copy, so that it can be judged again alone.
#[derive(Clone, Default)]
pub struct Policy {
    /// The kinds of finding that are accepted in every case.
    pub allow: Vec<Kind>,
    pub known: Vec<Known>,
    pub ops: Declared,
}

impl Policy {
    pub fn accepts(&self, case: &str, kind: Kind) -> bool {
        self.allow.contains(&kind) || self.known_entry(case, kind).is_some()
    }

    pub fn known_entry(&self, case: &str, kind: Kind) -> Option<&Known> {
        let mut entries = self.known.iter();
        entries.find(|known| known.case == case && known.kind == kind)
    }
}

/// An entry under `known:`, which accepts one kind of finding in one case.
#[derive(Clone)]
pub struct Known {
    pub case: String,
    pub kind: Kind,
    pub reason: String,
}

/// What a project says about its own ops.
#[derive(Clone, Default)]
pub struct Declared {
    /// The ops that the user declares free of effects. `dialect.*` names a whole dialect.
    pub pure: Vec<String>,
    pub commutative: Vec<String>,
    /// From the project's `.td` files. The two lists override them.
    pub definitions: OpDefinitions,
}

impl Declared {
    /// Whether `name` can stand in either list, as `dialect.op`, `dialect.*` and `ns::function`
    /// can.
    pub fn is_valid_name(name: &str) -> bool {
        pattern!(r"^[\w$]+((\.|::)[\w$]+)*(\.\*)?$").is_match(name)
    }

    pub fn is_pure(&self, op: &str) -> bool {
        is_listed(op, &self.pure)
    }

    pub fn is_commutative(&self, op: &str) -> bool {
        is_listed(op, &self.commutative)
    }
}

fn is_listed(op: &str, patterns: &[String]) -> bool {
    patterns
        .iter()
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => op.starts_with(prefix),
            None => op == pattern,
        })
}
