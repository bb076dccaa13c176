//! Pairs the ops of two units in a few passes over each, if every value is defined before it is used.
//!
//! That is the usual case, and it is many times faster than the search for an isomorphism, which
//! is still needed for cycles and for some graphs with many look-alike ops. An op's fingerprint is
//! a hash of it with all that it is computed from and all that is computed from it.

use super::op::{OpIndex, ROOT};
use super::unit::Unit;
use super::words::mix;
use super::{conflicts, labels};
use crate::analysis::compare::sides::on_both;

/// For each op on the left, its op on the right. The units must have equally many ops.
pub fn partners(left: &Unit<'_>, right: &Unit<'_>) -> Option<Vec<Option<OpIndex>>> {
    let [of_left, of_right] = on_both([left, right], left.ops.len(), fingerprints);
    let (of_left, of_right) = (of_left?, of_right?);
    if of_left[ROOT as usize] != of_right[ROOT as usize] {
        return None;
    }
    let mut partners = vec![None; left.ops.len()];
    let sides = [(left, &of_left), (right, &of_right)];
    let [left_ends, right_ends] = on_both(sides, left.ops.len(), |(unit, hashes)| {
        sorted_ends(unit, hashes)
    });
    for ((_, op), (_, partner)) in left_ends.into_iter().zip(right_ends) {
        partners[op as usize] = Some(partner);
    }
    // Backwards, an op that is used, or that holds others, has got its partner from those.
    for op in left.indexes().rev() {
        let partner = partners[op as usize]?;
        partners[left.op(op).parent as usize] = Some(right.op(partner).parent);
        for (a, b) in left.operands_of(op).iter().zip(right.operands_of(partner)) {
            partners[a.op as usize] = Some(b.op);
        }
    }
    Some(partners)
}

/// `None` if a value is used before its definition.
fn fingerprints(unit: &Unit<'_>) -> Option<Vec<u64>> {
    // No legal reorder changes these counts, and they tell apart equal loads around a store.
    let mut hashes = conflicts::counts(unit);
    for (index, op) in unit.indexes().zip(&unit.ops).skip(1) {
        let place = mix(hashes[op.parent as usize], op.block.into());
        let mut hash = mix(
            mix(hashes[index as usize], place),
            labels::exact(unit, index),
        );
        for value in unit.operands_of(index) {
            if value.op > index {
                return None;
            }
            hash = mix(mix(hash, hashes[value.op as usize]), value.slot.into());
        }
        hashes[index as usize] = hash;
    }
    // Sums, so that the order of an op's users and contents does not count.
    for (index, op) in unit.indexes().zip(&unit.ops).skip(1).rev() {
        let hash = hashes[index as usize];
        let sources = unit.operands_of(index).iter().map(|value| value.op);
        for (position, source) in (0..).zip([op.parent].into_iter().chain(sources)) {
            let sum = &mut hashes[source as usize];
            *sum = sum.wrapping_add(mix(hash, position));
        }
    }
    // Two look-alike ops that nothing uses may differ in what else uses their operands.
    for (index, op) in unit.indexes().zip(&unit.ops).skip(1) {
        let sources = unit.operands_of(index).iter().map(|value| value.op);
        hashes[index as usize] = sources
            .chain([op.parent])
            .fold(hashes[index as usize], |hash, source| {
                mix(hash, hashes[source as usize])
            });
    }
    Some(hashes)
}

/// The ops that nothing uses and that hold nothing, after their fingerprints.
fn sorted_ends(unit: &Unit<'_>, fingerprints: &[u64]) -> Vec<(u64, OpIndex)> {
    let mut is_used = vec![false; unit.ops.len()];
    for value in &unit.operands {
        is_used[value.op as usize] = true;
    }
    let ends = unit
        .indexes()
        .filter(|op| !is_used[*op as usize] && !unit.has_children(*op));
    let mut sorted: Vec<_> = ends.map(|op| (fingerprints[op as usize], op)).collect();
    sorted.sort_unstable();
    sorted
}
