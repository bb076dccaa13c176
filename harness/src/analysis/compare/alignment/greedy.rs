//! Aligns two long sequences in linear time: after each difference, it goes on from the nearest place at
//! which they agree again.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;

use super::{Hunk, common_prefix_len};

/// So many items must agree in a row. A single one, such as a line with `}`, often does by chance.
const RUN: usize = 3;

/// Hunks that cover the two ranges, in order.
pub fn hunks<T: Eq + Hash>(
    left: &[T],
    left_range: Range<usize>,
    right: &[T],
    right_range: Range<usize>,
) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    let (mut a, mut b) = (left_range.start, right_range.start);
    while a < left_range.end || b < right_range.end {
        let (left_rest, right_rest) = (&left[a..left_range.end], &right[b..right_range.end]);
        let (is_equal, (left_length, right_length)) = match common_prefix_len(left_rest, right_rest)
        {
            0 => (false, nearest_run(left_rest, right_rest)),
            shared => (true, (shared, shared)),
        };
        hunks.push(Hunk {
            is_equal,
            left: a..a + left_length,
            right: b..b + right_length,
        });
        (a, b) = (a + left_length, b + right_length);
    }
    // If values changed in their places, runs such as those of zeros match at the wrong ones.
    let by_position = Hunk {
        is_equal: false,
        left: left_range,
        right: right_range,
    };
    let differing_rows = |hunk: &Hunk| {
        let rows = hunk.rows();
        rows.filter(|[a, b]| a.map(|a| &left[a]) != b.map(|b| &right[b]))
            .count()
    };
    if differing_rows(&by_position) <= hunks.iter().map(differing_rows).sum() {
        return vec![by_position];
    }
    hunks
}

/// Where the first run that both sides have starts in each; their ends if there is none.
fn nearest_run<T: Eq + Hash>(left: &[T], right: &[T]) -> (usize, usize) {
    let mut left_runs: HashMap<&[T], usize> = HashMap::default();
    let mut right_runs: HashMap<&[T], usize> = HashMap::default();
    for start in 0..left.len().max(right.len()) {
        let (left_run, right_run) = (left.get(start..start + RUN), right.get(start..start + RUN));
        if let Some(run) = left_run {
            left_runs.entry(run).or_insert(start);
            if let Some(earlier) = right_runs.get(run) {
                return (start, *earlier);
            }
        }
        if let Some(run) = right_run {
            right_runs.entry(run).or_insert(start);
            if let Some(earlier) = left_runs.get(run) {
                return (*earlier, start);
            }
        }
    }
    (left.len(), right.len())
}
