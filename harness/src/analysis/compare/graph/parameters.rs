//! Puts down to permuted parameters the mismatches that they cause, so that a report names one
//! permutation and not every use that it changes.

use std::collections::BTreeSet;

use super::inspect::{Mismatch, Pairing};
use super::op::{Forwards, Op, OpIndex};
use super::unit::Unit;

/// What had to change places for two units' ops to be paired.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Permuted {
    Nothing,
    /// As in `f(a, b)` against `f(b, a)`, with whatever calls, branches and yields pass.
    Parameters,
    /// Also what a function returns, which no order of its parameters explains.
    ParametersAndResults,
}

impl Permuted {
    /// Whether this would permute the op's words and operands, as it does a function's signature
    /// and the arguments of a call.
    pub fn reorders(self, op: &Op) -> bool {
        match (self, op.forwards) {
            (Self::Nothing, _) => false,
            (_, Forwards::ToCallee | Forwards::ToBlock) => true,
            (_, Forwards::ToCaller) => self == Self::ParametersAndResults,
            (_, Forwards::Nowhere) => op.parameters > 0,
        }
    }
}

/// Replaces the mismatches in operands and signatures with one `ParametersPermuted` for each op
/// that owns permuted parameters.
pub fn attribute(left: &Unit<'_>, right: &Unit<'_>, pairing: &Pairing, found: &mut Vec<Mismatch>) {
    let mut owners = BTreeSet::new();
    let mut is_signature_changed = false;
    let mut changed_users = 0;
    for mismatch in found.iter() {
        if let Mismatch::OtherText(op) = *mismatch
            && left.op(op).parameters > 0
        {
            owners.insert(op);
            is_signature_changed = true;
        } else if let Some(user) = with_changed_operands(*mismatch) {
            let of_this_user = owners_of_exchanged_parameters(left, right, pairing, user);
            changed_users += usize::from(!of_this_user.is_empty());
            owners.extend(of_this_user);
        }
    }
    // One op with other operands under an unchanged signature is better reported as just that.
    if owners.is_empty() || (!is_signature_changed && changed_users <= 1) {
        return;
    }
    let swapped_return = match pairing.permuted {
        Permuted::ParametersAndResults => likeliest_swapped_return(left, found),
        _ => None,
    };
    found.retain(|mismatch| match *mismatch {
        Mismatch::OtherText(op) => !pairing.permuted.reorders(left.op(op)),
        other => with_changed_operands(other).is_none(),
    });
    found.extend(owners.into_iter().map(Mismatch::ParametersPermuted));
    found.extend(swapped_return.map(Mismatch::OperandsPermuted));
}

fn with_changed_operands(mismatch: Mismatch) -> Option<OpIndex> {
    match mismatch {
        Mismatch::OtherOperands(op) | Mismatch::OperandsPermuted(op) | Mismatch::Commuted(op) => {
            Some(op)
        }
        _ => None,
    }
}

/// The ops of which `user` takes one parameter where its partner takes another.
fn owners_of_exchanged_parameters(
    left: &Unit<'_>,
    right: &Unit<'_>,
    pairing: &Pairing,
    user: OpIndex,
) -> Vec<OpIndex> {
    let Some(partner) = pairing.partner_of(user) else {
        return Vec::new();
    };
    let operands = left
        .operands_of(user)
        .iter()
        .zip(right.operands_of(partner));
    operands
        .filter(|(a, b)| a.is_parameter && b.is_parameter && a.slot != b.slot)
        .map(|(a, _)| a.op)
        .collect()
}

/// A return that has a mismatch, or else any: one that swaps two swapped parameters has none.
fn likeliest_swapped_return(unit: &Unit<'_>, found: &[Mismatch]) -> Option<OpIndex> {
    let changed = found.iter().copied().filter_map(with_changed_operands);
    changed
        .chain(unit.indexes())
        .find(|op| unit.op(*op).forwards == Forwards::ToCaller && unit.operands_of(*op).len() > 1)
}
