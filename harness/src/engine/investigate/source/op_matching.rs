//! Pairs the ops of two outputs by what they compute, whatever their values are called. This tells
//! `samebits why` which ops changed places, so that it can blame the code that created them.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::engine::investigate::ir::{Module, Value};

/// Where the ops of one output are in another. An op is known by its position in printed order.
pub struct Matching {
    /// For each op of `ours`, its position in `theirs`. `None` if that does not have it.
    counterparts: Vec<Option<usize>>,
}

impl Matching {
    /// Ops that look alike are paired in order.
    pub fn new(ours: &Module, theirs: &Module) -> Self {
        let mut unpaired: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for (position, fingerprint) in fingerprints(theirs).into_iter().enumerate() {
            unpaired.entry(fingerprint).or_default().push_back(position);
        }
        let counterparts = fingerprints(ours)
            .iter()
            .map(|fingerprint| unpaired.get_mut(fingerprint)?.pop_front())
            .collect();
        Self { counterparts }
    }

    pub fn is_unmatched(&self, op: usize) -> bool {
        self.counterparts[op].is_none()
    }

    /// Whether the other output has these two in the opposite order.
    pub fn are_swapped(&self, a: usize, b: usize) -> bool {
        match (self.counterparts[a], self.counterparts[b]) {
            (Some(their_a), Some(their_b)) => (a < b) != (their_a < their_b),
            _ => false,
        }
    }
}

/// For each op, a hash of its text and of the ops that its operands come from.
fn fingerprints(module: &Module) -> Vec<u64> {
    let mut of_values: HashMap<Value, u64> = HashMap::new();
    let mut of_ops = Vec::new();
    for op in module.top.preorder() {
        let operands: Vec<Option<u64>> = op
            .operands
            .iter()
            .map(|value| of_values.get(value).copied())
            .collect();
        let result_types = module.types_of(&op.results);
        let fingerprint = hash((&op.name, &op.head, &op.tail, operands, result_types));
        for (index, value) in op.defined_values().enumerate() {
            of_values.insert(*value, hash((fingerprint, index)));
        }
        of_ops.push(fingerprint);
    }
    of_ops
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(first: &str, second: &str, used: &str) -> Module {
        let text = format!(
            r#""m"() ({{
  %0 = "{first}"() : () -> i8
  %1 = "{second}"() : () -> i8
  "use"({used}) : (i8) -> ()
}}) : () -> ()"#
        );
        Module::parse(&text).unwrap()
    }

    #[test]
    fn an_op_is_known_by_what_it_computes() {
        let ours = module("a", "b", "%0");
        for (theirs, expected) in [
            (module("b", "a", "%1"), [Some(0), Some(2), Some(1), Some(3)]),
            (module("b", "a", "%0"), [Some(0), Some(2), Some(1), None]),
            (module("a", "c", "%0"), [Some(0), Some(1), None, Some(3)]),
        ] {
            assert_eq!(Matching::new(&ours, &theirs).counterparts, expected);
        }
    }
}
