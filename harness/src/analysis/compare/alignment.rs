//! Pairs the lines of two outputs.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// Runs of indexes into `left` and `right`, and whether each pair of runs is equal.
///
/// Aligning can take quadratic time, and a time limit would make reports depend on speed. So if more
/// than `longest` lines lie between the first difference and the last, they are one run.
pub fn runs<T: Ord + Hash>(
    left: &[T],
    right: &[T],
    longest: usize,
) -> Vec<(bool, Range<usize>, Range<usize>)> {
    let start = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let tail = left[start..]
        .iter()
        .rev()
        .zip(right[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (old, new) = (start..left.len() - tail, start..right.len() - tail);
    let middle = if old.len() + new.len() > longest {
        vec![(false, old.clone(), new.clone())]
    } else {
        let ops = similar::capture_diff(Algorithm::Myers, left, old.clone(), right, new.clone());
        ops.iter()
            .map(|op| op.as_tag_tuple())
            .map(|(tag, a, b)| (tag == DiffTag::Equal, a, b))
            .collect()
    };
    [
        vec![(true, 0..start, 0..start)],
        middle,
        vec![(true, old.end..left.len(), new.end..right.len())],
    ]
    .concat()
}
