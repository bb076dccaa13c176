//! The graph of one program: its ops, the values between them, and their effects.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::op::{Access, Body, Op, OpIndex, Place, ROOT, Value};
use super::words::Word;

/// Where an alias is defined, so that a report can show it.
#[derive(Clone, Copy)]
pub struct AliasLine {
    pub word: Word,
    /// From 0.
    pub line: u32,
    /// As for an op.
    pub written_order: u32,
}

/// A whole file, or one symbol in it. A symbol that uses no value from outside is a single op in
/// its parent's unit and has a unit of its own, so a change in one function blurs no other.
#[derive(Default)]
pub struct Unit<'a> {
    /// In the order of the text, so each op is followed by the ops inside it.
    pub ops: Vec<Op>,
    pub words: Vec<Word>,
    pub operands: Vec<Value>,
    pub accesses: Vec<Access>,
    pub names: IndexSet<Cow<'a, str>, RandomState>,
    /// The symbol's name as written.
    pub symbol: Option<&'a str>,
    /// The units of its symbols, by the op that stands for each.
    pub symbol_units: BTreeMap<OpIndex, Unit<'a>>,
    /// The names of the root's first parameters, if they are ports.
    pub port_names: Vec<Word>,
    /// Only the unit of a file has any.
    pub aliases: Vec<AliasLine>,
}

/// Adds `items` to one of a unit's lists, and returns where they are in it.
pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<u32> {
    let start = list.len() as u32;
    list.extend(items);
    start..list.len() as u32
}

fn slice<'l, T>(list: &'l [T], range: &Range<u32>) -> &'l [T] {
    &list[range.start as usize..range.end as usize]
}

impl<'a> Unit<'a> {
    /// The index of `name` in `names`, to which it is added if it is new.
    pub fn intern_name(&mut self, name: impl Into<Cow<'a, str>>) -> u32 {
        let (index, _) = self.names.insert_full(name.into());
        index as u32
    }

    /// Replaces every word, as for another table.
    pub fn translate(&mut self, new_word: &impl Fn(Word) -> Word) {
        let of_aliases = self.aliases.iter_mut().map(|alias| &mut alias.word);
        let of_places = self
            .accesses
            .iter_mut()
            .filter_map(|access| match &mut access.place {
                Place::Name(word) | Place::Aspect(word, _) => Some(word),
                _ => None,
            });
        for word in self
            .words
            .iter_mut()
            .chain(&mut self.port_names)
            .chain(of_aliases)
            .chain(of_places)
        {
            *word = new_word(*word);
        }
        for inner in self.symbol_units.values_mut() {
            inner.translate(new_word);
        }
    }

    /// The index that the next op to be added will get.
    pub fn next_index(&self) -> OpIndex {
        self.ops.len() as OpIndex
    }

    /// Adds `op` with nothing inside it yet.
    pub fn push(&mut self, op: Op) -> OpIndex {
        let index = self.next_index();
        self.ops.push(Op {
            end: index + 1,
            ..op
        });
        index
    }

    /// Makes the ops that were added after the one at `index` its contents.
    pub fn close(&mut self, index: OpIndex) {
        self.ops[index as usize].end = self.next_index();
    }

    pub fn op(&self, index: OpIndex) -> &Op {
        &self.ops[index as usize]
    }

    pub fn op_mut(&mut self, index: OpIndex) -> &mut Op {
        &mut self.ops[index as usize]
    }

    pub fn indexes(&self) -> Range<OpIndex> {
        0..self.next_index()
    }

    pub fn name_of(&self, index: OpIndex) -> &str {
        &self.names[self.op(index).name as usize]
    }

    pub fn words_of(&self, index: OpIndex) -> &[Word] {
        slice(&self.words, &self.op(index).words)
    }

    pub fn operands_of(&self, index: OpIndex) -> &[Value] {
        slice(&self.operands, &self.op(index).operands)
    }

    pub fn accesses_of(&self, index: OpIndex) -> &[Access] {
        slice(&self.accesses, &self.op(index).accesses)
    }

    /// Whether it matters which of `definition` and `user` comes first. It does if the user lies in
    /// the sequence that holds the definition, at any depth.
    pub fn keeps_order_of(&self, definition: OpIndex, user: OpIndex) -> bool {
        let parent = self.op(definition).parent;
        self.op(parent).body == Body::Sequence && (parent..self.op(parent).end).contains(&user)
    }

    /// The op whose text `index` is part of. That is itself, unless it is among [`Body::Operands`].
    pub fn whole_op_of(&self, mut index: OpIndex) -> OpIndex {
        while index != ROOT && self.op(self.op(index).parent).body == Body::Operands {
            index = self.op(index).parent;
        }
        index
    }

    /// The name of the innermost symbol that is, or holds, the op at `index`.
    pub fn symbol_around(&self, mut index: OpIndex) -> Option<&str> {
        while index != ROOT {
            if self.op(index).is_symbol && self.has_children(index) {
                return Some(self.name_of(index));
            }
            index = self.op(index).parent;
        }
        self.symbol
    }

    /// It goes by parents, so it also works while the unit is being built.
    pub fn is_inside(&self, mut inner: OpIndex, outer: OpIndex) -> bool {
        while inner > outer {
            inner = self.op(inner).parent;
        }
        inner == outer
    }

    pub fn has_children(&self, index: OpIndex) -> bool {
        self.op(index).end > index + 1
    }

    /// The ops that have others inside them.
    pub fn parents(&self) -> impl DoubleEndedIterator<Item = OpIndex> {
        self.indexes().filter(|index| self.has_children(*index))
    }

    /// The ops directly inside `parent`.
    pub fn children_of(&self, parent: OpIndex) -> Vec<OpIndex> {
        let mut children = Vec::new();
        let mut child = parent + 1;
        while child < self.op(parent).end {
            children.push(child);
            child = self.op(child).end;
        }
        children
    }

    /// The ops of every block that has any.
    pub fn blocks(&self) -> impl Iterator<Item = Vec<OpIndex>> {
        self.parents().flat_map(|parent| self.blocks_of(parent))
    }

    fn blocks_of(&self, parent: OpIndex) -> Vec<Vec<OpIndex>> {
        self.children_of(parent)
            .chunk_by(|a, b| self.op(*a).block == self.op(*b).block)
            .map(<[OpIndex]>::to_vec)
            .collect()
    }
}
