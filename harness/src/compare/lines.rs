//! Compares any text line by line. It names changed literals, and never finds anything equivalent.

use super::excerpt::{align, lines};
use super::lexer::{Language, tokenize};
use super::literal;
use super::notes::{Note, Notes};
use crate::finding::Kind;

pub fn compare(left: &[u8], right: &[u8], notes: &mut Notes) {
    let (ours, theirs) = (lines(left), lines(right));
    let sightings = align(&ours, &theirs);
    let sorted = |lines: &[&[u8]]| {
        let mut sorted: Vec<Vec<u8>> = lines.iter().map(|line| line.to_vec()).collect();
        sorted.sort_unstable();
        sorted
    };
    let visible = |text| <[u8]>::iter(text).filter(|byte| !byte.is_ascii_whitespace());
    let whole = match () {
        () if visible(left).eq(visible(right)) => Some("only white space or line endings differ"),
        () if left.len() == right.len() && sorted(&ours) == sorted(&theirs) => {
            Some("the same lines are in another order")
        }
        () => None,
    };
    for sighting in sightings {
        let pair = sighting.left.zip(sighting.right).filter(|_| whole.is_none());
        match pair.and_then(|(a, b)| changed_literals(ours[a as usize], theirs[b as usize])) {
            Some(changes) => changes
                .into_iter()
                .for_each(|each| notes.add(Note { clue: each.clue, ..Note::new(each.kind, each.message, sighting) })),
            None => notes.add(Note::new(Kind::Structure, whole.unwrap_or("the lines differ").into(), sighting)),
        }
    }
}

fn changed_literals(left: &[u8], right: &[u8]) -> Option<Vec<literal::Change>> {
    let (left, right) =
        (tokenize(str::from_utf8(left).ok()?, Language::Text), tokenize(str::from_utf8(right).ok()?, Language::Text));
    let [left, right]: [Vec<&str>; 2] = [left, right].map(|tokens| tokens.iter().map(|token| token.text).collect());
    literal::compare(&left, &right).filter(|changes| !changes.is_empty())
}
