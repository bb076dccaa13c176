//! Proposes which op on the left is which on the right, by the strictest rule that fits.
//!
//! A unit is the dataflow graph of one file or function. The ops of two units are paired by
//! position, or else by fingerprints, or else by an isomorphism under each tolerance (what may
//! differ) in turn, or else by a guess. `inspect` checks the proposal, so a poor one can blur a
//! report, but cannot prove anything false.

use super::encoding::{Literals, Tolerance, encode, node_count};
use super::inspect::{self, Mismatch, Pairing};
use super::op::OpIndex;
use super::parameters::Permuted;
use super::unit::Unit;
use super::words::Words;
use super::{fingerprint, guess, isomorphism};

/// The search for an isomorphism must choose among look-alike ops, and starts again if a choice
/// leads nowhere. A graph gets this many retries divided by its number of ops, as each costs a
/// whole search.
const RETRY_BUDGET: usize = 200_000;
const MOST_RETRIES: usize = 200;

const STRICT: Tolerance = Tolerance {
    commuted_operands: false,
    any_order: false,
    literals: Literals::None,
    permuted: Permuted::Nothing,
};
const REARRANGED: Tolerance = Tolerance {
    commuted_operands: true,
    any_order: true,
    ..STRICT
};

/// In the order in which they are tried, so that the mildest explanation wins.
const TOLERANCES: [Tolerance; 8] = [
    STRICT,
    Tolerance {
        commuted_operands: true,
        ..STRICT
    },
    Tolerance {
        any_order: true,
        ..STRICT
    },
    REARRANGED,
    Tolerance {
        literals: Literals::Unmatched,
        ..REARRANGED
    },
    Tolerance {
        literals: Literals::Unmatched,
        permuted: Permuted::Parameters,
        ..REARRANGED
    },
    Tolerance {
        literals: Literals::Unmatched,
        permuted: Permuted::ParametersAndResults,
        ..REARRANGED
    },
    // Strict again: without literals all constants of a type look alike, and it takes the order of
    // operands and of effects to tell them apart.
    Tolerance {
        literals: Literals::Any,
        ..STRICT
    },
];

/// A pairing, and the ways in which two units differ under it.
pub struct Inspected {
    pub pairing: Pairing,
    pub mismatches: Vec<Mismatch>,
}

pub fn propose(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>) -> Inspected {
    if left.ops.len() == right.ops.len() && node_count(left) == node_count(right) {
        if left.indexes().all(|op| is_in_place(left, right, op)) {
            return by_position(left, right);
        }
        if let Some(only_moved) = by_fingerprints(left, right) {
            return only_moved;
        }
        for tolerance in TOLERANCES {
            let Some(found) = by_isomorphism(left, right, words, tolerance) else {
                continue;
            };
            // Only this tolerance ignores the literals of ops that have an exact twin, so it may
            // pair each with a look-alike instead.
            if tolerance.literals == Literals::Any {
                return or_by_position(left, right, found);
            }
            return found;
        }
    }
    let guessed = Pairing::new(guess::partners(left, right, words));
    or_by_position(left, right, inspected(left, right, guessed))
}

fn inspected(left: &Unit<'_>, right: &Unit<'_>, pairing: Pairing) -> Inspected {
    Inspected {
        mismatches: inspect::mismatches(left, right, &pairing),
        pairing,
    }
}

/// Whether the op at `index` is the same on both sides, give or take commuted operands.
///
/// An op's words are its tokens, with a marker in place of each value's name. Parameters have
/// markers too, so their number needs no check of its own.
fn is_in_place(left: &Unit<'_>, right: &Unit<'_>, index: OpIndex) -> bool {
    let (a, b) = (left.op(index), right.op(index));
    let (left_operands, right_operands) = (left.operands_of(index), right.operands_of(index));
    // A shortcut for `a + b` against `b + a`; any other permutation is left to the search.
    let is_commuted = || {
        a.commuting.len() == left_operands.len()
            && left_operands.iter().eq(right_operands.iter().rev())
    };
    a.parent == b.parent
        && a.block == b.block
        && a.results == b.results
        && left.words_of(index) == right.words_of(index)
        && (left_operands == right_operands || is_commuted())
}

fn by_position(left: &Unit<'_>, right: &Unit<'_>) -> Inspected {
    inspected(
        left,
        right,
        Pairing::new(left.indexes().map(Some).collect()),
    )
}

/// `None` unless the units differ only in a legal order.
fn by_fingerprints(left: &Unit<'_>, right: &Unit<'_>) -> Option<Inspected> {
    let found = inspected(
        left,
        right,
        Pairing::new(fingerprint::partners(left, right)?),
    );
    let is_move = |mismatch: &Mismatch| matches!(mismatch, Mismatch::Moved { .. });
    found.mismatches.iter().all(is_move).then_some(found)
}

/// `None` if there is no isomorphism, or if the search ran out of retries.
fn by_isomorphism(
    left: &Unit<'_>,
    right: &Unit<'_>,
    words: &Words<'_>,
    tolerance: Tolerance,
) -> Option<Inspected> {
    let graphs = encode([left, right], words, tolerance);
    let retries = (RETRY_BUDGET / left.ops.len()).min(MOST_RETRIES);
    let nodes = isomorphism::find(&graphs, retries as u64)?;
    // `nodes[n]` is the partner of the left's node `n`. Each side counts from 0 with its ops first,
    // so an op's node is its index. Only a collision of hashes could pair one with a parameter.
    let partners = nodes[..left.ops.len()]
        .iter()
        .map(|node| right.indexes().contains(node).then_some(*node))
        .collect();
    let pairing = Pairing {
        partners,
        permuted: tolerance.permuted,
    };
    Some(inspected(left, right, pairing))
}

/// `proposed`, unless pairing the ops by position leaves fewer mismatches. A lenient pairing can
/// see moves where every op is in its place.
fn or_by_position(left: &Unit<'_>, right: &Unit<'_>, proposed: Inspected) -> Inspected {
    if left.ops.len() != right.ops.len() {
        return proposed;
    }
    let in_place = by_position(left, right);
    if in_place.mismatches.len() < proposed.mismatches.len() {
        in_place
    } else {
        proposed
    }
}
