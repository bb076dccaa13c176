//! The graph of one program: its ops, the values between them, and their effects.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::words::Word;

/// An op's position in its unit.
pub type OpIndex = u32;

/// The op that holds all the others of its unit. It is its own parent.
pub const ROOT: OpIndex = 0;

/// A result of an op, or a parameter of one of its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    pub op: OpIndex,
    /// Which of the op's results or parameters it is.
    pub slot: u32,
    pub is_parameter: bool,
}

/// What keeps an op in its place, besides its operands and its accesses. From weakest to strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    /// It must not pass an op with unknown effects, which may not return. A division that can trap
    /// is an example.
    Guarded,
    /// It may read or write any memory, or never return.
    Unknown,
    /// Nothing passes it in its own block: a terminator or a pragma.
    Pinned,
    /// Nothing passes it, or any op that contains it: `return`, `break`, `goto`.
    Jump,
}

/// Whether the ops directly inside an op must come before their users. In both, effects and
/// accesses keep ops in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Body {
    /// A use that passes its definition changes the program.
    #[default]
    Sequence,
    /// A use may come before its definition, as in an MLIR graph region or among LLVM's blocks.
    Graph,
}

/// What an op reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// Memory that anything may point to.
    Shared,
    /// Memory allocated here. It is apart from all other memory unless its address escapes.
    Buffer { value: Value, escapes: bool },
    /// A variable that only the ops that name it can reach.
    Variable(Value),
    /// A name that must be declared, which counts as writing it, before it is used.
    Name(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub place: Place,
    pub writes: bool,
}

/// An operation of an IR, or a statement of C++. Its ranges index the unit's `words`, `operands`
/// and `accesses`.
#[derive(Clone, Debug, Default)]
pub struct Op {
    /// An index into the unit's `names`.
    pub name: u32,
    /// From 0, in the text that was parsed.
    pub line: u32,
    pub parent: OpIndex,
    /// Which of its parent's blocks holds it, counting through all regions.
    pub block: u32,
    /// One past the last op inside it.
    pub end: OpIndex,
    pub results: u32,
    pub parameters: u32,
    /// Its tokens, with markers in place of the names of values and of what its regions hold. For
    /// `%c = arith.addi %a, %b : i32` they are `arith.addi USE , USE : i32`.
    pub words: Range<u32>,
    pub operands: Range<u32>,
    pub accesses: Range<u32>,
    pub effect: Effect,
    pub body: Body,
    /// Its operands from this position on may swap: 0 for `arith.addi`, and 1 for C++'s `x = a +
    /// b;`, whose first operand is `x`.
    pub commutes_from: Option<u32>,
    /// It hands its operands to parameters: a call, a branch or a yield.
    pub forwards_operands: bool,
    /// It defines a global name, as a function does.
    pub is_symbol: bool,
    /// Its effects are only assumed, and the user could declare it pure.
    pub is_undeclared: bool,
}

impl Op {
    /// Whether permuting parameters would permute this op's words and operands, as it does a
    /// function's signature and the arguments of a call.
    pub fn follows_parameter_order(&self) -> bool {
        self.forwards_operands || self.parameters > 0
    }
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

    /// The index that the next op to be added will get.
    pub fn next_index(&self) -> OpIndex {
        self.ops.len() as OpIndex
    }

    /// Makes the ops that were added after the one at `index` its contents.
    pub fn close(&mut self, index: OpIndex) {
        self.ops[index as usize].end = self.next_index();
    }

    pub fn op(&self, index: OpIndex) -> &Op {
        &self.ops[index as usize]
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
