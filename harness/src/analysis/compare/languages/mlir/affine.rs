//! Sorts the terms and factors of affine expressions, so that `s0 * s2 + s1` and `s1 + s2 * s0` get the
//! same words. All positions are indexes of tokens.

use std::ops::Range;

use super::lexicon::{ATTRIBUTE, VALUE, picker};
use crate::analysis::compare::graph::mix;
use crate::analysis::compare::lexer::{Class, Token, group_end, text_at};
use crate::base::limits::DEEPEST_CLASSIFIED;

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// The token at this position is a value.
    Value(usize),
    Number(&'a str),
    Text(&'a str),
}

/// A list of expressions in brackets.
pub struct Sorted<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// After its closing bracket.
    pub end: usize,
    /// Counting its values from 0, some that no sorting can tell apart, as in `%i + %j`.
    pub commuting_values: Range<u32>,
    /// A hash of the text as it was written, without the names of values.
    pub written_order: u32,
}

/// Whether the token at `at` opens the results of an `affine_map` or the constraints of an
/// `affine_set`, as the last `(` does in `affine_map<(d0)[s0] -> (`.
pub fn opens_results(tokens: &[Token<'_>], at: usize) -> bool {
    if at == 0 || tokens[at].text != "(" || !matches!(tokens[at - 1].text, "->" | ":") {
        return false;
    }
    let mut before = tokens[..at - 1].iter().rev().take_while(|token| {
        token.class == Class::Word || matches!(token.text, "(" | ")" | "[" | "]" | "," | "<")
    });
    let Some(distance) = before.position(|token| token.text == "<") else {
        return false;
    };
    match &tokens[..at - 2 - distance] {
        // Two memref types are the same only if their layouts are written alike.
        [.., element, comma, _] if comma.text == "," && element.text != ">" => false,
        [.., keyword] => matches!(keyword.text, "affine_map" | "affine_set"),
        [] => false,
    }
}

/// `None` if the bracket at `open` holds anything but affine expressions.
pub fn sort<'a>(tokens: &[Token<'a>], open: usize) -> Option<Sorted<'a>> {
    let close = group_end(tokens, open)?;
    let mut parser = Parser {
        tokens: &tokens[..close],
        at: open + 1,
    };
    let mut pieces = vec![Piece::Text(tokens[open].text)];
    let mut commuting_values = 0..0;
    while parser.at < close {
        if matches!(parser.next_text(), "," | ">" | "=") {
            pieces.push(Piece::Text(parser.take()));
            continue;
        }
        let terms = parser.sum(0)?;
        for alike in terms.chunk_by(|a, b| sort_key(a) == sort_key(b)) {
            if commuting_values.is_empty() && alike.len() > 1 && value_count(&alike[0]) == 1 {
                let first = value_count(&pieces);
                commuting_values = first..first + alike.len() as u32;
            }
            pieces.extend(alike.iter().flatten());
        }
    }
    pieces.push(Piece::Text(tokens[close].text));
    Some(Sorted {
        pieces,
        end: close + 1,
        commuting_values,
        written_order: hash_without_values(&tokens[open..close]),
    })
}

fn hash_without_values(tokens: &[Token<'_>]) -> u32 {
    let bytes = tokens
        .iter()
        .filter(|token| !matches!(token.class, VALUE | ATTRIBUTE))
        .flat_map(|token| token.text.bytes());
    bytes.fold(0, |hash, byte| mix(hash, byte.into())) as u32
}

fn value_count(pieces: &[Piece<'_>]) -> u32 {
    let values = pieces
        .iter()
        .filter(|piece| matches!(piece, Piece::Value(_)));
    values.count() as u32
}

/// Numbers count last, so that a changed constant moves as little as possible.
fn sort_key<'a>(pieces: &[Piece<'a>]) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut shape, mut numbers) = (Vec::new(), Vec::new());
    for piece in pieces {
        match *piece {
            Piece::Value(_) => shape.push("%"),
            Piece::Text(text) => shape.push(text),
            Piece::Number(number) => {
                shape.push("~");
                numbers.push(number);
            }
        }
    }
    (shape, numbers)
}

struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    at: usize,
}

struct Factor<'a> {
    is_negative: bool,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Parser<'_, 'a> {
    fn next_text(&self) -> &'a str {
        text_at(self.tokens, self.at)
    }

    fn take(&mut self) -> &'a str {
        let text = self.next_text();
        self.at += 1;
        text
    }

    /// The terms in order, each with its sign in front.
    fn sum(&mut self, depth: usize) -> Option<Vec<Vec<Piece<'a>>>> {
        let mut terms = Vec::new();
        let mut is_subtracted = false;
        loop {
            let product = self.product(depth)?;
            let is_negative = is_subtracted != product.is_negative;
            let mut term = vec![Piece::Text(if is_negative { "-" } else { "+" })];
            term.extend(product.pieces);
            terms.push(term);
            match self.next_text() {
                "+" | "-" => is_subtracted = self.take() == "-",
                "" | "," | ">" | "=" | ")" => break,
                _ => return None,
            }
        }
        terms.sort_by_cached_key(|term| sort_key(term));
        Some(terms)
    }

    fn product(&mut self, depth: usize) -> Option<Factor<'a>> {
        let mut factors = vec![self.factor(depth)?];
        let mut operators = Vec::new();
        while matches!(self.next_text(), "*" | "floordiv" | "ceildiv" | "mod") {
            operators.push(self.take());
            factors.push(self.factor(depth)?);
        }
        // Only a plain product can be sorted, or have its signs taken out.
        let mut is_negative = false;
        if operators.iter().all(|operator| *operator == "*") {
            factors.sort_by_cached_key(|factor| sort_key(&factor.pieces));
            for factor in &mut factors {
                is_negative ^= std::mem::take(&mut factor.is_negative);
            }
        }
        let mut pieces = Vec::new();
        for (index, factor) in factors.into_iter().enumerate() {
            if factor.is_negative {
                pieces.push(Piece::Text("-"));
            }
            pieces.extend(factor.pieces);
            pieces.extend(operators.get(index).copied().map(Piece::Text));
        }
        Some(Factor {
            is_negative,
            pieces,
        })
    }

    fn factor(&mut self, depth: usize) -> Option<Factor<'a>> {
        let mut is_negative = self.next_text() == "-";
        self.at += usize::from(is_negative);
        let mut pieces = Vec::new();
        if self.next_text() == "symbol" {
            pieces.push(Piece::Text(self.take()));
        }
        let token = self.tokens.get(self.at)?;
        self.at += 1;
        match token.class {
            Class::Word => pieces.push(Piece::Text(token.text)),
            Class::Number => {
                is_negative ^= token.text.starts_with('-');
                pieces.push(Piece::Number(token.text.trim_start_matches('-')));
            }
            VALUE => {
                pieces.push(Piece::Value(self.at - 1));
                self.at += usize::from(picker(self.tokens, self.at - 1).is_some());
            }
            _ if token.text == "(" && depth < DEEPEST_CLASSIFIED => {
                pieces.push(Piece::Text("("));
                pieces.extend(self.sum(depth + 1)?.into_iter().flatten());
                if self.take() != ")" {
                    return None;
                }
                pieces.push(Piece::Text(")"));
            }
            _ => return None,
        }
        Some(Factor {
            is_negative,
            pieces,
        })
    }
}
