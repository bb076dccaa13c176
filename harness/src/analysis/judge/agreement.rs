//! Works out which targets agree. Sides are told apart by all that they did, so two may differ only
//! in what is not compared, or only in what another finding is about.

use anyhow::Result;

use super::mismatch::{Comparer, Mismatch};
use super::sides::Side;
use crate::model::difference::Change;
use crate::model::finding::Discrepancy;
use crate::model::kind::Kind;

/// A side, with all its differences from the reference.
pub struct Compared<'a> {
    pub side: Side<'a>,
    pub mismatches: Vec<Mismatch>,
}

/// The targets, grouped so that those of a group are equal in all that is compared.
pub fn groups(sides: &[Compared<'_>], comparer: &Comparer<'_>) -> Result<Vec<Vec<String>>> {
    let mut groups: Vec<(&Compared<'_>, Vec<String>)> = Vec::new();
    'sides: for compared in sides {
        for (first, targets) in &mut groups {
            if differ_in_same_ways(first, compared)
                && comparer.finds_nothing_between(&first.side, &compared.side)?
            {
                targets.extend_from_slice(&compared.side.targets);
                continue 'sides;
            }
        }
        groups.push((compared, compared.side.targets.clone()));
    }
    Ok(groups.into_iter().map(|(_, targets)| targets).collect())
}

fn differ_in_same_ways(a: &Compared<'_>, b: &Compared<'_>) -> bool {
    a.mismatches.len() == b.mismatches.len()
        && (a.mismatches.iter().zip(&b.mismatches))
            .all(|(a, b)| a.site.kind == b.site.kind && a.site.place == b.site.place)
}

/// The targets, grouped only by what they have where `mismatch` is. Its two sides come first. A
/// target is left out if a failure or another difference may hide what it has.
pub fn regarding(mismatch: &Mismatch, sides: &[Compared<'_>]) -> Vec<Vec<String>> {
    let mut unchanged = mismatch.compared_with.clone();
    let mut changed = vec![(mismatch, mismatch.site.targets.clone())];
    let is_with_reference = sides
        .first()
        .is_some_and(|reference| reference.side.targets == mismatch.compared_with);
    for Compared { side, mismatches } in sides {
        if side.targets == mismatch.compared_with || side.targets == mismatch.site.targets {
            continue;
        }
        let here = mismatches.iter().filter(|other| {
            other.site.place == mismatch.site.place && other.compared_with == mismatch.compared_with
        });
        let of_kind = |kind| here.clone().find(|other| other.site.kind == kind);
        if let Some(own) = of_kind(mismatch.site.kind) {
            match changed.iter_mut().find(|(first, _)| is_alike(first, own)) {
                Some((_, targets)) => targets.extend_from_slice(&side.targets),
                None => changed.push((own, side.targets.clone())),
            }
        } else if is_with_reference
            && side.has_shown(mismatch.site.place.as_ref())
            && !here.clone().any(|other| may_hide(other, mismatch))
        {
            unchanged.extend_from_slice(&side.targets);
        }
    }
    let mut groups = vec![unchanged];
    groups.extend(changed.into_iter().map(|(_, targets)| targets));
    groups
}

/// Whether a target with the difference `other` may or may not have `mismatch` as well.
fn may_hide(other: &Mismatch, mismatch: &Mismatch) -> bool {
    let (own, others) = (changed_literal(mismatch), changed_literal(other));
    let is_same_literal = matches!((own, others), (Some([a, _]), Some([b, _])) if a == b);
    other.site.kind == Kind::Structure || is_same_literal
}

fn is_alike(a: &Mismatch, b: &Mismatch) -> bool {
    a.site.evidence == b.site.evidence
        || changed_literal(a).is_some_and(|literals| Some(literals) == changed_literal(b))
        // The excerpts of a reorder show the reference's text, whatever else differs.
        || (a.site.kind.is_order() && a.discrepancy == b.discrepancy && a.excerpt == b.excerpt)
}

/// The first constant that differs, on the left and on the right.
pub fn changed_literal(mismatch: &Mismatch) -> Option<[&str; 2]> {
    match &mismatch.discrepancy {
        Discrepancy::Output { description, .. } => match &description.change {
            Change::Literal { left, right, .. } => Some([left, right]),
            _ => None,
        },
        Discrepancy::Course(_) => None,
    }
}
