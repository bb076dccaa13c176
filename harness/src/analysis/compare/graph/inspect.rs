//! Lists every way in which two units differ under a pairing of their ops.
//!
//! This is the proof. If it reports only `Moved` and `Commuted`, then every op has one partner with
//! the same words, operands and enclosing block, and every pair that may conflict is in order.

use super::order::{Conflicts, Effects, unmoved};
use super::pairing::{Pairing, lists_ports};
use super::{Effect, Place, Unit, Value};

/// Ops are numbered as on the left, unless the name says otherwise.
pub enum Change {
    Removed(u32),
    AddedOnRight(u32),
    Reworded(u32),
    Rewired(u32),
    /// A call, branch or yield has the same operands in another order.
    Forwarded(u32),
    Commuted(u32),
    /// Its parameters are permuted, and so are their uses.
    Ports(u32),
    Rehoused(u32),
    /// `op` went past `past`, and perhaps others, with which it has no conflict.
    Moved {
        op: u32,
        past: u32,
    },
    Conflict {
        first: u32,
        second: u32,
    },
    /// A pragma or a terminator is not where it was.
    Unpinned {
        first: u32,
        second: u32,
    },
}

pub fn changes(left: &Unit<'_>, right: &Unit<'_>, pairing: &Pairing) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut is_taken = vec![false; right.ops.len()];
    for (a, b) in left.indexes().zip(&pairing.partner) {
        match b.filter(|b| !std::mem::replace(&mut is_taken[*b as usize], true)) {
            Some(b) => compare_op(left, right, pairing, (a, b), &mut changes),
            None => changes.push(Change::Removed(a)),
        }
    }
    changes.extend(
        right
            .indexes()
            .filter(|b| !is_taken[*b as usize])
            .map(Change::AddedOnRight),
    );
    if pairing.ignores_ports {
        attribute_to_ports(left, right, pairing, &mut changes);
    }

    let effects = Effects::of(left);
    for block in left
        .indexes()
        .filter(|index| left.op(*index).end > index + 1)
        .flat_map(|index| left.blocks_of(index))
    {
        let stayed = |a: &u32| {
            Some((
                *a,
                pairing.partner[*a as usize]
                    .filter(|b| is_at_home(left, right, pairing, (*a, *b)))?,
            ))
        };
        compare_order(
            &block.iter().filter_map(stayed).collect::<Vec<_>>(),
            left,
            &effects,
            &mut changes,
        );
    }
    changes
}

fn is_at_home(left: &Unit<'_>, right: &Unit<'_>, pairing: &Pairing, (a, b): (u32, u32)) -> bool {
    let (ours, theirs) = (left.op(a), right.op(b));
    pairing.partner[ours.parent as usize] == Some(theirs.parent) && ours.block == theirs.block
}

fn compare_op(
    left: &Unit<'_>,
    right: &Unit<'_>,
    pairing: &Pairing,
    (a, b): (u32, u32),
    changes: &mut Vec<Change>,
) {
    let (ours, theirs) = (left.op(a), right.op(b));
    if !is_at_home(left, right, pairing, (a, b)) {
        changes.push(Change::Rehoused(a));
    }
    // A use before its definition is legal in some regions, so it must be one on both sides or neither.
    let translated = |value: &Value| {
        Some((
            Value {
                op: pairing.partner[value.op as usize]?,
                ..*value
            },
            value.op < a,
        ))
    };
    let expected = || left.operands_of(a).iter().map(translated);
    let actual = || {
        right
            .operands_of(b)
            .iter()
            .map(|value| Some((*value, value.op < b)))
    };
    let mut is_forwarded = false;
    if !expected().eq(actual()) {
        let [mut expected, mut actual]: [Vec<_>; 2] = [expected().collect(), actual().collect()];
        let may_commute = ours
            .commutes_from
            .is_some_and(|from| expected.get(..from as usize) == actual.get(..from as usize));
        expected.sort_unstable();
        actual.sort_unstable();
        is_forwarded = expected == actual && ours.forwards;
        changes.push(match expected == actual {
            true if may_commute => Change::Commuted(a),
            true if ours.forwards => Change::Forwarded(a),
            _ => Change::Rewired(a),
        });
    }
    let is_same = left.words_of(a) == right.words_of(b)
        && (ours.results, ours.parameters) == (theirs.results, theirs.parameters)
        && left.name_of(a) == right.name_of(b);
    if !is_same && !is_forwarded {
        changes.push(Change::Reworded(a));
    }
}

