//! An op that has its tokens but no words yet. Which names are free to change is known only once a
//! whole function or module has been read.

use std::borrow::Cow;
use std::ops::Range;

use crate::analysis::compare::graph::{
    Access, Body, Marker, Op, OpIndex, Unit, Value, Word, Words, append,
};
use crate::analysis::compare::lexer::Token;

#[derive(Default)]
pub struct Draft<'a> {
    pub name: Cow<'a, str>,
    /// Only its effect, block and the like count; its ranges and line are filled in later.
    pub op: Op,
    /// Those of its children included.
    pub tokens: Range<usize>,
    pub layout: Layout,
    pub accesses: Vec<Access>,
    /// In the order of the text.
    pub children: Vec<Draft<'a>>,
    /// If it is a symbol with a unit of its own, that has all of its tokens.
    pub symbol_unit: Option<Box<Unit<'a>>>,
}

/// What counts of the white space between an op's tokens.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    Nothing,
    Spaces,
    /// Line breaks too, as in a preprocessor's directives.
    Lines,
}

/// What a token stands for.
pub enum Meaning {
    /// Its own text.
    Text,
    Use(Value),
    /// A name that the op introduces, and that is free to change.
    Definition,
}

impl<'a> Draft<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, tokens: Range<usize>) -> Self {
        Self {
            name: name.into(),
            tokens,
            ..Self::default()
        }
    }

    /// Makes `parts` of its text into children that may change places with one another.
    pub fn add_commuting(&mut self, parts: impl IntoIterator<Item = Self>) {
        let block = self.children.last().map_or(0, |last| last.op.block + 1);
        for mut part in parts {
            part.op.block = block;
            self.children.push(part);
            self.op.body = Body::Operands;
        }
    }

    /// A draft for part of its text.
    pub fn part(&self, name: impl Into<Cow<'a, str>>, tokens: Range<usize>) -> Self {
        Self {
            layout: self.layout,
            ..Self::new(name, tokens)
        }
    }

    /// Adds it and its children to `unit`. `meaning` is given a token's position, and the op that is
    /// being made with its index.
    pub fn add_to(
        self,
        unit: &mut Unit<'a>,
        parent: OpIndex,
        tokens: &[Token<'a>],
        words: &mut Words<'a>,
        meaning: &mut impl FnMut(usize, &mut Op, OpIndex) -> Meaning,
    ) {
        let index = unit.next_index();
        let mut op = Op {
            line: tokens.get(self.tokens.start).map_or(0, |token| token.line),
            parent,
            ..self.op.clone()
        };
        let (first_word, first_operand) = (unit.words.len() as u32, unit.operands.len() as u32);
        let mut children = self.children.iter().peekable();
        let mut at = self.tokens.start;
        if self.symbol_unit.is_some() {
            unit.words.push(words.name(self.symbol_name()));
            at = self.tokens.end;
        }
        while at < self.tokens.end {
            if let Some(first) = children.next_if(|child| child.tokens.start == at) {
                // One marker for a run of children, so that one more changes no word here.
                at = first.tokens.end;
                while let Some(next) = children
                    .next_if(|next| next.tokens.start == at && next.op.block == first.op.block)
                {
                    at = next.tokens.end;
                }
                unit.words.push(Marker::Region.word());
                continue;
            }
            let token = &tokens[at];
            let word = match meaning(at, &mut op, index) {
                Meaning::Text => words.text(token.text),
                Meaning::Definition => Marker::Definition.word(),
                Meaning::Use(value) => {
                    unit.operands.push(value);
                    Marker::Use.word()
                }
            };
            let is_first = at == self.tokens.start;
            if self.layout == Layout::Lines && token.starts_line && !is_first {
                unit.words.push(words.text("\n"));
            }
            unit.words.push(self.spaced(word, token, at));
            at += 1;
        }
        op.words = first_word..unit.words.len() as u32;
        op.operands = first_operand..unit.operands.len() as u32;
        op.accesses = append(&mut unit.accesses, self.accesses);
        op.name = unit.intern_name(self.name);
        unit.push(op);
        if let Some(inner) = self.symbol_unit {
            unit.symbol_units.insert(index, *inner);
        }
        for child in self.children {
            child.add_to(unit, index, tokens, words, meaning);
        }
        unit.close(index);
    }

    fn symbol_name(&self) -> &'a str {
        let inner = self.symbol_unit.as_ref();
        inner.and_then(|unit| unit.symbol).unwrap_or_default()
    }

    fn spaced(&self, word: Word, token: &Token<'_>, position: usize) -> Word {
        let counts = self.layout != Layout::Nothing && position > self.tokens.start;
        word.spaced(counts && token.is_spaced())
    }
}
