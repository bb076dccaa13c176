//! One op of a program's graph: its place, the values that it uses, and its effects.

use std::ops::Range;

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
    /// Nothing passes it in its own block: a terminator or a directive.
    Pinned,
    /// Nothing passes it, or any op that contains it: `return`, `break`, `goto`.
    Jump,
    /// As a jump, but its place is part of the program's structure whatever is around it.
    Pragma,
}

/// What the order of the ops directly inside an op means. In the first two, effects and accesses
/// keep ops in order. The ops in the last two have none of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Body {
    /// A use that passes its definition changes the program.
    #[default]
    Sequence,
    /// A use may come before its definition, as in an MLIR graph region or among LLVM's blocks.
    Graph,
    /// They are parts of the op's own text, which commute within each block: the two sides of a
    /// `+`, or the entries of a phi.
    Operands,
    /// Their order follows from their names, as that of LLVM's metadata does, so it is no change.
    Table,
}

/// Where an op hands its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Forwards {
    #[default]
    Nowhere,
    /// A call or an instance.
    ToCallee,
    /// A branch or a yield.
    ToBlock,
    /// A return.
    ToCaller,
}

/// What an op reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// Memory that anything may point to.
    Shared,
    /// Memory allocated here, as its language numbers it. It is apart from all other memory unless
    /// its address escapes.
    Buffer { number: u32, escapes: bool },
    /// A variable that only the ops that name it can reach.
    Variable(u32),
    /// A name that must be declared, which counts as writing it, before it is used.
    Name(Word),
    /// Something else about a name, as its language numbers it, such as the value of a net.
    Aspect(Word, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub place: Place,
    pub writes: bool,
}

/// An operation of an IR, or a statement. Its ranges index the unit's `words`, `operands`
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
    /// The effects of the ops inside it do not keep it in its place, as with a basic block.
    pub is_sealed: bool,
    /// The positions of the operands that may change places.
    pub commuting: Range<u32>,
    /// If its language sorted some of its words, such as the terms of a sum, a hash of the order in
    /// which they were written. It only chooses between two equivalent kinds of difference.
    pub written_order: u32,
    pub forwards: Forwards,
    /// It defines a global name, as a function does.
    pub is_symbol: bool,
    /// Its effects are only assumed, and the user could declare it pure.
    pub is_undeclared: bool,
}

impl Value {
    pub fn result_of(op: OpIndex) -> Self {
        Self {
            op,
            slot: 0,
            is_parameter: false,
        }
    }
}

impl Access {
    pub fn read(place: Place) -> Self {
        Self {
            place,
            writes: false,
        }
    }

    pub fn write(place: Place) -> Self {
        Self {
            place,
            writes: true,
        }
    }
}