/// The graphs are alike but for the order of parameters, so that is what the rewiring comes from.
/// One rewired op under an unchanged signature is more simply told as just that.
fn attribute_to_ports(
    left: &Unit<'_>,
    right: &Unit<'_>,
    pairing: &Pairing,
    changes: &mut Vec<Change>,
) {
    let (mut owners, mut rewired, mut is_reworded) = (std::collections::BTreeSet::new(), 0, false);
    for change in changes.iter() {
        match change {
            Change::Reworded(a) if left.op(*a).parameters > 0 => {
                owners.insert(*a);
                is_reworded = true;
            }
            Change::Rewired(a) | Change::Forwarded(a) | Change::Commuted(a) => {
                let theirs = pairing.partner[*a as usize].map_or(&[][..], |b| right.operands_of(b));
                let pairs = left.operands_of(*a).iter().zip(theirs);
                let swapped = pairs
                    .filter(|(x, y)| x.is_parameter && y.is_parameter && x.slot != y.slot)
                    .map(|(x, _)| x.op);
                rewired += usize::from(swapped.map(|owner| owners.insert(owner)).count() > 0);
            }
            _ => {}
        }
    }
    if is_reworded || rewired > 1 {
        changes.retain(|change| match change {
            Change::Reworded(a) => !lists_ports(left.op(*a)),
            other => !matches!(
                other,
                Change::Rewired(_) | Change::Forwarded(_) | Change::Commuted(_)
            ),
        });
        changes.extend(owners.into_iter().map(Change::Ports));
    }
}

/// `block` holds each op with its partner, in the left's order.
fn compare_order(
    block: &[(u32, u32)],
    left: &Unit<'_>,
    effects: &Effects<'_>,
    changes: &mut Vec<Change>,
) {
    if block.is_sorted_by_key(|(_, b)| *b) {
        return;
    }
    let is_effect_free = |op: u32| {
        let (effect, accesses) = effects.at(op);
        effect == Effect::None
            && accesses
                .iter()
                .all(|access| matches!(access.place, Place::Variable(_)))
    };
    let mut illegal = foldhash::HashSet::default();
    // Of an op's earlier conflicts, the one that comes last on the right.
    let mut conflicts = Conflicts::new(<(u32, u32)>::max);
    for (second, position) in block.iter().copied() {
        let (latest, first) = conflicts.next(effects.at(second), (position, second));
        if latest > position {
            let is_pinned = [first, second]
                .iter()
                .any(|op| left.op(*op).effect == Effect::Pinned);
            changes.push(if is_pinned {
                Change::Unpinned { first, second }
            } else {
                Change::Conflict { first, second }
            });
            illegal.extend([first, second]);
        }
    }

    // Only one conflict of each op is listed, so beside any, only an op without effects surely moved freely.
    let moved_freely =
        |op: u32| illegal.is_empty() || (!illegal.contains(&op) && is_effect_free(op));
    let stays = unmoved(&block.iter().map(|(_, b)| *b).collect::<Vec<_>>());
    let anchors: Vec<(u32, u32)> = block
        .iter()
        .zip(&stays)
        .filter(|(_, stays)| **stays)
        .map(|(pair, _)| *pair)
        .collect();
    for ((op, position), _) in block
        .iter()
        .zip(&stays)
        .filter(|((op, _), stays)| !**stays && moved_freely(*op))
    {
        // It is out of order with one of the two unmoved ops around it.
        let next = anchors.partition_point(|(a, _)| a < op);
        let passed_later = anchors.get(next).filter(|(_, b)| b < position);
        let past = passed_later
            .or(anchors.get(next.wrapping_sub(1)))
            .map_or(*op, |(a, _)| *a);
        // A use that passed its definition has been reported as rewired.
        if [(*op, past), (past, *op)].iter().all(|(user, source)| {
            left.operands_of(*user)
                .iter()
                .all(|value| value.op != *source)
        }) {
            changes.push(Change::Moved { op: *op, past });
        }
    }
}
