//! Compares any text line by line. It names changed literals, and never finds anything equivalent.

use super::excerpt::{align, lines};
use super::lexer::{Language, tokenize};
use super::literal;
use super::notes::{Note, Notes, Sighting};
use crate::model::difference::Clue;
use crate::model::kind::Kind;

const FEW_LINES: usize = 8;

pub fn compare(left: &[u8], right: &[u8], notes: &mut Notes) {
    let (ours, theirs) = (lines(left), lines(right));
    let sightings = align(&ours, &theirs);
    let visible = |text| <[u8]>::iter(text).filter(|byte| !byte.is_ascii_whitespace());
    let (whole, clue) = match () {
        () if visible(left).eq(visible(right)) => {
            (Some("only white space or line endings differ"), Clue::None)
        }
        () if left.len() == right.len() && sorted(&ours) == sorted(&theirs) => {
            (Some("the same lines are in another order"), Clue::Reordered)
        }
        () => (None, Clue::None),
    };
    let changes_at = |sighting: &Sighting| {
        let (a, b) = sighting
            .left
            .zip(sighting.right)
            .filter(|_| whole.is_none())?;
        changed_literals(ours[a as usize], theirs[b as usize])
    };
    let mut changes: Vec<_> = sightings.iter().map(changes_at).collect();
    // Where most lines have moved, a few pairs look alike by chance.
    let unlike = changes.iter().filter(|each| each.is_none()).count();
    if unlike > FEW_LINES && unlike > changes.len() / 2 {
        changes.iter_mut().for_each(|line| {
            drop(line.take_if(|all| all.iter().all(|each| each.kind == Kind::Value)))
        });
    }
    for (sighting, changes) in sightings.into_iter().zip(changes) {
        match changes {
            Some(changes) => changes.into_iter().for_each(|each| {
                notes.add(Note {
                    clue: each.clue,
                    ..Note::new(each.kind, each.message, sighting)
                })
            }),
            None => notes.add(Note {
                clue,
                ..Note::new(
                    Kind::Structure,
                    whole.unwrap_or("the lines differ").into(),
                    sighting,
                )
            }),
        }
    }
}

fn sorted<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut sorted = lines.to_vec();
    sorted.sort_unstable();
    sorted
}

fn changed_literals(left: &[u8], right: &[u8]) -> Option<Vec<literal::Change>> {
    let (left, right) = (
        tokenize(str::from_utf8(left).ok()?, Language::Text),
        tokenize(str::from_utf8(right).ok()?, Language::Text),
    );
    let [left, right]: [Vec<&str>; 2] =
        [left, right].map(|tokens| tokens.iter().map(|token| token.text).collect());
    literal::compare(&left, &right).filter(|changes| !changes.is_empty())
}
