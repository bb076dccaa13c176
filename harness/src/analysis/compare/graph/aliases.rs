//! Finds the definitions of the aliases in which two ops differ. The ops' own lines may be identical.

use foldhash::HashMap;

use super::unit::{AliasLine, Unit};
use super::words::{Word, Words};
use crate::analysis::compare::alignment::LinePair;

/// The most pairs of aliases that are looked at for one op. Locations form very long chains.
const MOST_STEPS: usize = 32;

pub struct AliasLines<'w> {
    /// For each side, by the alias's word without spacing.
    sides: [HashMap<Word, AliasLine>; 2],
    words: &'w Words<'w>,
}

impl<'w> AliasLines<'w> {
    pub fn new(files: [&Unit<'_>; 2], words: &'w Words<'w>) -> Self {
        let by_word = |file: &Unit<'_>| {
            let aliases = file.aliases.iter();
            aliases.map(|alias| (alias.word, *alias)).collect()
        };
        Self {
            sides: files.map(by_word),
            words,
        }
    }

    /// The lines that define the aliases in which `left` and `right` differ. The alias that holds the
    /// difference comes before any that only refers to it.
    pub fn differing(&self, left: &[Word], right: &[Word]) -> Vec<LinePair> {
        let mut lines = Vec::new();
        let mut pending = vec![(left, right)];
        while let Some((left, right)) = pending.pop() {
            for (a, b) in left.iter().zip(right) {
                if let Some(a) = self.sides[0].get(&a.spaced(false))
                    && let Some(b) = self.sides[1].get(&b.spaced(false))
                    && (a.word != b.word || a.written_order != b.written_order)
                    && lines.len() < MOST_STEPS
                {
                    lines.push(LinePair {
                        left: Some(a.line),
                        right: Some(b.line),
                    });
                    pending.push((self.words.meaning(a.word), self.words.meaning(b.word)));
                }
            }
        }
        lines.reverse();
        lines
    }
}
