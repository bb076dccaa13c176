//! Turns MLIR, in generic or custom form and in any dialect, into a dataflow graph, so that two
//! outputs can be proved equivalent.
//!
//! No dialect's grammar is known. What the printer guarantees is enough: an op starts a line, a
//! region's `{` ends one, and values, blocks and aliases carry their sigils.

mod affine;
mod aliases;
mod builder;
mod effects;
mod lexicon;
mod lower;
mod parser;
mod parts;
mod resources;
mod scope;
mod survey;
mod symbols;
mod syntax;

use super::{Language, Part};
use crate::analysis::compare::graph::{Unit, Words};
use crate::analysis::compare::lexer::tokenize;
use crate::model::policy::Declared;
use lexicon::MlirLexicon;
use survey::Survey;

pub struct Mlir;

impl Language for Mlir {
    fn parse<'a>(
        &self,
        text: &'a str,
        declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>> {
        let tokens = tokenize::<MlirLexicon>(text);
        let file = parser::parse(&tokens)?;
        let aliases = aliases::resolve(&tokens, &file.aliases, words)?;
        let survey = Survey::of(&tokens, &file, declared);
        lower::file(&tokens, &file.statements, &survey, &aliases, words)
    }

    fn chunks<'a>(&self, output: Part<'a>) -> Vec<Part<'a>> {
        parts::chunks(output)
    }

    fn split_at_messages<'a>(&self, chunk: Part<'a>) -> Option<Vec<Part<'a>>> {
        parts::split_at_messages(chunk)
    }
}
