//! Pairs what ops it can of two graphs that are not isomorphic, so that only the change is shown.
//!
//! It is greedy. Ops with a unique ancestry are paired first, each pair spreads to its users and
//! operands, and what remains is paired block by block.
//!
//! A unit is the dataflow graph of one file or function. An op's ancestry is a hash of it with all
//! that it is computed from and lies in.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::labels;
use super::op::{Body, OpIndex, ROOT};
use super::unit::Unit;
use super::words::{Words, mix};

/// An index into the arrays that hold something for each side.
type Side = usize;
const LEFT: Side = 0;
const RIGHT: Side = 1;

/// Some ops of each side.
type Candidates = [Vec<OpIndex>; 2];

/// What two ops in corresponding blocks may have in common.
#[derive(Clone, Copy)]
enum Likeness {
    /// They are computed from the same things; see [`ancestry`].
    Ancestry,
    Text,
    TextWithoutLiterals,
    Name,
}

struct Matcher<'u> {
    units: [&'u Unit<'u>; 2],
    /// For each side, each op's partner on the other.
    partners: [Vec<Option<OpIndex>>; 2],
    users: [Vec<Vec<OpIndex>>; 2],
    ancestry: [Vec<u64>; 2],
    /// A hash of each op's text, without its literals unless both sides have the op equally often.
    labels_without_unmatched: [Vec<u64>; 2],
    /// Pairs whose neighbours have yet to be looked at.
    worklist: Vec<(OpIndex, OpIndex)>,
}

/// For each op on the left, its op on the right.
pub fn partners(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>) -> Vec<Option<OpIndex>> {
    let units = [left, right];
    let mut matcher = Matcher {
        units,
        partners: units.map(|unit| vec![None; unit.ops.len()]),
        users: units.map(users),
        ancestry: units.map(ancestry),
        labels_without_unmatched: labels::without_unmatched_literals(units, words),
        worklist: Vec::new(),
    };
    matcher.pair(ROOT, ROOT);
    matcher.pair_by_unique_ancestry();
    for parent in left.parents() {
        matcher.pair_children_of(parent);
    }
    let [partners, _] = matcher.partners;
    partners
}

/// For each op, the ops that use its results or parameters.
fn users(unit: &Unit<'_>) -> Vec<Vec<OpIndex>> {
    let mut users = vec![Vec::new(); unit.ops.len()];
    for user in unit.indexes() {
        for value in unit.operands_of(user) {
            users[value.op as usize].push(user);
        }
    }
    users
}

/// A hash of each op with all that it is computed from and lies in.
fn ancestry(unit: &Unit<'_>) -> Vec<u64> {
    let mut hashes = vec![0; unit.ops.len()];
    for op in unit.indexes().skip(1) {
        let mut hash = mix(labels::exact(unit, op), hashes[unit.op(op).parent as usize]);
        for value in unit.operands_of(op) {
            hash = mix(mix(hash, hashes[value.op as usize]), value.slot.into());
        }
        hashes[op as usize] = hash;
    }
    hashes
}

