//! Proposes which op on the left is which on the right, by the strictest rule that fits.
//!
//! A unit is the dataflow graph of one file or function. The ops of two units are paired by
//! position, or else by an isomorphism under each tolerance (what may differ) in turn, or else by a
//! guess. `inspect` checks the proposal, so a poor one can blur a report, but cannot prove anything
//! false.

use super::encoding::{Literals, Tolerance, encode, node_count};
use super::inspect::{self, Pairing};
use super::unit::{OpIndex, Unit};
use super::words::Words;
use super::{guess, isomorphism};

/// The search for an isomorphism must choose among look-alike ops, and starts again if a choice
/// leads nowhere. A graph gets this many retries divided by its number of ops, as each costs a
/// whole search.
const RETRY_BUDGET: usize = 200_000;
const MOST_RETRIES: usize = 200;

const STRICT: Tolerance = Tolerance {
    commuted_operands: false,
    any_order: false,
    literals: Literals::None,
    permuted_parameters: false,
};
const REARRANGED: Tolerance = Tolerance {
    commuted_operands: true,
    any_order: true,
    ..STRICT
};

/// In the order in which they are tried, so that the mildest explanation wins.
const TOLERANCES: [Tolerance; 7] = [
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
        permuted_parameters: true,
        ..REARRANGED
    },
    // Strict again: without literals all constants of a type look alike, and it takes the order of
    // operands and of effects to tell them apart.
    Tolerance {
        literals: Literals::Any,
        ..STRICT
    },
];

pub fn propose(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>) -> Pairing {
    if left.ops.len() == right.ops.len() && node_count(left) == node_count(right) {
        if left.indexes().all(|op| is_in_place(left, right, op)) {
            return by_position(left);
        }
        for tolerance in TOLERANCES {
            let Some(pairing) = by_isomorphism(left, right, words, tolerance) else {
                continue;
            };
            // Only this tolerance ignores the literals of ops that have an exact twin, so it may
            // pair each with a look-alike instead.
            if tolerance.literals == Literals::Any {
                return or_by_position(left, right, pairing);
            }
            return pairing;
        }
    }
    let guessed = Pairing {
        partners: guess::partners(left, right, words),
        ignores_parameter_order: false,
    };
    or_by_position(left, right, guessed)
}

/// Whether the op at `index` is the same on both sides, give or take commuted operands.
///
/// An op's words are its tokens, with a marker in place of each value's name. Parameters have
/// markers too, so their number needs no check of its own.
fn is_in_place(left: &Unit<'_>, right: &Unit<'_>, index: OpIndex) -> bool {
    let (a, b) = (left.op(index), right.op(index));
    let (left_operands, right_operands) = (left.operands_of(index), right.operands_of(index));
    // `Some(0)` says that all the operands commute. This is a shortcut for `a + b` against `b + a`;
    // any other permutation is left to the search.
    let is_commuted =
        || a.commutes_from == Some(0) && left_operands.iter().eq(right_operands.iter().rev());
    a.parent == b.parent
        && a.block == b.block
        && a.results == b.results
        && left.words_of(index) == right.words_of(index)
        && (left_operands == right_operands || is_commuted())
}

fn by_position(left: &Unit<'_>) -> Pairing {
    Pairing {
        partners: left.indexes().map(Some).collect(),
        ignores_parameter_order: false,
    }
}

/// `None` if there is no isomorphism, or if the search ran out of retries.
fn by_isomorphism(
    left: &Unit<'_>,
    right: &Unit<'_>,
    words: &Words<'_>,
    tolerance: Tolerance,
) -> Option<Pairing> {
    let graphs = encode([left, right], words, tolerance);
    let retries = (RETRY_BUDGET / left.ops.len()).min(MOST_RETRIES);
    let nodes = isomorphism::find(&graphs, retries as u64)?;
    // `nodes[n]` is the partner of the left's node `n`. Each side counts from 0 with its ops first,
    // so an op's node is its index. Only a collision of hashes could pair one with a parameter.
    let partners = nodes[..left.ops.len()]
        .iter()
        .map(|node| right.indexes().contains(node).then_some(*node))
        .collect();
    Some(Pairing {
        partners,
        // Lets `inspect` report one permutation, and not every use that it changes.
        ignores_parameter_order: tolerance.permuted_parameters,
    })
}

/// `proposed`, unless pairing the ops by position leaves fewer mismatches. A lenient pairing can
/// see moves where every op is in its place.
fn or_by_position(left: &Unit<'_>, right: &Unit<'_>, proposed: Pairing) -> Pairing {
    let in_place = by_position(left);
    let cost = |pairing| inspect::mismatches(left, right, pairing).len();
    if left.ops.len() == right.ops.len() && cost(&in_place) < cost(&proposed) {
        in_place
    } else {
        proposed
    }
}
