//! C++ as compilers emit it: declarations, functions, loops and simple statements.
//!
//! It is no C++ parser. A statement that it does not wholly understand has unknown effects, and a
//! file that it cannot divide into statements is compared as text.

mod expression;
mod file;
mod function;
mod head;
mod syntax;

use super::graph::Unit;
use super::graph::words::Words;
use super::lexer::{Class, Language, Token, tokenize};
use crate::model::policy::Declared;

pub fn parse<'a>(text: &'a str, declared: &Declared, words: &mut Words<'a>) -> Option<Unit<'a>> {
    // Raw strings and spliced lines would be split in the wrong places, and code can hide in a string.
    let tokens = tokenize(text, Language::Cpp);
    let is_raw_string = |pair: &[Token<'_>]| {
        pair[0].text.ends_with('R') && pair[1].text.starts_with('"') && !pair[1].is_spaced()
    };
    if tokens.iter().any(|token| {
        token.class == Class::Unclosed || matches!(token.text, "\\" | "_Pragma" | "asm" | "__asm__")
    }) || tokens.windows(2).any(is_raw_string)
    {
        return None;
    }
    file::lower(&tokens, &syntax::parse(&tokens)?, declared, words)
}
