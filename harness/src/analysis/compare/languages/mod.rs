//! The languages whose programs are compared as dataflow graphs, which can prove that two outputs
//! differ only in names or in a harmless order.
//!
//! To add one, implement [`Language`] in a folder beside this file, and list it in [`LANGUAGES`].

mod cpp;
mod grammar;
mod llvm;
mod mlir;
mod verilog;

use super::graph::{Unit, Words};
use crate::model::policy::Declared;

/// In the order in which they are tried. The first that parses both outputs compares them.
pub const LANGUAGES: &[&dyn Language] = &[&mlir::Mlir, &llvm::Llvm, &verilog::Verilog, &cpp::Cpp];

/// Whether the C library's function reads or sets the flags that any floating-point operation may raise.
fn uses_float_environment(function: &str) -> bool {
    function.starts_with("fe")
        && pattern!(r"^fe\w+(except|exceptflag|env|round)$").is_match(function)
}

pub trait Language: Sync {
    /// The graph of `text`, or `None` if it is not a program of this language.
    ///
    /// `declared` has the ops that the user says are pure or commutative. `words` interns its
    /// tokens. The numbers of words differ between the two sides, so nothing may be sorted by them.
    ///
    /// Equal graphs are called equivalent. So all that can matter must end up in an op's words (its
    /// interned tokens) or operands, and an op that is not understood must have unknown effects.
    fn parse<'a>(
        &self,
        text: &'a str,
        declared: &Declared,
        words: &mut Words<'a>,
    ) -> Option<Unit<'a>>;

    /// Cuts an output into chunks at the separators that the language's tools print, such as the
    /// `// -----` between the results of `mlir-opt --split-input-file`.
    ///
    /// A chunk is often one program, that is, a text that `parse` accepts, such as `module {…}`.
    /// But it may have messages too, such as a remark before that module.
    fn chunks<'a>(&self, output: Part<'a>) -> Vec<Part<'a>> {
        vec![output]
    }

    /// Cuts a chunk into programs and the messages printed around them. `None` if it has no
    /// messages, or if a program would not stand alone because it uses what another part defines,
    /// such as an MLIR alias.
    ///
    /// The parts are not marked. The caller pairs them by position, and compares by lines each pair
    /// that `parse` refuses.
    fn split_at_messages<'a>(&self, _chunk: Part<'a>) -> Option<Vec<Part<'a>>> {
        None
    }
}

/// Consecutive lines of an output.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// From 0, in the whole output.
    pub first_line: u32,
    pub text: &'a str,
}

impl<'a> Part<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self {
            first_line: 0,
            text,
        }
    }

    /// Cuts the part at `offsets`, which are starts of lines in ascending order.
    fn split_at(self, offsets: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut start = 0;
        let mut first_line = self.first_line;
        for end in offsets.into_iter().chain([self.text.len()]) {
            let text = &self.text[start..end];
            parts.push(Self { first_line, text });
            first_line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
            start = end;
        }
        parts
    }
}
