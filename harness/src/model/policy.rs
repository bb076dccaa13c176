//! What a project accepts without failing a run.

use std::collections::HashSet;

use globset::{Glob, GlobMatcher};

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

    /// An entry with the case's own id comes before any pattern.
    pub fn known_entry(&self, case: &str, kind: Kind) -> Option<&Known> {
        let mut entries = self.known.iter().filter(|known| known.kind == kind);
        let exact = entries.clone().find(|known| known.case == case);
        exact.or_else(|| entries.find(|known| known.names(case)))
    }

    /// The entries for a project whose cases have `ids`. What is a case's id is no pattern.
    pub fn known_among(&self, ids: &[&str]) -> Vec<Known> {
        let ids: HashSet<&str> = ids.iter().copied().collect();
        let mut entries = self.known.clone();
        for known in entries
            .iter_mut()
            .filter(|known| ids.contains(known.case.as_str()))
        {
            known.pattern = None;
        }
        entries
    }
}

/// An entry under `known:`, which accepts one kind of finding in one case, or in all that match.
#[derive(Clone)]
pub struct Known {
    pub case: String,
    /// `case`, if it is taken as a pattern.
    pub pattern: Option<GlobMatcher>,
    pub kind: Kind,
    pub reason: String,
}

impl Known {
    /// `None` for a text that can only be an id. `*` also matches `/`.
    pub fn pattern_of(case: &str) -> Option<GlobMatcher> {
        if !case.contains(['*', '?', '[', '{']) {
            return None;
        }
        Glob::new(case).ok().map(|glob| glob.compile_matcher())
    }

    pub fn names(&self, id: &str) -> bool {
        self.case == id
            || self
                .pattern
                .as_ref()
                .is_some_and(|pattern| pattern.is_match(id))
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_comes_before_a_pattern_and_is_never_taken_for_one() {
        let entry = |case: &str| Known {
            case: case.to_owned(),
            pattern: Known::pattern_of(case),
            kind: Kind::Float,
            reason: String::new(),
        };
        let mut policy = Policy {
            known: Vec::from(
                ["p=tile::*", "p=tile::in/a", "q::[ab]", "r::[ab]", "s::["].map(entry),
            ),
            ..Policy::default()
        };
        policy.known = policy.known_among(&["q::[ab]", "q::a", "r::a"]);
        for (id, expected) in [
            ("p=tile::in/a", Some("p=tile::in/a")),
            ("p=tile::in/deep/b", Some("p=tile::*")),
            ("p=tiles::a", None),
            ("q::[ab]", Some("q::[ab]")),
            ("q::a", None),
            ("r::a", Some("r::[ab]")),
            ("s::[", Some("s::[")),
        ] {
            assert_eq!(
                policy
                    .known_entry(id, Kind::Float)
                    .map(|known| known.case.as_str()),
                expected
            );
            assert!(!policy.accepts(id, Kind::Value));
        }
    }
}
