//! Pairs the ops of two units in two passes over each, if every value is defined before it is used.
//!
//! That is the usual case, and it is many times faster than the search for an isomorphism, which
//! is still needed for cycles and for some graphs with many look-alike ops. An op's fingerprint is
//! a hash of it with all that it is computed from and all that is computed from it.

use foldhash::HashMap;

use super::op::{OpIndex, ROOT};
use super::unit::Unit;
use super::words::mix;
use super::{conflicts, labels};

/// For each op on the left, its op on the right. The units must have equally many ops.
pub fn partners(left: &Unit<'_>, right: &Unit<'_>) -> Option<Vec<Option<OpIndex>>> {
    let (of_left, of_right) = (fingerprints(left)?, fingerprints(right)?);
    if of_left[ROOT as usize] != of_right[ROOT as usize] {
        return None;
    }
    let mut unused = unused_ops_by_fingerprint(right, &of_right);
    let mut partners = vec![None; left.ops.len()];
    // Backwards, an op that is used, or that holds others, has got its partner from those.
    for op in left.indexes().rev() {
        let partner = match partners[op as usize] {
            Some(partner) => partner,
            None => unused.get_mut(&of_left[op as usize])?.pop()?,
        };
        partners[op as usize] = Some(partner);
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
    Some(hashes)
}

/// The ops that nothing uses and that hold nothing. Each list is in the unit's order.
fn unused_ops_by_fingerprint(unit: &Unit<'_>, fingerprints: &[u64]) -> HashMap<u64, Vec<OpIndex>> {
    let mut is_used = vec![false; unit.ops.len()];
    for value in &unit.operands {
        is_used[value.op as usize] = true;
    }
    let mut unused: HashMap<u64, Vec<OpIndex>> = HashMap::default();
    for op in unit.indexes() {
        if !is_used[op as usize] && !unit.has_children(op) {
            unused
                .entry(fingerprints[op as usize])
                .or_default()
                .push(op);
        }
    }
    unused
}
