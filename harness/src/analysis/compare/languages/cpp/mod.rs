//! Turns C and C++ into a dataflow graph, so that two outputs can be proved equivalent.
//!
//! Each function is a unit, whose ops are its statements. Headers are not read and macros are not
//! expanded. So a statement that is not wholly understood is a barrier: nothing passes it, and the names
//! in it cannot change.

mod barrier;
mod body;
mod commuting;
mod declaration;
mod expression;
mod file;
mod function;
mod globals;
mod library;
mod locals;
mod macros;
mod op_name;
mod statement;
mod understood;

use super::Language;
use super::grammar::{Grammar, Node};
use crate::analysis::compare::graph::{Unit, Words};
use crate::analysis::compare::lexer::{Class, Token};
use crate::model::policy::Declared;
use globals::Globals;

pub struct Cpp;

impl Language for Cpp {
    fn parse<'a>(
        &self,
        text: &'a str,
        declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>> {
        if !may_be_cpp(text) {
            return None;
        }
        let grammar = Grammar {
            language: tree_sitter_cpp::LANGUAGE.into(),
            comments: &["comment"],
            whole_tokens: &["string_literal", "char_literal", "raw_string_literal"],
            free_text: &["preproc_arg"],
        };
        let syntax = grammar.parse(text)?;
        let root = syntax.root();
        let has_sigils = syntax
            .tokens
            .iter()
            .any(|token| token.text.starts_with(['@', '`']));
        if root.kind() != "translation_unit" || has_sigils || !has_declaration(root) {
            return None;
        }
        let globals = Globals::collect(&syntax, declared)?;
        file::lower(&syntax, &globals, words)
    }
}

/// A cheap test, since the grammar is slow on other text.
fn may_be_cpp(text: &str) -> bool {
    let starts_well = pattern!(r"\A\s*([[:alpha:]_#]|/[/*]|\[\[)").is_match(text);
    let last_line = text.trim_end().lines().next_back().unwrap_or_default();
    let ends_well = pattern!(r"[;}]$|\*/$|//|^\s*#").is_match(last_line);
    // The grammar misreads a name or a comment that is spliced to the next line. The two macros give a
    // meaning to the place of any text.
    let defeats_proof = pattern!(r"(?-u)\w\\\r?\n\w|\\[ \t]+\r?\n|__LINE__|__COUNTER__");
    starts_well && ends_well && !defeats_proof.is_match(text)
}

/// Other languages have lines such as `wire a = b;`, which would pass for one with an unknown type.
fn has_declaration(root: Node<'_, '_>) -> bool {
    root.descendants().any(|node| match node.kind() {
        "function_definition" => true,
        "declaration" => node
            .tokens()
            .iter()
            .any(|token| library::is_value_type(token.text)),
        _ => false,
    })
}

/// Whether every bracket is closed, so that the tokens cannot change how the text around them divides.
fn is_balanced(tokens: &[Token<'_>]) -> bool {
    let mut expected = Vec::new();
    let punctuation = tokens
        .iter()
        .filter(|token| token.class == Class::Punctuation);
    for character in punctuation.flat_map(|token| token.text.chars()) {
        match character {
            '(' => expected.push(')'),
            '[' => expected.push(']'),
            '{' => expected.push('}'),
            ')' | ']' | '}' if expected.pop() != Some(character) => return false,
            _ => {}
        }
    }
    expected.is_empty()
}
