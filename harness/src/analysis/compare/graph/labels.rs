//! Hashes of single ops, from strict to lenient, by which likely partners are found.
//!
//! A unit is the dataflow graph of one file or function. An op's words are its tokens, without the
//! names of values.

use foldhash::HashMap;

use super::op::OpIndex;
use super::unit::Unit;
use super::words::{Words, mix};

/// Equal for ops that are written the same, but for the names of values.
pub fn exact(unit: &Unit<'_>, op: OpIndex) -> u64 {
    let results = u64::from(unit.op(op).results);
    unit.words_of(op)
        .iter()
        .fold(results, |hash, word| mix(hash, word.id()))
}

pub fn without_literals(unit: &Unit<'_>, op: OpIndex, words: &Words<'_>) -> u64 {
    mix_name(words.shape(unit.words_of(op)), unit, op)
}

/// Equal for ops that have the same words in any order.
pub fn unordered(unit: &Unit<'_>, op: OpIndex) -> u64 {
    unit.words_of(op)
        .iter()
        .map(|word| mix(0, word.spaced(false).id()))
        .fold(0, u64::wrapping_add)
}

/// Mixes the op's name into `hash`.
pub fn mix_name(hash: u64, unit: &Unit<'_>, op: OpIndex) -> u64 {
    unit.name_of(op)
        .bytes()
        .fold(hash, |hash, byte| mix(hash, byte.into()))
}

/// A label for every op of both sides: the exact one if the two sides have that op equally often,
/// and else the one without literals. With the constants 1, 2 against 1, 3, the 2 and the 3 get one
/// label, and the two 1s another.
pub fn without_unmatched_literals(sides: [&Unit<'_>; 2], words: &Words<'_>) -> [Vec<u64>; 2] {
    let mut surplus_on_left: HashMap<u64, i64> = HashMap::default();
    for (unit, weight) in sides.into_iter().zip([1, -1]) {
        for op in unit.indexes() {
            *surplus_on_left.entry(exact(unit, op)).or_default() += weight;
        }
    }
    of_every_op(sides, |unit, op| {
        let label = exact(unit, op);
        if surplus_on_left[&label] == 0 {
            label
        } else {
            without_literals(unit, op, words)
        }
    })
}

pub fn of_every_op(
    sides: [&Unit<'_>; 2],
    label: impl Fn(&Unit<'_>, OpIndex) -> u64,
) -> [Vec<u64>; 2] {
    sides.map(|unit| unit.indexes().map(|op| label(unit, op)).collect())
}
