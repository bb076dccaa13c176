//! The ops, regions and blocks of a file of MLIR. All positions are indexes of tokens.

use std::iter;
use std::ops::Range;

use super::lexicon::VALUE;
use crate::analysis::compare::lexer::Token;

#[derive(Default)]
pub struct File {
    pub aliases: Vec<AliasDefinition>,
    pub statements: Vec<Statement>,
    /// At any depth.
    pub statement_count: u32,
}

/// `#name = value` or `!name = value`.
pub struct AliasDefinition {
    pub name: usize,
    pub value: Range<usize>,
}

/// An op, a comment on a line of its own, or a resource section.
pub struct Statement {
    pub start: usize,
    /// After the results and their `=`.
    pub name: usize,
    pub end: usize,
    pub regions: Vec<Region>,
    /// Part of it looks like the start of another op, so its effects cannot be told from its name.
    pub is_doubtful: bool,
    /// How many statements start before it.
    pub number: u32,
}

/// `%name`, or `%name:2` for several results.
pub struct ResultGroup<'t, 'a> {
    pub name: &'t Token<'a>,
    /// `None` if it is not a valid number.
    pub count: Option<u32>,
}

pub struct Region {
    pub open: usize,
    pub close: usize,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Block {
    /// From `^name` to the colon; empty for an entry block without a label.
    pub label: Range<usize>,
    pub statements: Vec<Statement>,
}

impl Statement {
    /// The tokens after its name that are outside its regions, and the `{` of each region.
    pub fn own_tokens(&self) -> impl Iterator<Item = usize> {
        let starts =
            iter::once(self.name + 1).chain(self.regions.iter().map(|region| region.close + 1));
        let ends = self
            .regions
            .iter()
            .map(|region| region.open + 1)
            .chain([self.end]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }

    pub fn results<'t, 'a>(
        &self,
        tokens: &'t [Token<'a>],
    ) -> impl Iterator<Item = ResultGroup<'t, 'a>> {
        let names = (self.start..self.name).filter(|at| tokens[*at].class == VALUE);
        names.map(|at| ResultGroup {
            name: &tokens[at],
            count: match tokens[at + 1].text {
                ":" => tokens[at + 2].text.parse().ok(),
                _ => Some(1),
            },
        })
    }
}

impl Region {
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.blocks.iter().flat_map(|block| &block.statements)
    }
}
