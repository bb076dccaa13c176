//! Lists every way in which two units differ under a pairing of their ops.
//!
//! This is the proof. If it reports only `Moved` and `Commuted`, then every op has one partner with
//! the same words, operands and enclosing block, and every pair that may conflict is in order.
//!
//! A unit is the dataflow graph of one file or function. An op's words are its tokens, without the
//! names of values. Two ops conflict if their effects forbid swapping them, as with a store and a
//! load of the same memory.

use foldhash::HashSet;

use super::conflicts::{Footprint, Footprints};
use super::moves::{self, Move, OpPair};
use super::op::{Body, Effect, Forwards, OpIndex, Place, Value};
use super::parameters::{self, Permuted};
use super::unit::Unit;

/// A proposal of which op is which. Nothing in it is trusted.
pub struct Pairing {
    /// For each op on the left, its op on the right.
    pub partners: Vec<Option<OpIndex>>,
    pub permuted: Permuted,
}

impl Pairing {
    pub fn new(partners: Vec<Option<OpIndex>>) -> Self {
        Self {
            partners,
            permuted: Permuted::Nothing,
        }
    }

    pub fn partner_of(&self, left: OpIndex) -> Option<OpIndex> {
        self.partners[left as usize]
    }
}

/// Ops are numbered as on the left, except in `RightOnly`.
#[derive(Clone, Copy)]
pub enum Mismatch {
    LeftOnly(OpIndex),
    RightOnly(OpIndex),
    OtherText(OpIndex),
    OtherBlock(OpIndex),
    OtherOperands(OpIndex),
    /// A call, branch or yield has the same operands in another order.
    OperandsPermuted(OpIndex),
    /// Its operands, or it and other parts of an op's text, commute and are in another order.
    Commuted(OpIndex),
    /// Its parameters are permuted, and so are their uses.
    ParametersPermuted(OpIndex),
    /// `op` went past `past`, and perhaps others, with which it has no conflict.
    Moved {
        op: OpIndex,
        past: OpIndex,
    },
    Conflict {
        first: OpIndex,
        second: OpIndex,
    },
    /// A conflict in which one op is a pragma or a terminator.
    PinnedOpMoved {
        first: OpIndex,
        second: OpIndex,
    },
}

pub fn mismatches(left: &Unit<'_>, right: &Unit<'_>, pairing: &Pairing) -> Vec<Mismatch> {
    let mut inspector = Inspector {
        left,
        right,
        pairing,
        footprints: [left, right].map(Footprints::new),
        found: Vec::new(),
    };
    inspector.check_ops();
    if pairing.permuted != Permuted::Nothing {
        parameters::attribute(left, right, pairing, &mut inspector.found);
    }
    for block in left.blocks() {
        inspector.check_order(&block);
    }
    inspector.found
}

struct Inspector<'u> {
    left: &'u Unit<'u>,
    right: &'u Unit<'u>,
    pairing: &'u Pairing,
    /// For each side, each op's effects together with those of all that is inside it.
    footprints: [Footprints<'u>; 2],
    found: Vec<Mismatch>,
}

/// An operand, numbered as on the right.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Operand {
    value: Value,
    /// It is used before its definition where that order counts. That can be legal, as in a
    /// region of an unknown op, so it must be so on both sides or neither.
    is_used_early: bool,
}

