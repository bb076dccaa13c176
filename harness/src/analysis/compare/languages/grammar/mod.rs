//! What the languages that have a tree-sitter grammar share.
//!
//! `parse` turns a text into a [`Syntax`]: its tokens, and a tree over them. A language divides those
//! tokens among [`Draft`]s, which become ops. Every token is in exactly one, so none can be overlooked.

mod draft;
mod flatten;
mod parse;
mod syntax;

pub use draft::{Draft, Layout, Meaning};
pub use parse::Grammar;
pub use syntax::{Item, Node, Syntax};

/// In tokens. Each level of an expression is searched for effects, so a longer one would be slow.
pub const LONGEST_COMMUTING: usize = 4096;

/// Whatever could be a name in free text, such as a string or a comment.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    // The first choice skips escapes, so that `\nstall` mentions `stall`.
    let names = pattern!(r"\\[nrt]|[\w&&\D][\w$]*").find_iter(text);
    names.map(|found| found.as_str())
}
