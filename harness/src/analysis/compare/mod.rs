//! Says how two outputs differ: bytes in, differences out, and no I/O.
//!
//! Programs in one of the [`languages`] are compared as dataflow graphs, which can prove them
//! equivalent. Other text is compared by lines and binary output by bytes, which cannot.
//!
//! `text` chooses between `graph` and `lines`. Both record single changes as `notes`, which are
//! gathered here into differences.

mod alignment;
mod binary;
mod elf;
mod encoding;
pub mod excerpt;
mod graph;
mod languages;
mod lexer;
mod lines;
mod literal;
mod notes;
mod numbering;
pub mod side_by_side;
mod sides;
#[cfg(test)]
mod tests;
mod text;

use crate::base::limits::{LARGEST_CLASSIFIED, MOST_CLASSIFIED_LINES, MOST_CLASSIFIED_SEPARATORS};
use crate::base::text::is_binary;
use crate::model::difference::{Change, Description, Difference, Side, Signature};
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use notes::Notes;

/// A conflict is two ops that changed places although their effects may forbid it. Taking some ops
/// as pure can uncover conflicts between further ones, so it is done in rounds.
const MOST_PURITY_ROUNDS: usize = 8;

/// One difference for each kind by which two outputs differ, in the order of `Kind`; none if they
/// are identical. `declared` has the ops that the user says are pure or commutative.
pub fn classify(left: &[u8], right: &[u8], declared: &Declared) -> Vec<Difference> {
    if left == right {
        return Vec::new();
    }
    let (left_text, right_text) = (encoding::decode(left), encoding::decode(right));
    let mut differences = classify_decoded(&left_text.bytes, &right_text.bytes, declared);
    if left_text.encoding != right_text.encoding {
        let change = Change::Encoding {
            left: left_text.encoding,
            right: right_text.encoding,
        };
        let excerpt = excerpt::of_first_bytes(left, right);
        add_first_of_its_kind(&mut differences, whole_output(change, excerpt));
    }
    differences
}

/// The difference between two folders of which only one has a file.
pub fn only_on_one_side(side: Side) -> Difference {
    whole_output(Change::OnlyOn(side), Excerpt::default())
}

/// Another difference of that kind counts as further places of this one.
fn add_first_of_its_kind(differences: &mut Vec<Difference>, mut first: Difference) {
    let position = differences.partition_point(|other| other.kind < first.kind);
    if differences
        .get(position)
        .is_some_and(|other| other.kind == first.kind)
    {
        first.description.more_places = 1 + differences.remove(position).description.more_places;
    }
    differences.insert(position, first);
}

fn classify_decoded(left: &[u8], right: &[u8], declared: &Declared) -> Vec<Difference> {
    if left == right {
        return Vec::new();
    }
    let unparsed = |change| {
        vec![whole_output(
            change,
            excerpt::first_differences(left, right),
        )]
    };
    if is_binary(left) || is_binary(right) {
        return unparsed(binary::compare(left, right));
    }
    if is_too_large(left) || is_too_large(right) {
        return unparsed(Change::TooLarge);
    }
    let notes = text::compare(left, right, declared);
    let needs_pure = ops_that_need_purity(left, right, declared, &notes);
    let mut differences = notes.into_differences(left, right);
    // Nearly every other change renumbers values too, so a rename is reported only by itself.
    if differences.len() > 1 {
        differences.retain(|difference| difference.kind != Kind::Rename);
    }
    if let Some(conflict) = differences
        .iter_mut()
        .find(|difference| difference.kind == Kind::EffectOrder)
    {
        conflict.needs_pure = needs_pure;
    }
    differences
}

/// A difference that is not found line by line.
fn whole_output(change: Change, excerpt: Excerpt) -> Difference {
    let signature = if change.kind() == Kind::ByteOrder {
        Signature::BytesReversed
    } else {
        Signature::Change(change.clone())
    };
    Difference {
        kind: change.kind(),
        clue: change.clue(),
        description: Description {
            change,
            symbol: None,
            more_places: 0,
        },
        excerpt,
        needs_pure: Vec::new(),
        signature,
    }
}

/// Whether classifying `text` could take too much memory. It is still hashed and compared.
fn is_too_large(text: &[u8]) -> bool {
    let has_more_than = |most: usize, is_counted: fn(u8) -> bool| {
        text.len() > most && text.iter().filter(|byte| is_counted(**byte)).count() > most
    };
    text.len() > LARGEST_CLASSIFIED
        || has_more_than(MOST_CLASSIFIED_LINES, |byte| byte == b'\n')
        || has_more_than(MOST_CLASSIFIED_SEPARATORS, |byte| {
            !byte.is_ascii_alphanumeric()
        })
}

/// The ops that the user could declare pure to make two outputs equivalent. Empty if that would not
/// be enough.
fn ops_that_need_purity(
    left: &[u8],
    right: &[u8],
    declared: &Declared,
    notes: &Notes,
) -> Vec<String> {
    let has_only_conflicts = notes
        .kinds()
        .all(|kind| kind.is_equivalent() || kind == Kind::EffectOrder);
    if !has_only_conflicts {
        return Vec::new();
    }
    let mut assumed = declared.clone();
    let mut suspects = notes.undeclared_in_conflicts().clone();
    for _ in 0..MOST_PURITY_ROUNDS {
        if suspects.is_empty() {
            break;
        }
        assumed.pure.extend(suspects);
        let notes = text::compare(left, right, &assumed);
        if notes.kinds().all(Kind::is_equivalent) {
            return assumed.pure.split_off(declared.pure.len());
        }
        suspects = notes.undeclared_in_conflicts().clone();
    }
    Vec::new()
}
