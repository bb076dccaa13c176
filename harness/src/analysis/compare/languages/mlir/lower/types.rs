//! Finds the types that an MLIR op lists for its operands.

use std::ops::Range;

use crate::analysis::compare::lexer::{Token, text_at};

/// The positions of `i1` and `i8` in `… : i1, i8`, and in `… : (i1, i8) -> i8`.
pub fn listed(op: &[Token<'_>]) -> Vec<Range<usize>> {
    let mut types = Vec::new();
    let mut start = None;
    // Of angle brackets and all others.
    let mut depth = 0;
    let mut at = 0;
    while at <= op.len() {
        match (text_at(op, at), start) {
            (":", None) if depth == 0 => {
                at += usize::from(text_at(op, at + 1) == "(");
                start = Some(at + 1);
            }
            (",", Some(first)) if depth == 0 => {
                types.push(first..at);
                start = Some(at + 1);
            }
            ("" | "loc" | ")" | "->", Some(first)) if depth == 0 => {
                types.push(first..at);
                break;
            }
            ("<" | "(" | "[" | "{", _) => depth += 1,
            (">" | ")" | "]" | "}", _) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    types
}
