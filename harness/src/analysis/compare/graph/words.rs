//! Numbers for the words of both sides, so that equal text compares as equal integers.

use foldhash::HashMap;

use crate::analysis::compare::lexer::{Class, Token, is_special_float};

/// An index into [`Words`], and in its lowest bit whether white space came before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

enum Entry<'a> {
    Text {
        text: &'a str,
        is_literal: bool,
    },
    /// What an alias stands for, with a hash of it in which literals all count alike.
    Alias {
        words: Vec<Word>,
        shape: u64,
    },
    /// The n-th block of a region.
    Block,
}

#[derive(Default)]
pub struct Words<'a> {
    entries: Vec<Entry<'a>>,
    texts: HashMap<&'a str, u32>,
    aliases: HashMap<Vec<Word>, u32>,
    blocks: HashMap<usize, u32>,
}

/// Stands where a value is used, defined, or a region begins. No token can read the same.
pub const USE: &str = "% use";
pub const PARAMETER: &str = "% parameter";
pub const REGION: &str = "{ region";
/// How far an alias is spelled out; a chain of them can double at every link.
const LONGEST_EXPANSION: usize = 1 << 22;

/// A fast mixing step. Hashes only propose a matching, so a collision costs precision, never truth.
pub fn mix(state: u64, value: u64) -> u64 {
    let product =
        u128::from(state.rotate_left(23) ^ value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

impl Word {
    fn new(index: u32, spaced: bool) -> Self {
        Self(index << 1 | u32::from(spaced))
    }

    pub fn spaced(self, spaced: bool) -> Self {
        Self::new(self.0 >> 1, spaced)
    }

    pub fn number(self) -> u32 {
        self.0
    }
}

impl<'a> Words<'a> {
    pub fn text(&mut self, text: &'a str) -> Word {
        self.intern(text, false, false)
    }

    pub fn token(&mut self, token: &Token<'a>) -> Word {
        self.intern(token.text, token.is_spaced(), is_literal(token))
    }

    fn intern(&mut self, text: &'a str, spaced: bool, is_literal: bool) -> Word {
        let index = *self
            .texts
            .entry(text)
            .or_insert_with(|| push(&mut self.entries, Entry::Text { text, is_literal }));
        Word::new(index, spaced)
    }

    pub fn alias(&mut self, words: Vec<Word>) -> Word {
        let shape = self.shape(&words);
        let entry = self.aliases.entry(words);
        Word::new(
            *entry.or_insert_with_key(|words| {
                push(
                    &mut self.entries,
                    Entry::Alias {
                        words: words.clone(),
                        shape,
                    },
                )
            }),
            false,
        )
    }

    pub fn block(&mut self, position: usize) -> Word {
        Word::new(
            *self
                .blocks
                .entry(position)
                .or_insert_with(|| push(&mut self.entries, Entry::Block)),
            false,
        )
    }

    /// A word for a symbol's name. It is no literal, even when the name is a string.
    pub fn symbol(&mut self, name: &'a str) -> Word {
        self.text(name.trim_start_matches('@').trim_matches('"'))
    }

    /// The words that stand directly in `aliases`.
    pub fn mentioned_by(&self, aliases: impl Iterator<Item = Word>) -> foldhash::HashSet<Word> {
        let inside = |alias| match self.entry(alias) {
            Entry::Alias { words, .. } => words.as_slice(),
            _ => &[],
        };
        aliases
            .flat_map(inside)
            .map(|word| word.spaced(false))
            .collect()
    }

    fn entry(&self, word: Word) -> &Entry<'a> {
        &self.entries[(word.0 >> 1) as usize]
    }

    /// A hash of `words` without their literals, or the commas and brackets between those.
    pub fn shape(&self, words: &[Word]) -> u64 {
        let step = |hash, word: &Word| match self.entry(*word) {
            Entry::Text {
                is_literal: true, ..
            }
            | Entry::Text {
                text: "," | "[" | "]",
                ..
            } => hash,
            Entry::Alias { shape, .. } => mix(hash, *shape),
            _ => mix(hash, u64::from(word.0 >> 1)),
        };
        words.iter().fold(0, step)
    }

    /// `words` as text, with aliases spelled out. A block reads `^`.
    pub fn spell(&self, words: &[Word]) -> Vec<&'a str> {
        let mut spelled = Vec::new();
        let mut pending: Vec<Word> = words.iter().rev().copied().collect();
        for _ in 0..LONGEST_EXPANSION + words.len() {
            match pending.pop().map(|word| self.entry(word)) {
                Some(Entry::Text { text, .. }) => spelled.push(*text),
                Some(Entry::Alias { words, .. }) => pending.extend(words.iter().rev()),
                Some(Entry::Block) => spelled.push("^"),
                None => break,
            }
        }
        spelled
    }
}

fn is_literal(token: &Token<'_>) -> bool {
    match token.class {
        Class::Number | Class::Text => true,
        Class::Word => matches!(token.text, "true" | "false") || is_special_float(token.text),
        _ => false,
    }
}

fn push<'a>(entries: &mut Vec<Entry<'a>>, entry: Entry<'a>) -> u32 {
    entries.push(entry);
    entries.len() as u32 - 1
}
