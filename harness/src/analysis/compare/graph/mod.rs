//! Programs as dataflow graphs, whatever their language, and the comparison of two of them.
//!
//! `refine` and `guess` only propose which op is which. `inspect` then checks the proposal exactly,
//! so it alone carries the proof of equivalence.

mod explain;
mod guess;
mod inspect;
mod order;
mod pairing;
mod refine;
pub mod words;

use std::ops::Range;

pub use explain::compare;
use words::Word;

/// A result of an op, or a parameter of one of its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    pub op: u32,
    pub slot: u32,
    pub is_parameter: bool,
}

/// What keeps an op in its place, besides its operands and its accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    /// It must not pass an op with unknown effects, which may not return.
    Guarded,
    Unknown,
    /// Nothing passes it in its own block: a terminator or a pragma.
    Pinned,
    /// Nothing passes it, or any op that contains it: `return`, `break`, `goto`.
    Jump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// Memory that anything may point to.
    Shared,
    /// Memory allocated here. It is apart from all other memory unless its address escapes.
    Buffer { value: Value, escapes: bool },
    /// A C++ variable that only the statements that name it can reach.
    Variable(Value),
    /// A C++ name, which must be declared before it is used.
    Name(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub place: Place,
    pub writes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Op {
    /// An index into the unit's `names`.
    pub name: u32,
    /// From 0, in its text.
    pub line: u32,
    pub parent: u32,
    /// Which of its parent's blocks holds it, counting through all regions.
    pub block: u32,
    /// One past the last op inside it.
    pub end: u32,
    pub results: u32,
    pub parameters: u32,
    /// Everything written for it, with markers in place of names and of what its regions hold.
    pub words: Range<u32>,
    pub operands: Range<u32>,
    pub accesses: Range<u32>,
    pub effect: Effect,
    /// Its operands from this position on may swap.
    pub commutes_from: Option<u32>,
    /// It hands its operands to parameters: a call, a branch or a yield.
    pub forwards: bool,
    pub is_symbol: bool,
    /// Its effects are assumed, for lack of an entry in the table.
    pub is_undeclared: bool,
}

/// A whole file, or one symbol in it. A symbol that uses no value from outside is a single op in
/// its parent's unit and has a unit of its own, so a change in one function blurs no other.
#[derive(Default)]
pub struct Unit<'a> {
    /// In the order of the text; the first is the root.
    pub ops: Vec<Op>,
    pub words: Vec<Word>,
    pub operands: Vec<Value>,
    pub accesses: Vec<Access>,
    pub names: indexmap::IndexSet<std::borrow::Cow<'a, str>, foldhash::fast::RandomState>,
    /// The symbol's name as written.
    pub symbol: Option<&'a str>,
    /// By the index of the op that stands for each.
    pub inner: std::collections::BTreeMap<u32, Unit<'a>>,
}

pub fn extend<T>(store: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<u32> {
    let start = store.len() as u32;
    store.extend(items);
    start..store.len() as u32
}

fn slice<'s, T>(store: &'s [T], range: &Range<u32>) -> &'s [T] {
    &store[range.start as usize..range.end as usize]
}

impl Unit<'_> {
    pub fn op(&self, index: u32) -> &Op {
        &self.ops[index as usize]
    }

    pub fn indexes(&self) -> Range<u32> {
        0..self.ops.len() as u32
    }

    pub fn name_of(&self, index: u32) -> &str {
        &self.names[self.op(index).name as usize]
    }

    pub fn words_of(&self, index: u32) -> &[Word] {
        slice(&self.words, &self.op(index).words)
    }

    pub fn operands_of(&self, index: u32) -> &[Value] {
        slice(&self.operands, &self.op(index).operands)
    }

    pub fn accesses_of(&self, index: u32) -> &[Access] {
        slice(&self.accesses, &self.op(index).accesses)
    }

    /// The ops directly inside `index`, block by block.
    pub fn blocks_of(&self, index: u32) -> Vec<Vec<u32>> {
        let end = self.op(index).end;
        let within = |child: u32| (child < end).then_some(child);
        let children: Vec<u32> =
            std::iter::successors(within(index + 1), |child| within(self.op(*child).end)).collect();
        children
            .chunk_by(|a, b| self.op(*a).block == self.op(*b).block)
            .map(<[u32]>::to_vec)
            .collect()
    }
}
