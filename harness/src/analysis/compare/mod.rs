//! Says how two outputs differ. Pure: bytes in, differences out.
//!
//! MLIR and C++ are compared as dataflow graphs, which can prove them equivalent. Other text is
//! compared by lines and binary output by bytes, which cannot.

mod alignment;
mod bytes;
mod cpp;
mod effects;
mod excerpt;
mod graph;
mod lexer;
mod lines;
mod literal;
mod mlir;
mod notes;
mod number;
pub mod side_by_side;
#[cfg(test)]
mod tests;

use crate::base::limits::{LARGEST_CLASSIFIED, MOST_CLASSIFIED_LINES, MOST_CLASSIFIED_SEPARATORS};
use crate::base::text::is_binary;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use graph::Unit;
use graph::words::Words;
use mlir::parts::Part;
use notes::{Note, Notes, Sighting};

/// Each round can uncover further undeclared ops.
const ROUNDS_OF_SUPPOSING: usize = 8;

/// One difference for each kind by which two outputs differ; none if they are identical.
pub fn classify(left: &[u8], right: &[u8], declared: &Declared) -> Vec<Difference> {
    if left == right {
        return Vec::new();
    }
    if is_binary(left) || is_binary(right) {
        return vec![bytes::compare(left, right)];
    }
    if is_too_large(left) || is_too_large(right) {
        let message = "the outputs differ, and are too large to classify".to_owned();
        return vec![Difference::new(
            Kind::Structure,
            message,
            Excerpt::of(left, right),
        )];
    }
    let notes = compare_texts(left, right, declared);
    let needs_pure = suppose_pure(left, right, declared, &notes).unwrap_or_default();
    let mut differences = notes.into_differences(left, right);
    // Values are renumbered by nearly every other change, so that is news only by itself.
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

/// Such a text is still hashed and compared.
fn is_too_large(text: &[u8]) -> bool {
    let has_over = |most: usize, counts: fn(&&u8) -> bool| {
        text.len() > most && text.iter().filter(counts).count() > most
    };
    text.len() > LARGEST_CLASSIFIED
        || has_over(MOST_CLASSIFIED_LINES, |byte| **byte == b'\n')
        || has_over(MOST_CLASSIFIED_SEPARATORS, |byte| {
            !byte.is_ascii_alphanumeric()
        })
}

/// The undeclared ops that alone keep two outputs from being equivalent.
fn suppose_pure(
    left: &[u8],
    right: &[u8],
    declared: &Declared,
    notes: &Notes,
) -> Option<Vec<String>> {
    let only_conflicts = |notes: &Notes| {
        notes
            .kinds()
            .all(|kind| kind.is_equivalent() || kind == Kind::EffectOrder)
    };
    let (mut supposed, mut suspects) = (declared.clone(), notes.suspects.clone());
    only_conflicts(notes).then_some(())?;
    for _ in 0..ROUNDS_OF_SUPPOSING {
        (!suspects.is_empty()).then_some(())?;
        supposed.pure.extend(suspects);
        let notes = compare_texts(left, right, &supposed);
        if notes.kinds().all(Kind::is_equivalent) {
            return Some(supposed.pure.split_off(declared.pure.len()));
        }
        suspects = notes.suspects;
    }
    None
}

fn compare_texts(left: &[u8], right: &[u8], declared: &Declared) -> Notes {
    let mut notes = Notes::default();
    let Some((left, right)) = str::from_utf8(left).ok().zip(str::from_utf8(right).ok()) else {
        lines::compare(left, right, &mut notes);
        return notes;
    };
    let (ours, theirs) = (mlir::parts::chunks(left), mlir::parts::chunks(right));
    let is_whole = (ours.len(), theirs.len()) == (1, 1);
    // In C++, a chunk marker is a comment like any other.
    if (is_whole && compare_as(mlir::parse, left, right, declared, &mut notes))
        || compare_as(cpp::parse, left, right, declared, &mut notes)
    {
        return notes;
    }
    if ours.len() != theirs.len() {
        lines::compare(left.as_bytes(), right.as_bytes(), &mut notes);
        return notes;
    }
    for (left, right) in ours
        .into_iter()
        .zip(theirs)
        .filter(|((_, left), (_, right))| left != right)
    {
        notes.offsets = (left.0, right.0);
        if is_whole || !compare_as(mlir::parse, left.1, right.1, declared, &mut notes) {
            compare_mixed(left, right, declared, &mut notes);
        }
    }
    notes
}

/// A chunk that is not MLIR as a whole may still have some between its messages.
fn compare_mixed(
    (first, left): Part<'_>,
    (second, right): Part<'_>,
    declared: &Declared,
    notes: &mut Notes,
) {
    let parts = mlir::parts::apart_from_messages(left).zip(mlir::parts::apart_from_messages(right));
    let Some((ours, theirs)) = parts.filter(|(ours, theirs)| ours.len() == theirs.len()) else {
        return lines::compare(left.as_bytes(), right.as_bytes(), notes);
    };
    for (left, right) in ours
        .into_iter()
        .zip(theirs)
        .filter(|((_, left), (_, right))| left != right)
    {
        notes.offsets = (first + left.0, second + right.0);
        if !compare_as(mlir::parse, left.1, right.1, declared, notes) {
            lines::compare(left.1.as_bytes(), right.1.as_bytes(), notes);
        }
    }
}

type Parser = for<'a> fn(&'a str, &Declared, &mut Words<'a>) -> Option<Unit<'a>>;

/// Returns false, having noted nothing, unless both texts parse and more than white space differs.
fn compare_as(
    parse: Parser,
    left: &str,
    right: &str,
    declared: &Declared,
    notes: &mut Notes,
) -> bool {
    if left
        .split_ascii_whitespace()
        .eq(right.split_ascii_whitespace())
    {
        return false;
    }
    let mut words = Words::default();
    let [ours, theirs] = [left, right].map(|text| text.strip_prefix('\u{feff}').unwrap_or(text));
    let Some((ours, theirs)) = parse(ours, declared, &mut words)
        .and_then(|ours| Some((ours, parse(theirs, declared, &mut words)?)))
    else {
        return false;
    };
    let before = notes.len();
    graph::compare(&ours, &theirs, &words, notes);
    if notes.len() == before {
        let differing = (0..)
            .zip(left.lines().zip(right.lines()))
            .filter(|(_, (a, b))| a != b);
        let sightings = differing
            .take(3)
            .map(|(line, _)| Sighting {
                left: Some(line),
                right: Some(line),
            })
            .collect();
        notes.add(Note {
            sightings,
            ..Note::new(
                Kind::Rename,
                "only names differ".into(),
                Sighting {
                    left: None,
                    right: None,
                },
            )
        });
    }
    true
}
