//! Picks the few patterns that could match a line, by their cues: the literal texts of which every
//! match must contain one. Trying the regular expression of every known message on every line of a
//! large log would be too slow.
//!
//! The usual tool, an Aho-Corasick automaton, must wait for each byte's state before it takes the
//! next. Here every four bytes of the line are looked up independently, which the processor can
//! overlap.

use foldhash::HashMap;
use regex_syntax::hir::{Hir, HirKind};

const KEY_LENGTH: usize = 4;
const HASH_BITS: u32 = 15;

/// The part of a cue under which it is indexed.
type Key = [u8; KEY_LENGTH];

struct Cue {
    text: Vec<u8>,
    /// Where in `text` its key starts.
    key_offset: usize,
    /// The index of the pattern that it is a cue for.
    pattern: usize,
}

pub struct Cues {
    /// Whether any key has this hash. It spares most lookups in `by_key`.
    has_hash: Box<[bool; 1 << HASH_BITS]>,
    by_key: HashMap<Key, Vec<Cue>>,
}

/// A set of patterns, with a bit for each. It yields their indices in ascending order.
pub struct Candidates(u128);

impl Iterator for Candidates {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lowest = self.0.trailing_zeros();
        self.0 &= !(1 << lowest);
        Some(lowest as usize)
    }
}

impl Cues {
    /// Panics on a pattern without a cue. The patterns are embedded, so their tests would show
    /// that.
    pub fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Self {
        let mut cues = Self {
            has_hash: Box::new([false; 1 << HASH_BITS]),
            by_key: HashMap::default(),
        };
        for (pattern, source) in patterns.enumerate() {
            assert!(pattern < u128::BITS as usize, "widen `Candidates`");
            let syntax = regex_syntax::parse(source).expect("an embedded pattern");
            for text in required_literals(&syntax) {
                let Some((key_offset, key)) = rarest_key(&text) else {
                    panic!("every match of {source} needs {KEY_LENGTH} bytes of literal text");
                };
                cues.has_hash[hash(key)] = true;
                cues.by_key.entry(key).or_default().push(Cue {
                    text,
                    key_offset,
                    pattern,
                });
            }
        }
        cues
    }

    /// The patterns that have a cue in `line`.
    pub fn candidates(&self, line: &[u8]) -> Candidates {
        let mut patterns = 0;
        for (position, key) in keys_in(line) {
            if !self.has_hash[hash(key)] {
                continue;
            }
            let Some(cues) = self.by_key.get(&key) else {
                continue;
            };
            for cue in cues {
                if let Some(start) = position.checked_sub(cue.key_offset)
                    && line[start..].starts_with(&cue.text)
                {
                    patterns |= 1 << cue.pattern;
                }
            }
        }
        Candidates(patterns)
    }
}

/// Every run of four bytes, with its offset.
fn keys_in(text: &[u8]) -> impl Iterator<Item = (usize, Key)> {
    text.windows(KEY_LENGTH)
        .map(|window| [window[0], window[1], window[2], window[3]])
        .enumerate()
}

/// Fibonacci hashing.
fn hash(key: Key) -> usize {
    (u32::from_le_bytes(key).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}

/// The key in `text` that ordinary lines are least likely to have, and its offset.
fn rarest_key(text: &[u8]) -> Option<(usize, Key)> {
    keys_in(text).max_by_key(|(_, key)| key.iter().copied().map(rarity).sum::<usize>())
}

fn rarity(byte: u8) -> usize {
    const COMMONEST_FIRST: &[u8] = b" etaoinsrdlc";
    const RARE: usize = 16;
    let rank = COMMONEST_FIRST.iter().position(|common| *common == byte);
    rank.unwrap_or(RARE)
}

/// Literals of which every match of `pattern` contains one. If some match needs no literal text,
/// one of them is empty.
fn required_literals(pattern: &Hir) -> Vec<Vec<u8>> {
    match pattern.kind() {
        HirKind::Literal(literal) => vec![literal.0.to_vec()],
        HirKind::Capture(capture) => required_literals(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required_literals(&repetition.sub),
        HirKind::Alternation(branches) => branches.iter().flat_map(required_literals).collect(),
        // Any one part would do. The best is the one whose shortest literal is longest.
        HirKind::Concat(parts) => parts
            .iter()
            .map(required_literals)
            .max_by_key(|literals| literals.iter().map(Vec::len).min())
            .unwrap_or_default(),
        _ => vec![Vec::new()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_a_candidate_where_one_of_its_cues_is() {
        let patterns = [
            r"\w+: not found",
            "(missing|absent) (file)?",
            "cannot find -l.+",
        ];
        let cues = Cues::new(patterns.into_iter());
        for (line, expected) in [
            ("cc: not found", &[0][..]),
            ("absent", &[1]),
            ("cannot find -lz: missing", &[1, 2]),
            ("not found, cannot find", &[]),
            ("", &[]),
        ] {
            let found: Vec<usize> = cues.candidates(line.as_bytes()).collect();
            assert_eq!(found, expected, "{line}");
        }
    }
}
