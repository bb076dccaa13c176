//! Lists every way in which two units differ under a pairing of their ops.
//!
//! This is the proof. If it reports only `Moved` and `Commuted`, then every op has one partner with
//! the same words, operands and enclosing block, and every pair that may conflict is in order.
//!
//! A unit is the dataflow graph of one file or function. An op's words are its tokens, without the
//! names of values. Two ops conflict if their effects forbid swapping them, as with a store and a
//! load of the same memory.

use std::cmp;
use std::collections::BTreeSet;

use foldhash::HashSet;

use super::conflicts::{Conflicts, Footprint, Footprints};
use super::moves::{self, Move, OpPair};
use super::unit::{Effect, OpIndex, Place, Unit, Value};

/// A proposal of which op is which. Nothing in it is trusted.
pub struct Pairing {
    /// For each op on the left, its op on the right.
    pub partners: Vec<Option<OpIndex>>,
    /// The ops could be paired only by letting parameters change places. The mismatches that this
    /// causes are then reported as `ParametersPermuted`.
    pub ignores_parameter_order: bool,
}

impl Pairing {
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
    /// The operands of a commutative op are swapped.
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
        found: Vec::new(),
    };
    inspector.check_ops();
    if pairing.ignores_parameter_order {
        inspector.attribute_to_parameters();
    }
    // An op's footprint is its effects together with those of all that is inside it.
    let footprints = Footprints::new(left);
    for block in left.blocks() {
        inspector.check_order(&block, &footprints);
    }
    inspector.found
}

struct Inspector<'u> {
    left: &'u Unit<'u>,
    right: &'u Unit<'u>,
    pairing: &'u Pairing,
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
        if let Some(mismatch) = self.compare_operands(pair) {
            self.found.push(mismatch);
            // The types that a call lists are permuted along with its operands.
            if matches!(mismatch, Mismatch::OperandsPermuted(_)) {
                return;
            }
        }
        if !self.is_written_the_same(pair) {
            self.found.push(Mismatch::OtherText(pair.left));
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
        let may_commute = op
            .commutes_from
            .is_some_and(|from| expected.get(..from as usize) == actual.get(..from as usize));
        expected.sort_unstable();
        actual.sort_unstable();
        let is_permuted = expected == actual;
        if is_permuted && may_commute {
            Some(Mismatch::Commuted(left))
        } else if is_permuted && op.forwards_operands {
            Some(Mismatch::OperandsPermuted(left))
        } else {
            Some(Mismatch::OtherOperands(left))
        }
    }

    /// Replaces the mismatches that permuted parameters cause, in operands and signatures, with one
    /// `ParametersPermuted` for each op that owns such parameters.
    fn attribute_to_parameters(&mut self) {
        let mut owners = BTreeSet::new();
        let mut is_signature_changed = false;
        let mut changed_users = 0;
        for mismatch in &self.found {
            match *mismatch {
                Mismatch::OtherText(op) if self.left.op(op).parameters > 0 => {
                    owners.insert(op);
                    is_signature_changed = true;
                }
                Mismatch::OtherOperands(op)
                | Mismatch::OperandsPermuted(op)
                | Mismatch::Commuted(op) => {
                    let of_this_user = self.owners_of_exchanged_parameters(op);
                    changed_users += usize::from(!of_this_user.is_empty());
                    owners.extend(of_this_user);
                }
                _ => {}
            }
        }
        // One op with other operands under an unchanged signature is better reported as just that.
        if !is_signature_changed && changed_users <= 1 {
            return;
        }
        self.found.retain(|mismatch| match *mismatch {
            Mismatch::OtherText(op) => !self.left.op(op).follows_parameter_order(),
            Mismatch::OtherOperands(_) | Mismatch::OperandsPermuted(_) | Mismatch::Commuted(_) => {
                false
            }
            _ => true,
        });
        self.found
            .extend(owners.into_iter().map(Mismatch::ParametersPermuted));
    }

    /// The ops of which `user` takes one parameter where its partner takes another.
    fn owners_of_exchanged_parameters(&self, user: OpIndex) -> Vec<OpIndex> {
        let Some(partner) = self.pairing.partner_of(user) else {
            return Vec::new();
        };
        let operands = self
            .left
            .operands_of(user)
            .iter()
            .zip(self.right.operands_of(partner));
        operands
            .filter(|(a, b)| a.is_parameter && b.is_parameter && a.slot != b.slot)
            .map(|(a, _)| a.op)
            .collect()
    }

    /// Checks the order of those ops of `block` that are in the same block on the right.
    fn check_order(&mut self, block: &[OpIndex], footprints: &Footprints<'_>) {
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
        let in_conflict = self.check_conflicts(&block, footprints);
        for Move { op, past } in moves::fewest(&block) {
            // Only one conflict of each op is listed. So once there is any, only an op without
            // effects is sure to have moved freely.
            let moved_freely = in_conflict.is_empty()
                || (!in_conflict.contains(&op) && is_effect_free(footprints.of(op)));
            // A use that passed its definition has been reported as having other operands.
            if moved_freely && !self.must_follow(op, past) && !self.must_follow(past, op) {
                self.found.push(Mismatch::Moved { op, past });
            }
        }
    }

    /// Reports each op that passed one with which it conflicts, and returns all the ops reported.
    fn check_conflicts(
        &mut self,
        block: &[OpPair],
        footprints: &Footprints<'_>,
    ) -> HashSet<OpIndex> {
        let mut in_conflict = HashSet::default();
        // The block is walked in the left's order. An op has passed an earlier one with which it
        // conflicts exactly if the last of those on the right comes after it there.
        let later_on_the_right =
            |a: OpPair, b: OpPair| cmp::max_by_key(a, b, |pair| (pair.right, pair.left));
        let mut conflicts = Conflicts::new(later_on_the_right);
        for pair in block {
            let latest = conflicts.visit(footprints.of(pair.left), *pair);
            if latest.right <= pair.right {
                continue;
            }
            let (first, second) = (latest.left, pair.left);
            let is_pinned = |op| self.left.op(op).effect == Effect::Pinned;
            if is_pinned(first) || is_pinned(second) {
                self.found.push(Mismatch::PinnedOpMoved { first, second });
            } else {
                self.found.push(Mismatch::Conflict { first, second });
            }
            in_conflict.extend([first, second]);
        }
        in_conflict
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
