//! Turns C++ as compilers emit it (declarations, functions, loops and simple statements) into a
//! dataflow graph, so that two outputs can be proved equivalent.
//!
//! It is no C++ parser. A statement that it does not wholly understand has unknown effects, and a
//! file that it cannot divide into statements is compared as text.

mod declaration;
mod expression;
mod file;
mod function;
mod globals;
mod head;
mod lexicon;
mod library;
mod locals;
mod op_name;
mod syntax;

use super::Language;
use crate::analysis::compare::graph::{Unit, Words};
use crate::analysis::compare::lexer::{Class, Token, tokenize};
use crate::model::policy::Declared;
use lexicon::CppLexicon;

pub struct Cpp;

impl Language for Cpp {
    fn parse<'a>(
        &self,
        text: &'a str,
        declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>> {
        let tokens = tokenize::<CppLexicon>(text);
        if may_be_split_wrongly(&tokens) || has_code_in_strings(&tokens) {
            return None;
        }
        let statements = syntax::parse(&tokens)?;
        file::lower(&tokens, &statements, declared, words)
    }
}

/// The lexer knows neither raw strings nor lines that are spliced in the middle of code.
fn may_be_split_wrongly(tokens: &[Token<'_>]) -> bool {
    let is_raw_string = |pair: &[Token<'_>]| {
        pair[0].text.ends_with('R') && pair[1].text.starts_with('"') && !pair[1].is_spaced()
    };
    tokens
        .iter()
        .any(|token| token.class == Class::UnclosedString || token.text == "\\")
        || tokens.windows(2).any(is_raw_string)
}

/// Such a string can name a variable unseen, so a rename or a reorder could not be proved harmless.
fn has_code_in_strings(tokens: &[Token<'_>]) -> bool {
    tokens
        .iter()
        .any(|token| matches!(token.text, "_Pragma" | "asm" | "__asm__"))
}
