//! Pairs up what it can of two graphs that really differ, so that only the change is shown.

use std::collections::VecDeque;

use super::pairing::{exact_label, lenient_labels};
use super::words::{Words, mix};
use super::{Unit, Value};

struct Guess<'u> {
    sides: [&'u Unit<'u>; 2],
    /// For each side, each op's partner on the other.
    partners: [Vec<Option<u32>>; 2],
    users: [Vec<Vec<u32>>; 2],
    lenient: [Vec<u64>; 2],
    /// Pairs whose neighbours have yet to be looked at.
    fresh: Vec<(u32, u32)>,
}

pub fn partners(left: &Unit<'_>, right: &Unit<'_>, words: &Words<'_>) -> Vec<Option<u32>> {
    let sides = [left, right];
    let mut guess = Guess {
        sides,
        partners: sides.map(|unit| vec![None; unit.ops.len()]),
        users: sides.map(users),
        lenient: lenient_labels(sides, words),
        fresh: Vec::new(),
    };
    guess.join(0, 0);
    let everything = sides.map(|unit| unit.indexes().collect::<Vec<_>>());
    let ancestry = sides.map(ancestry);
    guess.join_by(&everything, true, |_, side, index| {
        ancestry[side][index as usize]
    });
    guess.spread();

    // What is left is paired inside blocks that correspond, in order and by ever weaker likeness.
    for parent in left
        .indexes()
        .filter(|index| left.op(*index).end > index + 1)
    {
        let Some(other) = guess.partners[0][parent as usize] else {
            continue;
        };
        let children = [
            left.blocks_of(parent).concat(),
            right.blocks_of(other).concat(),
        ];
        let block = |side: usize, index| u64::from(sides[side].op(index).block);
        guess.join_by(&children, false, |_, side, index| {
            mix(block(side, index), ancestry[side][index as usize])
        });
        guess.join_by(&children, false, |_, side, index| {
            mix(block(side, index), exact_label(sides[side], index))
        });
        guess.join_by(&children, false, |guess, side, index| {
            mix(block(side, index), guess.lenient[side][index as usize])
        });
        let name = |side: usize, index| {
            sides[side]
                .name_of(index)
                .bytes()
                .fold(block(side, index), |hash, byte| mix(hash, byte.into()))
        };
        let no_symbols = [0, 1].map(|side| {
            children[side]
                .iter()
                .copied()
                .filter(|index| !sides[side].op(*index).is_symbol)
                .collect()
        });
        guess.join_by(&no_symbols, false, |_, side, index| name(side, index));
    }
    let [partners, _] = guess.partners;
    partners
}

fn users(unit: &Unit<'_>) -> Vec<Vec<u32>> {
    let mut users = vec![Vec::new(); unit.ops.len()];
    for index in unit.indexes() {
        unit.operands_of(index)
            .iter()
            .for_each(|value| users[value.op as usize].push(index));
    }
    users
}

/// A hash of each op with all that it is computed from and lies in.
fn ancestry(unit: &Unit<'_>) -> Vec<u64> {
    let mut hashes = vec![0; unit.ops.len()];
    for index in unit.indexes().skip(1) {
        let own = mix(
            exact_label(unit, index),
            hashes[unit.op(index).parent as usize],
        );
        let operand =
            |hash, value: &Value| mix(mix(hash, hashes[value.op as usize]), value.slot.into());
        hashes[index as usize] = unit.operands_of(index).iter().fold(own, operand);
    }
    hashes
}

impl Guess<'_> {
    fn join(&mut self, a: u32, b: u32) {
        if self.partners[0][a as usize].is_none() && self.partners[1][b as usize].is_none() {
            self.partners[0][a as usize] = Some(b);
            self.partners[1][b as usize] = Some(a);
            self.fresh.push((a, b));
        }
    }

    /// Pairs the free ops among `candidates` that have equal keys: in order, or only where the key
    /// is `unique` on both sides.
    fn join_by(
        &mut self,
        candidates: &[Vec<u32>; 2],
        unique: bool,
        key: impl Fn(&Self, usize, u32) -> u64,
    ) {
        let mut groups: indexmap::IndexMap<u64, [VecDeque<u32>; 2], foldhash::fast::RandomState> =
            Default::default();
        for (side, candidates) in candidates.iter().enumerate() {
            for index in candidates
                .iter()
                .filter(|index| self.partners[side][**index as usize].is_none())
            {
                groups.entry(key(self, side, *index)).or_default()[side].push_back(*index);
            }
        }
        for [ours, theirs] in groups
            .into_values()
            .filter(|[ours, theirs]| !unique || (ours.len(), theirs.len()) == (1, 1))
        {
            if unique {
                self.join(ours[0], theirs[0]);
                continue;
            }
            let mut theirs = theirs.into_iter();
            for a in ours {
                if self.partners[0][a as usize].is_none()
                    && let Some(b) = theirs.find(|b| self.partners[1][*b as usize].is_none())
                {
                    self.join(a, b);
                    self.spread();
                }
            }
        }
    }

    /// From each new pair to its users, where they are unmistakable, and to its operands.
    fn spread(&mut self) {
        while let Some((a, b)) = self.fresh.pop() {
            let users = [
                std::mem::take(&mut self.users[0][a as usize]),
                std::mem::take(&mut self.users[1][b as usize]),
            ];
            self.join_by(&users, true, Self::by_known_operands);
            let [left, right] = self.sides;
            for (ours, theirs) in left.operands_of(a).iter().zip(right.operands_of(b)) {
                if self.lenient[0][ours.op as usize] == self.lenient[1][theirs.op as usize] {
                    self.join(ours.op, theirs.op);
                }
            }
        }
    }

    /// An op's label with its paired operands, named as on the left.
    fn by_known_operands(&self, side: usize, index: u32) -> u64 {
        let operand = |hash, value: &Value| {
            let partner = self.partners[side][value.op as usize];
            let name = if side == 0 {
                partner.map(|_| value.op)
            } else {
                partner
            };
            mix(
                mix(hash, name.map_or(u64::MAX, u64::from)),
                value.slot.into(),
            )
        };
        self.sides[side]
            .operands_of(index)
            .iter()
            .fold(self.lenient[side][index as usize], operand)
    }
}
