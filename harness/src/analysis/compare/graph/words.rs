//! Interns the tokens of both programs as words, so that equal text compares as equal integers.
//!
//! What may be renamed gets a word that does not depend on its name: a value a marker, a block its
//! position, and an alias what it stands for.

use foldhash::HashMap;

use crate::analysis::compare::lexer::{Token, is_special_float};

/// How many steps are spent on spelling out aliases; a chain of them can double at every link.
const LONGEST_EXPANSION: usize = 1 << 22;

/// An index into [`Words`], and in its lowest bit whether white space came before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

/// Stands among an op's words for something that is compared in another way.
#[derive(Clone, Copy)]
pub enum Marker {
    /// The name of an operand.
    Use,
    /// A name that the op introduces.
    Definition,
    /// The contents of a region.
    Region,
}

impl Marker {
    /// What each reads as, in the order of the variants. With the space, no token reads the same.
    const TEXTS: [&str; 3] = ["% use", "% parameter", "{ region"];

    pub fn word(self) -> Word {
        Word((self as u32) << 1)
    }
}

/// Each program is parsed with a table of its own, and then the left's absorbs the right's.
pub struct Words<'a> {
    entries: Vec<Entry<'a>>,
    /// By ASCII code.
    characters: [Option<Word>; 128],
    texts: HashMap<&'a str, Word>,
    names: HashMap<&'a str, Word>,
    aliases: HashMap<Vec<Word>, Word>,
    blocks: HashMap<usize, Word>,
}

enum Entry<'a> {
    Marker(&'static str),
    Text(&'a str),
    Name(&'a str),
    Literal(&'a str),
    /// What an alias such as MLIR's `#map` stands for, with the [`Words::shape`] of that.
    Alias {
        words: Vec<Word>,
        shape: u64,
    },
    /// The n-th block of a region.
    Block(usize),
}

/// Mixes `value` into the hash `state`, by a folded multiplication. The constants are the
/// fractional bits of π and of the golden ratio.
///
/// Hashes only propose a pairing, which is then checked exactly. So a collision can make a report
/// less precise, but cannot make two programs pass as equivalent.
pub fn mix(state: u64, value: u64) -> u64 {
    let product =
        u128::from(state.rotate_left(23) ^ value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

impl Word {
    /// The same word, with or without white space before it.
    pub fn spaced(self, is_spaced: bool) -> Self {
        Self(self.0 & !1 | u32::from(is_spaced))
    }

    /// A number that differs between any two words that differ, if only in their spacing.
    pub fn id(self) -> u64 {
        self.0.into()
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }
}

impl Default for Words<'_> {
    fn default() -> Self {
        Self {
            entries: Marker::TEXTS.into_iter().map(Entry::Marker).collect(),
            characters: [None; 128],
            texts: HashMap::default(),
            names: HashMap::default(),
            aliases: HashMap::default(),
            blocks: HashMap::default(),
        }
    }
}

impl<'a> Words<'a> {
    pub fn text(&mut self, text: &'a str) -> Word {
        // Most tokens are one character, and this saves hashing them.
        let short = match text.as_bytes() {
            [byte] => self.characters.get_mut(usize::from(*byte)),
            _ => None,
        };
        let add = || {
            let entry = if is_literal(text) {
                Entry::Literal(text)
            } else {
                Entry::Text(text)
            };
            push(&mut self.entries, entry)
        };
        match short {
            Some(word) => *word.get_or_insert_with(add),
            None => *self.texts.entry(text).or_insert_with(add),
        }
    }

    /// The word for a symbol's name, which must not pass for a literal whatever it looks like.
    pub fn name(&mut self, text: &'a str) -> Word {
        *self
            .names
            .entry(text)
            .or_insert_with(|| push(&mut self.entries, Entry::Name(text)))
    }

    /// The token's word, spaced as the token is.
    pub fn token(&mut self, token: &Token<'a>) -> Word {
        self.text(token.text).spaced(token.is_spaced())
    }

    /// One word for all the aliases that stand for `words`, whatever their names.
    pub fn alias(&mut self, words: Vec<Word>) -> Word {
        if let Some(word) = self.aliases.get(&words) {
            return *word;
        }
        let entry = Entry::Alias {
            words: words.clone(),
            shape: self.shape(&words),
        };
        let word = push(&mut self.entries, entry);
        self.aliases.insert(words, word);
        word
    }

    /// A word for the block at `position` in its region, whatever its label.
    pub fn block(&mut self, position: usize) -> Word {
        *self
            .blocks
            .entry(position)
            .or_insert_with(|| push(&mut self.entries, Entry::Block(position)))
    }

    /// Adds the words of `other`, and returns a function from its words to this table's.
    pub fn absorb(&mut self, other: Self) -> impl Fn(Word) -> Word + use<> {
        let translate = |own: &[Word], word: Word| own[word.index()].spaced(word.0 & 1 == 1);
        let mut own = Vec::with_capacity(other.entries.len());
        for (index, entry) in (0..).zip(other.entries) {
            let word = match entry {
                Entry::Marker(_) => Word(index << 1),
                Entry::Text(text) | Entry::Literal(text) => self.text(text),
                Entry::Name(text) => self.name(text),
                // What it stands for was there before it.
                Entry::Alias { words, .. } => self.alias(
                    words
                        .into_iter()
                        .map(|word| translate(&own, word))
                        .collect(),
                ),
                Entry::Block(position) => self.block(position),
            };
            own.push(word);
        }
        move |word| translate(&own, word)
    }

    /// The words that an alias stands for; none for any other word.
    pub fn meaning(&self, word: Word) -> &[Word] {
        match &self.entries[word.index()] {
            Entry::Alias { words, .. } => words,
            _ => &[],
        }
    }

    /// A hash of `words` without their literals, or the commas and brackets between those. So
    /// `dense<[1, 2]>` and `dense<0>` have one shape.
    pub fn shape(&self, words: &[Word]) -> u64 {
        let mut hash = 0;
        for word in words {
            match &self.entries[word.index()] {
                Entry::Literal(_) | Entry::Text("," | "[" | "]") => {}
                Entry::Alias { shape, .. } => hash = mix(hash, *shape),
                _ => hash = mix(hash, word.index() as u64),
            }
        }
        hash
    }

    /// `words` as text, with aliases spelled out. A block reads `^`.
    pub fn spell(&self, words: &[Word]) -> Vec<&'a str> {
        let mut spelled = Vec::new();
        let mut pending: Vec<Word> = words.iter().rev().copied().collect();
        for _ in 0..LONGEST_EXPANSION + words.len() {
            let Some(word) = pending.pop() else { break };
            match &self.entries[word.index()] {
                Entry::Marker(text)
                | Entry::Text(text)
                | Entry::Name(text)
                | Entry::Literal(text) => spelled.push(*text),
                Entry::Alias { words, .. } => pending.extend(words.iter().rev()),
                Entry::Block(_) => spelled.push("^"),
            }
        }
        spelled
    }
}

fn is_literal(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9' | b'"', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..] | [b'\'', _, ..] => true,
        _ => matches!(text, "true" | "false") || is_special_float(text),
    }
}

fn push<'a>(entries: &mut Vec<Entry<'a>>, entry: Entry<'a>) -> Word {
    let index = entries.len() as u32;
    entries.push(entry);
    Word(index << 1)
}
