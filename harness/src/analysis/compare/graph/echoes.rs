//! Leaves out the mismatches that only repeat another, so that one changed statement is one place.
//!
//! Each that is left out has a cause that stays, and that is not equivalent either.

use foldhash::HashSet;

use super::inspect::{Mismatch, Pairing};
use super::op::{Body, OpIndex};
use super::unit::Unit;

/// Drops what is found about the parts of an op's text if the op itself differs, and about names
/// and metadata without a partner if any other op differs.
pub fn without_echoes(
    left: &Unit<'_>,
    right: &Unit<'_>,
    pairing: &Pairing,
    mut found: Vec<Mismatch>,
) -> Vec<Mismatch> {
    let mut changed_left = HashSet::default();
    let mut changed_right = HashSet::default();
    for mismatch in &found {
        match *mismatch {
            Mismatch::LeftOnly(op) | Mismatch::OtherText(op) if !is_in_table(left, op) => {
                changed_left.insert(op);
                changed_right.extend(pairing.partner_of(op));
            }
            Mismatch::RightOnly(op) if !is_in_table(right, op) => {
                changed_right.insert(op);
            }
            _ => {}
        }
    }
    let has_cause = !changed_left.is_empty() || !changed_right.is_empty();
    let is_echo = |unit: &Unit<'_>, changed: &HashSet<OpIndex>, op: OpIndex| {
        let whole = unit.whole_op_of(op);
        (whole != op && changed.contains(&whole)) || (has_cause && is_in_table(unit, op))
    };
    found.retain(|mismatch| match *mismatch {
        Mismatch::LeftOnly(op) => !is_echo(left, &changed_left, op),
        Mismatch::RightOnly(op) => !is_echo(right, &changed_right, op),
        _ => true,
    });
    found
}

fn is_in_table(unit: &Unit<'_>, op: OpIndex) -> bool {
    unit.op(unit.op(op).parent).body == Body::Table
}
