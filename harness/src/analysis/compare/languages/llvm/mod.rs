//! Turns LLVM IR into a dataflow graph, so that two outputs can be proved equivalent.
//!
//! The whole module is one unit, since functions share metadata and private globals that can be
//! renumbered. Blocks are ops, which branches take as operands.
//!
//! LLVM's grammar changes with each release, so none is known here. It is enough that an instruction
//! starts a line, and that names carry their sigils.

mod effects;
mod globals;
mod lexicon;
mod lower;
mod names;
mod outline;

use super::{Language, Part};
use crate::analysis::compare::graph::{Unit, Words};
use crate::analysis::compare::lexer::tokenize;
use crate::model::policy::Declared;
use globals::Globals;
use lexicon::LlvmLexicon;

pub struct Llvm;

impl Language for Llvm {
    fn parse<'a>(
        &self,
        text: &'a str,
        declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>> {
        let starts_well =
            pattern!(r"\A\s*([;@%$!]|(source_filename|target|define|declare|module asm)\b)");
        if !starts_well.is_match(text) {
            return None;
        }
        let tokens = tokenize::<LlvmLexicon>(text);
        let entities = outline::parse(&tokens)?;
        let globals = Globals::of(&tokens, &entities, declared)?;
        lower::module(&tokens, &entities, &globals, words)
    }

    /// The modules that `mlir-translate --split-input-file` prints, and the dumps of `-print-after-all`.
    fn chunks<'a>(&self, output: Part<'a>) -> Vec<Part<'a>> {
        let starts = pattern!(r"\n(; ModuleID = |; \*\*\* IR Dump )").find_iter(output.text);
        output.split_at(starts.map(|found| found.start() + 1))
    }
}
