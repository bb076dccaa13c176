//! Tests the classifier of differences on generated pairs of programs. Whether a pair is equivalent
//! is known by construction, or from the oracle, a brute-force search.
//!
//! Two programs are equivalent if their ops can be paired so that operands correspond, and ops that
//! conflict keep their order. Two ops conflict if both touch memory and one writes it.
//! `programs(N)` has up to N ops; the oracle is exponential, so it gets short ones.

use proptest::prelude::*;

use super::oracle::{Code, Op, are_equivalent, print, programs, visible};
use super::{Declared, classify};
use crate::base::seeded;

#[derive(Clone, Copy, PartialEq)]
enum Swaps {
    WithoutConflicts,
    Any,
}

/// Swaps neighbours that do not feed each other.
fn shuffle(program: &mut [Op], picks: &[usize], swaps: Swaps) {
    for pick in picks {
        let at = pick % (program.len() - 1);
        let (first, second) = (&program[at], &program[at + 1]);
        let is_allowed = swaps == Swaps::Any || !first.conflicts_with(second);
        if is_allowed && !second.operands.contains(&first.id) {
            program.swap(at, at + 1);
        }
    }
}

/// Checks the pair in each syntax: custom MLIR, generic MLIR and C++. No op is declared pure.
#[track_caller]
fn assert_verdict(left: &[Op], right: &[Op], expected: bool) {
    for (left, right) in print(left).into_iter().zip(print(right)) {
        let kinds: Vec<_> = classify(left.as_bytes(), right.as_bytes(), &Declared::default())
            .iter()
            .map(|difference| difference.kind)
            .collect();
        assert_eq!(
            kinds.iter().all(|kind| kind.is_equivalent()),
            expected,
            "{kinds:?}\n{left}\n{right}"
        );
    }
}

fn picks() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(any::<usize>(), 0..300)
}

/// Replaces `length` bytes with `insert`.
#[derive(Debug)]
struct Edit {
    at: usize,
    length: usize,
    insert: String,
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let insert = r#"[-{}()\[\]<>%^#!@:=,;"'\\/*&\n 0-9a-fxé]{0,3}"#;
    let edit = (any::<usize>(), 0..6usize, insert).prop_map(|(at, length, insert)| Edit {
        at,
        length,
        insert,
    });
    prop::collection::vec(edit, 1..5)
}

proptest! {
    #![proptest_config(seeded::cases(400))]

    #[test]
    fn a_legal_reorder_is_always_equivalent(left in programs(60), picks in picks(), commuted: u64) {
        let mut right = left.clone();
        shuffle(&mut right, &picks, Swaps::WithoutConflicts);
        // Random bits choose about one addition in four.
        for op in &mut right {
            if op.code == Code::Add && (commuted >> op.id) & 3 == 0 {
                op.operands.reverse();
            }
        }
        assert_verdict(&left, &right, true);
    }

    #[test]
    fn a_changed_constant_is_never_equivalent(left in programs(60), picks in picks(), from: usize) {
        let mut right = left.clone();
        for op in &mut right[from % left.len()..] {
            if let Code::Constant(n) = &mut op.code {
                *n = if *n == 1 { 2 } else { 1 };
                break;
            }
        }
        prop_assume!(right != left);
        shuffle(&mut right, &picks, Swaps::WithoutConflicts);
        assert_verdict(&left, &right, false);
    }

    /// Rewiring to a duplicate can leave the same program, so the oracle decides.
    #[test]
    fn a_changed_operand_is_judged_as_the_oracle_does(left in programs(11), picks in picks(), choice: [usize; 3]) {
        let [which_op, which_operand, which_value] = choice;
        let mut right = left.clone();
        let at = which_op % left.len();
        prop_assume!(!left[at].operands.is_empty());
        let in_scope = visible(&left[..at]);
        right[at].operands[which_operand % left[at].operands.len()] = in_scope[which_value % in_scope.len()];
        shuffle(&mut right, &picks, Swaps::WithoutConflicts);
        assert_verdict(&left, &right, are_equivalent(&left, &right));
    }

    #[test]
    fn any_reorder_is_judged_as_the_oracle_does(left in programs(11), picks in picks()) {
        let mut right = left.clone();
        shuffle(&mut right, &picks, Swaps::Any);
        assert_verdict(&left, &right, are_equivalent(&left, &right));
    }

    #[test]
    fn damaged_text_always_gets_a_kind(program in programs(8), edits in edits()) {
        for text in print(&program) {
            let mut damaged = text.clone().into_bytes();
            for Edit { at, length, insert } in &edits {
                let start = at % damaged.len();
                damaged.splice(start..damaged.len().min(start + length), insert.bytes());
            }
            // A second damaged text, so that both sides are malformed. `m` is in many names and
            // keywords, and the space makes sure that the two differ.
            let renamed = String::from_utf8_lossy(&damaged).replace('m', "w") + " ";
            let differences = classify(text.as_bytes(), &damaged, &Declared::default());
            prop_assert_eq!(differences.is_empty(), damaged == text.as_bytes());
            prop_assert!(!classify(&damaged, renamed.as_bytes(), &Declared::default()).is_empty());
        }
    }
}

/// A ring of three is `a + b`, `b + c` and `c + a`, on equal constants. Every op of a ring of six
/// has the same neighbourhood as in two rings of three, so only a search tells them apart.
#[test]
fn look_alike_rings_are_told_apart_and_matched() {
    let rings = |sizes: &[usize]| {
        let total: usize = sizes.iter().sum();
        let mut program: Vec<Op> = (1..=total)
            .map(|id| Op {
                id,
                code: Code::Constant(1),
                operands: Vec::new(),
            })
            .collect();
        let mut first = 1;
        for size in sizes {
            program.extend((0..*size).map(|at| Op {
                id: total + first + at,
                code: Code::Add,
                operands: vec![first + at, first + (at + 1) % size],
            }));
            first += size;
        }
        program
    };
    assert_verdict(&rings(&[6]), &rings(&[3, 3]), false);
    assert_verdict(&rings(&[6, 3, 3]), &rings(&[3, 3, 6]), true);
}