impl Matcher<'_> {
    fn is_unpaired(&self, side: Side, op: OpIndex) -> bool {
        self.partners[side][op as usize].is_none()
    }

    fn pair(&mut self, left: OpIndex, right: OpIndex) {
        if self.is_unpaired(LEFT, left) && self.is_unpaired(RIGHT, right) {
            self.partners[LEFT][left as usize] = Some(right);
            self.partners[RIGHT][right as usize] = Some(left);
            self.worklist.push((left, right));
        }
    }

    fn pair_by_unique_ancestry(&mut self) {
        let everything = self.units.map(|unit| unit.indexes().collect());
        let groups = self.group_unpaired(&everything, |side, op| self.ancestry[side][op as usize]);
        self.pair_unique(groups);
        self.propagate();
    }

    /// Pairs what is left inside two ops that correspond, in order and by ever weaker likeness.
    fn pair_children_of(&mut self, parent: OpIndex) {
        let Some(partner) = self.partners[LEFT][parent as usize] else {
            return;
        };
        let mut children = [
            self.units[LEFT].children_of(parent),
            self.units[RIGHT].children_of(partner),
        ];
        for likeness in [
            Likeness::Ancestry,
            Likeness::Text,
            Likeness::TextWithoutLiterals,
        ] {
            self.pair_in_order(&children, likeness);
        }
        // Two functions are not the same one just because both are functions.
        for (unit, children) in self.units.iter().zip(&mut children) {
            children.retain(|op| !unit.op(*op).is_symbol);
        }
        self.pair_in_order(&children, Likeness::Name);
    }

    fn pair_in_order(&mut self, candidates: &Candidates, likeness: Likeness) {
        let groups =
            self.group_unpaired(candidates, |side, op| self.key_in_block(side, op, likeness));
        for [left_ops, right_ops] in groups {
            let mut right_ops = right_ops.into_iter();
            for left in left_ops {
                if self.is_unpaired(LEFT, left)
                    && let Some(right) = right_ops.find(|right| self.is_unpaired(RIGHT, *right))
                {
                    self.pair(left, right);
                    self.propagate();
                }
            }
        }
    }

    /// Pairs the groups that have exactly one op on each side.
    fn pair_unique(&mut self, groups: Vec<Candidates>) {
        for [left_ops, right_ops] in groups {
            if let ([left], [right]) = (&left_ops[..], &right_ops[..]) {
                self.pair(*left, *right);
            }
        }
    }

    /// Goes from each new pair to its users, where they are unmistakable, and to its operands.
    fn propagate(&mut self) {
        while let Some((left, right)) = self.worklist.pop() {
            let users = [
                std::mem::take(&mut self.users[LEFT][left as usize]),
                std::mem::take(&mut self.users[RIGHT][right as usize]),
            ];
            let groups = self.group_unpaired(&users, |side, op| self.key_with_operands(side, op));
            self.pair_unique(groups);

            let left_operands = self.units[LEFT].operands_of(left);
            let right_operands = self.units[RIGHT].operands_of(right);
            for (a, b) in left_operands.iter().zip(right_operands) {
                if self.labels_without_unmatched[LEFT][a.op as usize]
                    == self.labels_without_unmatched[RIGHT][b.op as usize]
                {
                    self.pair(a.op, b.op);
                }
            }
            self.pair_rest_of_text(left, right);
            self.pair_parents(left, right);
        }
    }

    /// Pairs the parts of two ops' own text, such as the sides of a `+`.
    fn pair_rest_of_text(&mut self, left: OpIndex, right: OpIndex) {
        if self.units[LEFT].op(left).body != Body::Operands {
            return;
        }
        let parts = [
            self.units[LEFT].children_of(left),
            self.units[RIGHT].children_of(right),
        ];
        let groups = self.group_unpaired(&parts, |side, op| self.key_with_operands(side, op));
        for [left_ops, right_ops] in groups {
            for (a, b) in left_ops.into_iter().zip(right_ops) {
                self.pair(a, b);
            }
        }
    }

    /// Basic blocks all look alike, and so do many sums, so they are known by what is in them.
    fn pair_parents(&mut self, left: OpIndex, right: OpIndex) {
        let (a, b) = (
            self.units[LEFT].op(left).parent,
            self.units[RIGHT].op(right).parent,
        );
        let parent = self.units[LEFT].op(a);
        if (parent.is_sealed || parent.body == Body::Operands)
            && self.labels_without_unmatched[LEFT][a as usize]
                == self.labels_without_unmatched[RIGHT][b as usize]
        {
            self.pair(a, b);
        }
    }

    /// The unpaired candidates, grouped by `key` in order of first appearance.
    fn group_unpaired(
        &self,
        candidates: &Candidates,
        key: impl Fn(Side, OpIndex) -> u64,
    ) -> Vec<Candidates> {
        let mut groups: IndexMap<u64, Candidates, RandomState> = IndexMap::default();
        for side in [LEFT, RIGHT] {
            for &op in &candidates[side] {
                if self.is_unpaired(side, op) {
                    groups.entry(key(side, op)).or_default()[side].push(op);
                }
            }
        }
        groups.into_values().collect()
    }

    fn key_in_block(&self, side: Side, op: OpIndex, likeness: Likeness) -> u64 {
        let unit = self.units[side];
        let block = u64::from(unit.op(op).block);
        match likeness {
            Likeness::Ancestry => mix(block, self.ancestry[side][op as usize]),
            Likeness::Text => mix(block, labels::exact(unit, op)),
            Likeness::TextWithoutLiterals => {
                mix(block, self.labels_without_unmatched[side][op as usize])
            }
            Likeness::Name => labels::mix_name(block, unit, op),
        }
    }

    /// A hash of an op's label and of its operands, which are numbered as on the left if paired.
    fn key_with_operands(&self, side: Side, op: OpIndex) -> u64 {
        let mut hash = self.labels_without_unmatched[side][op as usize];
        for value in self.units[side].operands_of(op) {
            let source = match self.partners[side][value.op as usize] {
                None => u64::MAX,
                Some(_) if side == LEFT => value.op.into(),
                Some(partner) => partner.into(),
            };
            hash = mix(mix(hash, source), value.slot.into());
        }
        hash
    }
}
