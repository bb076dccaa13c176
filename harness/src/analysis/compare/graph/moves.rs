//! Finds which ops of a block have moved: the fewest that explain its new order, and those that passed
//! an op with which they conflict.

use std::cmp;

use super::conflicts::{Conflicts, Footprint};
use super::op::OpIndex;

/// An op on the left, and its partner on the right.
#[derive(Clone, Copy, Default)]
pub struct OpPair {
    pub left: OpIndex,
    pub right: OpIndex,
}

/// `op` went past `past`, and perhaps others. Both are numbered as on the left.
#[derive(Debug, PartialEq)]
pub struct Move {
    pub op: OpIndex,
    pub past: OpIndex,
}

/// `block` is in the left's order. If `a b c d` became `b c d a`, the one move is `a` past `b`.
pub fn fewest(block: &[OpPair]) -> Vec<Move> {
    let unmoved = longest_increasing_subsequence(block);
    let mut moves = Vec::new();
    let mut unmoved_before = 0;
    for pair in block {
        let (before, after) = unmoved.split_at(unmoved_before);
        // A moved op is out of order with one of the two unmoved ops around it.
        let past = match after.first() {
            Some(next) if next.left == pair.left => {
                unmoved_before += 1;
                continue;
            }
            Some(next) if next.right < pair.right => next,
            _ => before.last().unwrap_or(pair),
        };
        moves.push(Move {
            op: pair.left,
            past: past.left,
        });
    }
    moves
}

/// For each op that passed any with which it conflicts, one of those and then the op itself. `block` is
/// in the left's order, and so are the results numbered.
pub fn past_conflicts<'u>(
    block: &[OpPair],
    footprint: impl Fn(OpPair) -> Footprint<'u>,
) -> Vec<[OpIndex; 2]> {
    // An op has passed an earlier one with which it conflicts exactly if the last of those on the
    // right comes after it there.
    let later_on_the_right =
        |a: OpPair, b: OpPair| cmp::max_by_key(a, b, |pair| (pair.right, pair.left));
    let mut conflicts = Conflicts::new(later_on_the_right);
    let mut passed = Vec::new();
    for &pair in block {
        let latest = conflicts.visit(footprint(pair), pair);
        if latest.right > pair.right {
            passed.push([latest.left, pair.left]);
        }
    }
    passed
}

/// The most ops that are in order on the right too, found by patience sorting.
fn longest_increasing_subsequence(block: &[OpPair]) -> Vec<OpPair> {
    // Of the subsequences of n + 1 ops so far, `tails[n]` is the last op of the one that ends
    // earliest on the right, and `ends[n]` where that is.
    let (mut tails, mut ends): (Vec<u32>, Vec<OpIndex>) = (Vec::new(), Vec::new());
    let mut predecessors = Vec::with_capacity(block.len());
    for (index, pair) in (0..).zip(block) {
        let length = ends.partition_point(|end| *end < pair.right);
        predecessors.push(tails[..length].last().copied());
        if length < tails.len() {
            (tails[length], ends[length]) = (index, pair.right);
        } else {
            tails.push(index);
            ends.push(pair.right);
        }
    }
    let mut run = Vec::with_capacity(tails.len());
    let mut next = tails.last().copied();
    while let Some(index) = next {
        run.push(block[index as usize]);
        next = predecessors[index as usize];
    }
    run.reverse();
    run
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ops_outside_the_longest_run_moved() {
        for (positions, expected) in [
            (&[0, 1, 2][..], &[][..]),
            (&[3, 0, 1, 2], &[Move { op: 0, past: 1 }]),
            (&[1, 2, 3, 0], &[Move { op: 3, past: 2 }]),
            (
                &[1, 0, 3, 2],
                &[Move { op: 0, past: 1 }, Move { op: 2, past: 3 }],
            ),
        ] {
            let block: Vec<OpPair> = (0..)
                .zip(positions)
                .map(|(left, &right)| OpPair { left, right })
                .collect();
            assert_eq!(fewest(&block), expected, "{positions:?}");
        }
    }
}
