//! MLIR in generic or custom form, in any dialect.
//!
//! No dialect's grammar is known. What the printer guarantees is enough: an op starts a line, a
//! region's `{` ends one, and values, blocks and aliases carry their sigils.

mod aliases;
mod lower;
mod syntax;

use super::effects::Declared;
use super::graph::Unit;
use super::graph::words::Words;
use super::lexer::{Language, tokenize};

/// The parts of `--split-input-file` output or of an IR dump, each with the line at which it starts.
pub fn chunks(text: &str) -> Vec<(u32, &str)> {
    let markers = memchr::memmem::find_iter(text.as_bytes(), "\n// -----").map(|at| at + 1);
    let bounds: Vec<usize> = std::iter::once(0).chain(markers).chain([text.len()]).collect();
    let mut line = 0;
    let chunk = |bounds: &[usize]| {
        let (start, part) = (line, &text[bounds[0]..bounds[1]]);
        line += memchr::memchr_iter(b'\n', part.as_bytes()).count() as u32;
        (start, part)
    };
    bounds.windows(2).map(chunk).collect()
}

/// `None` if `text` is not MLIR as a printer writes it.
pub fn parse<'a>(text: &'a str, declared: &Declared, words: &mut Words<'a>) -> Option<Unit<'a>> {
    let tokens = tokenize(text, Language::Mlir);
    let file = syntax::parse(&tokens)?;
    let aliases = aliases::resolve(&tokens, &file.aliases, words)?;
    lower::lower(&tokens, &file.statements, &aliases, declared, words)
}
