//! Picks the few patterns that could match a line, by the literal text without which none can.
//!
//! An Aho-Corasick automaton must wait for each byte's state before it takes the next. Here every four
//! bytes are looked up on their own, which the processor can overlap.

use foldhash::HashMap;
use regex_syntax::hir::{Hir, HirKind};

const WORD: usize = 4;
const BITS: u32 = 15;

/// A set of patterns, as a bit for each.
pub type Candidates = u128;

struct Cue {
    text: Vec<u8>,
    /// Where in it the word is under which it is filed.
    offset: usize,
    pattern: usize,
}

pub struct Cues {
    /// Whether any word with this hash is filed.
    is_filed: Box<[bool; 1 << BITS]>,
    by_word: HashMap<[u8; WORD], Vec<Cue>>,
}

fn hash(word: [u8; WORD]) -> usize {
    (u32::from_le_bytes(word).wrapping_mul(0x9e37_79b1) >> (32 - BITS)) as usize
}

/// Literals of which every match holds one; the longer the better.
fn literals(pattern: &Hir) -> Vec<Vec<u8>> {
    match pattern.kind() {
        HirKind::Literal(literal) => vec![literal.0.to_vec()],
        HirKind::Capture(capture) => literals(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => literals(&repetition.sub),
        HirKind::Alternation(branches) => branches.iter().flat_map(literals).collect(),
        HirKind::Concat(parts) => parts
            .iter()
            .map(literals)
            .max_by_key(|all| all.iter().map(Vec::len).min())
            .unwrap_or_default(),
        _ => vec![Vec::new()],
    }
}

impl Cues {
    /// The patterns are embedded, and the tests of the rules hold them to what is expected here.
    pub fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Self {
        let mut cues = Self {
            is_filed: Box::new([false; 1 << BITS]),
            by_word: HashMap::default(),
        };
        for (pattern, source) in patterns.enumerate() {
            assert!(pattern < Candidates::BITS as usize, "widen `Candidates`");
            for text in literals(&regex_syntax::parse(source).expect("an embedded pattern")) {
                // The word that ordinary text is least likely to have.
                let rarity = |word: &[u8]| {
                    word.iter()
                        .map(|byte| {
                            b" etaoinsrdlc"
                                .iter()
                                .position(|common| common == byte)
                                .unwrap_or(16)
                        })
                        .sum::<usize>()
                };
                let offset = (0..text.windows(WORD).len())
                    .max_by_key(|offset| rarity(&text[*offset..][..WORD]));
                let offset = offset.unwrap_or_else(|| {
                    panic!("every match of {source} needs {WORD} bytes of literal text")
                });
                let word = *text[offset..].first_chunk().expect("a whole word");
                cues.is_filed[hash(word)] = true;
                cues.by_word.entry(word).or_default().push(Cue {
                    text,
                    offset,
                    pattern,
                });
            }
        }
        cues
    }

    pub fn candidates(&self, line: &[u8]) -> Candidates {
        let mut candidates = 0;
        for (at, window) in line.windows(WORD).enumerate() {
            let Some(word) = window
                .first_chunk()
                .filter(|word| self.is_filed[hash(**word)])
            else {
                continue;
            };
            for cue in self.by_word.get(word).into_iter().flatten() {
                let is_there = at
                    .checked_sub(cue.offset)
                    .is_some_and(|start| line[start..].starts_with(&cue.text));
                candidates |= Candidates::from(is_there) << cue.pattern;
            }
        }
        candidates
    }
}
