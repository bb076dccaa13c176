//! Diffs two sequences into hunks, and pairs the lines in which two outputs differ.

mod greedy;

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// With more lines than this between the first difference and the last, counting both sides, lines
/// are aligned by a faster and rougher method.
const MOST_ALIGNED_LINES: usize = 20_000;

/// Two corresponding lines, numbered from 0, of the two outputs that are compared. A side is `None`
/// if only the other has the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinePair {
    pub left: Option<u32>,
    pub right: Option<u32>,
}

/// A stretch of the left side, and the stretch of the right side that corresponds to it.
pub struct Hunk {
    pub is_equal: bool,
    pub left: Range<usize>,
    pub right: Range<usize>,
}

impl Hunk {
    /// Its left and right indexes, paired by position. The shorter side ends in `None`s.
    pub fn rows(&self) -> impl Iterator<Item = [Option<usize>; 2]> {
        let height = self.left.len().max(self.right.len());
        (0..height).map(|row| [self.left.clone().nth(row), self.right.clone().nth(row)])
    }
}

/// Each line keeps its newline, so that a missing one is a difference.
pub fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        rest.split_off(..length).filter(|line| !line.is_empty())
    })
}

pub fn common_prefix_len<T: PartialEq>(left: &[T], right: &[T]) -> usize {
    left.iter().zip(right).take_while(|(a, b)| a == b).count()
}

/// What remains of each side without the prefix and the suffix that they share.
pub fn differing_middle<T: PartialEq>(left: &[T], right: &[T]) -> (Range<usize>, Range<usize>) {
    let prefix = common_prefix_len(left, right);
    let from_the_end = left[prefix..]
        .iter()
        .rev()
        .zip(right[prefix..].iter().rev());
    let suffix = from_the_end.take_while(|(a, b)| a == b).count();
    (prefix..left.len() - suffix, prefix..right.len() - suffix)
}

/// Hunks that cover both sides, in order.
///
/// Aligning can take quadratic time, and a time limit would make reports depend on speed. So if
/// more than `most_aligned` items lie between the first difference and the last, they are aligned
/// greedily.
pub fn hunks<T: Ord + Hash>(left: &[T], right: &[T], most_aligned: usize) -> Vec<Hunk> {
    let (left_middle, right_middle) = differing_middle(left, right);
    let prefix = Hunk {
        is_equal: true,
        left: 0..left_middle.start,
        right: 0..right_middle.start,
    };
    let suffix = Hunk {
        is_equal: true,
        left: left_middle.end..left.len(),
        right: right_middle.end..right.len(),
    };

    let mut hunks = vec![prefix];
    if left_middle.len() + right_middle.len() > most_aligned {
        hunks.extend(greedy::hunks(left, left_middle, right, right_middle));
    } else {
        for edit in similar::capture_diff(Algorithm::Myers, left, left_middle, right, right_middle)
        {
            let (tag, left, right) = edit.as_tag_tuple();
            hunks.push(Hunk {
                is_equal: tag == DiffTag::Equal,
                left,
                right,
            });
        }
    }
    hunks.push(suffix);
    hunks
}

/// The lines that differ, paired where one replaces another.
pub fn differing_lines(left: &[&[u8]], right: &[&[u8]]) -> Vec<LinePair> {
    let mut pairs = Vec::new();
    for hunk in hunks(left, right, MOST_ALIGNED_LINES) {
        if hunk.is_equal {
            continue;
        }
        for [a, b] in hunk.rows() {
            if a.map(|a| left[a]) != b.map(|b| right[b]) {
                pairs.push(LinePair {
                    left: a.map(|a| a as u32),
                    right: b.map(|b| b as u32),
                });
            }
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_middle_is_aligned_by_its_runs() {
        for (left, right, most_aligned, expected) in [
            ("abcde", "axce", 100, &[(1..2, 1..2), (3..4, 3..3)][..]),
            ("abcde", "axce", 4, &[(1..4, 1..3)]),
            ("abcdefg", "xabcdefy", 4, &[(0..0, 0..1), (6..7, 7..8)]),
            // A run that matches by chance, further on, would leave more to differ.
            ("a000bcdef", "uvwxy000z", 4, &[(0..9, 0..9)]),
        ] {
            let differing: Vec<_> = hunks(left.as_bytes(), right.as_bytes(), most_aligned)
                .into_iter()
                .filter(|hunk| !hunk.is_equal)
                .map(|hunk| (hunk.left, hunk.right))
                .collect();
            assert_eq!(differing, expected, "{left} {right}");
        }
    }
}
