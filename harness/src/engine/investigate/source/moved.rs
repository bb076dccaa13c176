//! Pairs the ops of two outputs by what they compute, whatever their values are called.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::engine::investigate::ir::{Module, Value};

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn fingerprints(module: &Module) -> Vec<u64> {
    let mut values: HashMap<Value, u64> = HashMap::new();
    let mut fingerprints = Vec::new();
    for op in module.top.all() {
        let operands: Vec<Option<u64>> = op
            .operands
            .iter()
            .map(|value| values.get(value).copied())
            .collect();
        let own = hash((
            &op.name,
            &op.head,
            &op.tail,
            operands,
            module.types_of(&op.results),
        ));
        let defined = op
            .results
            .iter()
            .chain(op.blocks().flat_map(|block| &block.arguments));
        values.extend(
            defined
                .enumerate()
                .map(|(index, value)| (*value, hash((own, index)))),
        );
        fingerprints.push(own);
    }
    fingerprints
}

/// For each op of `ours` as printed, its position in `theirs`; `None` if it is not there.
pub fn positions(ours: &Module, theirs: &Module) -> Vec<Option<usize>> {
    let mut places: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for (position, fingerprint) in fingerprints(theirs).into_iter().enumerate() {
        places.entry(fingerprint).or_default().push_back(position);
    }
    fingerprints(ours)
        .iter()
        .map(|fingerprint| places.get_mut(fingerprint)?.pop_front())
        .collect()
}
