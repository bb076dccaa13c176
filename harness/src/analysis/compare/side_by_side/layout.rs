//! Decides which lines of two outputs share a row in the dashboard's side-by-side diff, and which
//! lines moved.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::scan::ScannedLine;
use crate::analysis::compare::alignment::{Hunk, hunks};

/// With more lines than this between the first difference and the last, they are paired by
/// position.
const MOST_ALIGNED_LINES: usize = 8_000;
/// These stand in for the shape of a line that moved, so that it matches nothing on the other side.
const MOVED_FROM_LEFT: u64 = 0;
const MOVED_TO_RIGHT: u64 = 1;

pub struct Layout {
    /// The indexes of each row's left line and right line. `None` leaves that side blank.
    pub rows: Vec<[Option<usize>; 2]>,
    /// Each line of the left that moved, with its line on the right.
    pub moves: Vec<(usize, usize)>,
}

impl Layout {
    /// Lines are aligned first by identity, which covers their text and all that they are computed
    /// from. What that leaves over is aligned by shape, which is the text without its names.
    pub fn of(left: &[ScannedLine<'_>], right: &[ScannedLine<'_>]) -> Self {
        let by_identity = hunks(&identities(left), &identities(right), MOST_ALIGNED_LINES);
        let moves = find_moves(left, right, &by_identity);
        let (moved_left, moved_right): (HashSet<usize>, HashSet<usize>) =
            moves.iter().copied().unzip();

        let mut rows = Vec::new();
        for hunk in by_identity {
            if hunk.is_equal {
                rows.extend(hunk.rows());
                continue;
            }
            let left_shapes = shapes(left, hunk.left.clone(), &moved_left, MOVED_FROM_LEFT);
            let right_shapes = shapes(right, hunk.right.clone(), &moved_right, MOVED_TO_RIGHT);
            for by_shape in hunks(&left_shapes, &right_shapes, MOST_ALIGNED_LINES) {
                for [a, b] in by_shape.rows() {
                    rows.push([
                        a.map(|a| hunk.left.start + a),
                        b.map(|b| hunk.right.start + b),
                    ]);
                }
            }
        }
        Self { rows, moves }
    }
}

fn identities(lines: &[ScannedLine<'_>]) -> Vec<u64> {
    lines.iter().map(|line| line.identity).collect()
}

fn shapes(
    lines: &[ScannedLine<'_>],
    range: Range<usize>,
    moved: &HashSet<usize>,
    stand_in: u64,
) -> Vec<u64> {
    range
        .map(|line| {
            if moved.contains(&line) {
                stand_in
            } else {
                lines[line].shape
            }
        })
        .collect()
}

/// Pairs, in order, the lines of equal identity that the alignment could not match.
fn find_moves(
    left: &[ScannedLine<'_>],
    right: &[ScannedLine<'_>],
    hunks: &[Hunk],
) -> Vec<(usize, usize)> {
    let differing = || hunks.iter().filter(|hunk| !hunk.is_equal);
    let mut unmatched: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for line in differing().flat_map(|hunk| hunk.right.clone()) {
        unmatched
            .entry(right[line].identity)
            .or_default()
            .push_back(line);
    }
    let mut moves = Vec::new();
    for line in differing().flat_map(|hunk| hunk.left.clone()) {
        // A lone brace is the same as any other, so it is never said to have moved.
        let has_content = left[line]
            .words
            .iter()
            .any(|word| word.contains(char::is_alphanumeric));
        if has_content
            && let Some(candidates) = unmatched.get_mut(&left[line].identity)
            && let Some(partner) = candidates.pop_front()
        {
            moves.push((line, partner));
        }
    }
    moves
}
