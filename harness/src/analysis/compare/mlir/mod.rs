//! MLIR in generic or custom form, in any dialect.
//!
//! No dialect's grammar is known. What the printer guarantees is enough: an op starts a line, a
//! region's `{` ends one, and values, blocks and aliases carry their sigils.

mod aliases;
mod builder;
mod lower;
pub mod parts;
mod reader;
mod syntax;

use super::graph::Unit;
use super::graph::words::Words;
use super::lexer::{Language, tokenize};
use crate::model::policy::Declared;

/// `None` if `text` is not MLIR as a printer writes it.
pub fn parse<'a>(text: &'a str, declared: &Declared, words: &mut Words<'a>) -> Option<Unit<'a>> {
    let tokens = tokenize(text, Language::Mlir);
    let file = syntax::parse(&tokens)?;
    let aliases = aliases::resolve(&tokens, &file.aliases, words)?;
    lower::lower(&tokens, &file.statements, &aliases, declared, words)
}