impl Inspector<'_> {
    /// Checks that the pairing is one to one, and that partners are the same op.
    fn check_ops(&mut self) {
        let mut is_taken = vec![false; self.right.ops.len()];
        for left in self.left.indexes() {
            match self.pairing.partner_of(left) {
                Some(right) if !is_taken[right as usize] => {
                    is_taken[right as usize] = true;
                    self.check_op(OpPair { left, right });
                }
                _ => self.found.push(Mismatch::LeftOnly(left)),
            }
        }
        for right in self.right.indexes() {
            if !is_taken[right as usize] {
                self.found.push(Mismatch::RightOnly(right));
            }
        }
    }

    fn check_op(&mut self, pair: OpPair) {
        if !self.is_in_same_block(pair) {
            self.found.push(Mismatch::OtherBlock(pair.left));
        }
        let in_operands = self.compare_operands(pair);
        self.found.extend(in_operands);
        // The types that a call lists are permuted along with its operands.
        if matches!(in_operands, Some(Mismatch::OperandsPermuted(_))) {
            return;
        }
        if !self.is_written_the_same(pair) {
            self.found.push(Mismatch::OtherText(pair.left));
        } else if in_operands.is_none()
            && self.left.op(pair.left).written_order != self.right.op(pair.right).written_order
        {
            self.found.push(Mismatch::Commuted(pair.left));
        }
    }

    fn is_in_same_block(&self, pair: OpPair) -> bool {
        let (a, b) = (self.left.op(pair.left), self.right.op(pair.right));
        self.pairing.partner_of(a.parent) == Some(b.parent) && a.block == b.block
    }

    fn is_written_the_same(&self, OpPair { left, right }: OpPair) -> bool {
        let (a, b) = (self.left.op(left), self.right.op(right));
        self.left.words_of(left) == self.right.words_of(right)
            && a.results == b.results
            && a.parameters == b.parameters
            && a.body == b.body
            && a.is_sealed == b.is_sealed
            && self.left.name_of(left) == self.right.name_of(right)
    }

    fn compare_operands(&self, OpPair { left, right }: OpPair) -> Option<Mismatch> {
        let expected = self.left.operands_of(left).iter().map(|value| {
            let op = self.pairing.partner_of(value.op)?;
            Some(Operand {
                value: Value { op, ..*value },
                is_used_early: is_used_early(self.left, *value, left),
            })
        });
        let actual = self.right.operands_of(right).iter().map(|value| {
            Some(Operand {
                value: *value,
                is_used_early: is_used_early(self.right, *value, right),
            })
        });
        if expected.clone().eq(actual.clone()) {
            return None;
        }
        let mut expected: Vec<_> = expected.collect();
        let mut actual: Vec<_> = actual.collect();
        let op = self.left.op(left);
        let may_commute = (0..)
            .zip(expected.iter().zip(&actual))
            .all(|(position, (a, b))| a == b || op.commuting.contains(&position));
        expected.sort_unstable();
        actual.sort_unstable();
        let is_permuted = expected == actual;
        if is_permuted && may_commute {
            Some(Mismatch::Commuted(left))
        } else if is_permuted && op.forwards != Forwards::Nowhere {
            Some(Mismatch::OperandsPermuted(left))
        } else {
            Some(Mismatch::OtherOperands(left))
        }
    }

    /// Checks the order of those ops of `block` that are in the same block on the right.
    fn check_order(&mut self, block: &[OpIndex]) {
        let block: Vec<OpPair> = block
            .iter()
            .filter_map(|&left| {
                Some(OpPair {
                    left,
                    right: self.pairing.partner_of(left)?,
                })
            })
            .filter(|pair| self.is_in_same_block(*pair))
            .collect();
        if block.is_sorted_by_key(|pair| pair.right) {
            return;
        }
        let parent = self.left.op(block[0].left).parent;
        match self.left.op(parent).body {
            Body::Sequence | Body::Graph => self.check_moves(&block),
            Body::Operands => self.found.push(Mismatch::Commuted(block[0].left)),
            Body::Table => {}
        }
    }

    fn check_moves(&mut self, block: &[OpPair]) {
        let in_conflict = self.check_conflicts(block);
        for Move { op, past } in moves::fewest(block) {
            // Only one conflict of each op is listed. So once there is any, only an op without
            // effects is sure to have moved freely.
            let moved_freely = in_conflict.is_empty()
                || (!in_conflict.contains(&op) && is_effect_free(self.footprints[0].of(op)));
            // A use that passed its definition has been reported as having other operands.
            if moved_freely && !self.must_follow(op, past) && !self.must_follow(past, op) {
                self.found.push(Mismatch::Moved { op, past });
            }
        }
    }

    /// Reports each op that passed one with which it conflicts, and returns all the ops reported.
    fn check_conflicts(&mut self, block: &[OpPair]) -> HashSet<OpIndex> {
        let [of_left, of_right] = &self.footprints;
        let mut passed = moves::past_conflicts(block, |pair| of_left.of(pair.left));
        // An op's effects can depend on its place, as those of a loop after a pragma do.
        if passed.is_empty() {
            passed = moves::past_conflicts(block, |pair| of_right.of(pair.right));
        }
        let is_pinned = |op| matches!(self.left.op(op).effect, Effect::Pinned | Effect::Pragma);
        for &[first, second] in &passed {
            self.found.push(if is_pinned(first) || is_pinned(second) {
                Mismatch::PinnedOpMoved { first, second }
            } else {
                Mismatch::Conflict { first, second }
            });
        }
        passed.into_iter().flatten().collect()
    }

    fn must_follow(&self, user: OpIndex, source: OpIndex) -> bool {
        let mut operands = self.left.operands_of(user).iter();
        operands.any(|value| value.op == source) && self.left.keeps_order_of(source, user)
    }
}

fn is_used_early(unit: &Unit<'_>, value: Value, user: OpIndex) -> bool {
    value.op > user && unit.keeps_order_of(value.op, user)
}

fn is_effect_free(footprint: Footprint<'_>) -> bool {
    footprint.effect == Effect::None
        && footprint
            .accesses
            .iter()
            .all(|access| matches!(access.place, Place::Variable(_)))
}
