//! Compares two outputs of a compiler as programs if one of the languages can parse them, whole or
//! in parts, and else by lines. Only as programs, that is, as dataflow graphs, can they be proved
//! equivalent.
//!
//! The parts are chunks, as `--split-input-file` prints them, and within a chunk the programs
//! between a tool's messages.
//!
//! A note is one change, with the lines that show it. `declared` has the ops that the user says are
//! pure or commutative.

use super::alignment::LinePair;
use super::graph::{self, Words};
use super::languages::{LANGUAGES, Language, Part};
use super::lines;
use super::notes::{Note, Notes};
use super::sides::on_both;
use crate::model::difference::Change;
use crate::model::policy::Declared;

const LINES_SHOWN_OF_A_RENAME: usize = 3;

pub fn compare(left: &[u8], right: &[u8], declared: &Declared) -> Notes {
    let mut comparer = Comparer {
        declared,
        notes: Notes::default(),
    };
    match (str::from_utf8(left), str::from_utf8(right)) {
        (Ok(left), Ok(right)) => comparer.compare(Part::whole(left), Part::whole(right)),
        _ => lines::compare(left, right, &mut comparer.notes),
    }
    comparer.notes
}

/// Each `try_` method either compares its two parts and returns true, or notes nothing and returns
/// false, so that the caller can try another way.
struct Comparer<'d> {
    declared: &'d Declared,
    notes: Notes,
}

impl Comparer<'_> {
    fn compare(&mut self, left: Part<'_>, right: Part<'_>) {
        // Every language gets the whole text first: one's chunk marker may be another's comment.
        for &language in LANGUAGES {
            let is_one_chunk = |part: Part<'_>| language.chunks(part).len() == 1;
            if is_one_chunk(left) && is_one_chunk(right) && self.try_program(language, left, right)
            {
                return;
            }
        }
        for &language in LANGUAGES {
            if self.try_chunks(language, left, right) {
                return;
            }
        }
        self.compare_lines(left, right);
    }

    fn try_chunks(&mut self, language: &dyn Language, left: Part<'_>, right: Part<'_>) -> bool {
        let (left_chunks, right_chunks) = (language.chunks(left), language.chunks(right));
        if left_chunks.len() != right_chunks.len() {
            return false;
        }
        // A single chunk has already been tried as a program.
        if left_chunks.len() == 1 {
            return self.try_between_messages(language, left, right);
        }
        for (left, right) in differing(left_chunks, right_chunks) {
            if !self.try_program(language, left, right)
                && !self.try_between_messages(language, left, right)
            {
                self.compare_lines(left, right);
            }
        }
        true
    }

    /// A chunk that is no program as a whole may still have programs between its messages.
    fn try_between_messages(
        &mut self,
        language: &dyn Language,
        left: Part<'_>,
        right: Part<'_>,
    ) -> bool {
        let (Some(left_parts), Some(right_parts)) = (
            language.split_at_messages(left),
            language.split_at_messages(right),
        ) else {
            return false;
        };
        if left_parts.len() != right_parts.len() {
            return false;
        }
        for (left, right) in differing(left_parts, right_parts) {
            if !self.try_program(language, left, right) {
                self.compare_lines(left, right);
            }
        }
        true
    }

    fn try_program(&mut self, language: &dyn Language, left: Part<'_>, right: Part<'_>) -> bool {
        // Graphs do not show white space, so such a difference would pass for a rename.
        if lines::differ_only_in_white_space(left.text.as_bytes(), right.text.as_bytes()) {
            return false;
        }
        let declared = self.declared;
        let parsed = on_both([left.text, right.text], left.text.len(), |text| {
            let mut words = Words::default();
            Some((language.parse(text, declared, &mut words)?, words))
        });
        let [
            Some((left_unit, mut words)),
            Some((mut right_unit, right_words)),
        ] = parsed
        else {
            return false;
        };
        right_unit.translate(&words.absorb(right_words));
        self.notes.start_parts(left.first_line, right.first_line);
        let notes_before = self.notes.len();
        graph::compare(&left_unit, &right_unit, &words, &mut self.notes);
        // The texts differ and their graphs do not, which leaves only names.
        if self.notes.len() == notes_before {
            let lines = first_differing_lines(left.text, right.text);
            self.notes.add(Note::new(Change::Renamed, lines));
        }
        true
    }

    fn compare_lines(&mut self, left: Part<'_>, right: Part<'_>) {
        self.notes.start_parts(left.first_line, right.first_line);
        lines::compare(left.text.as_bytes(), right.text.as_bytes(), &mut self.notes);
    }
}

fn differing<'a>(
    left: Vec<Part<'a>>,
    right: Vec<Part<'a>>,
) -> impl Iterator<Item = (Part<'a>, Part<'a>)> {
    left.into_iter()
        .zip(right)
        .filter(|(left, right)| left.text != right.text)
}

/// A rename moves no line, so lines are paired by position.
fn first_differing_lines(left: &str, right: &str) -> Vec<LinePair> {
    (0..)
        .zip(left.lines().zip(right.lines()))
        .filter(|(_, (left, right))| left != right)
        .take(LINES_SHOWN_OF_A_RENAME)
        .map(|(line, _)| LinePair {
            left: Some(line),
            right: Some(line),
        })
        .collect()
}
