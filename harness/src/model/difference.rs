//! One way in which two outputs differ.
//!
//! These values are compared to group findings, and to match them with those of a base run. So each
//! holds exactly the evidence that a report shows: two that read the same are equal.

use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;

#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: Kind,
    pub description: Description,
    pub excerpt: Excerpt,
    pub clue: Clue,
    /// Ops whose effects are unknown. If the user declares them pure, the outputs are equivalent.
    pub needs_pure: Vec<String>,
    pub signature: Signature,
}

/// What differs, and where.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Description {
    /// The first change of its kind.
    pub change: Change,
    /// The function or other symbol that the change lies in.
    pub symbol: Option<String>,
    /// How many further changes of the same kind there are.
    pub more_places: usize,
}

/// The description without what is particular to one input. Differences with equal signatures are
/// taken to have one cause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Signature {
    Change(Change),
    /// A change that says too little to tell one cause from another, so the first differing row is
    /// added, without its numbers.
    WithGist {
        change: Change,
        gist: String,
    },
    /// Binary outputs that differ only in byte order.
    BytesReversed,
}

/// One change between two outputs. An op is named by its symbol if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    // In outputs that are not parsed.
    Binary {
        how: BinaryChange,
        first_offset: usize,
    },
    /// Two ELF files, with what differs in them.
    Elf {
        how: BinaryChange,
        first_offset: usize,
        parts: Box<ElfParts>,
    },
    Encoding {
        left: Encoding,
        right: Encoding,
    },
    /// Of two folders, only this one has the file.
    OnlyOn(Side),
    TooLarge,
    WhiteSpace,
    LinesReordered,
    /// Names such as `w1` have other numbers, each the same one throughout.
    Renumbered,
    LinesDiffer,

    // In constants, whether the outputs are parsed or not.
    /// Long literals are cut short.
    Literal {
        left: String,
        right: String,
        relation: Option<Relation>,
    },
    /// A string of encoded bytes.
    Blob(Option<Relation>),
    /// A list of constants became a splat, or the reverse.
    ConstantList,

    // In programs.
    Renamed,
    OpsMoved {
        count: usize,
        ops: FirstNames,
    },
    SymbolsMoved(FirstNames),
    /// The operands of a commutative op are swapped.
    Commuted {
        op: String,
    },
    /// Two ops whose effects may conflict changed places.
    Conflict {
        first: String,
        second: String,
    },
    /// Without an `owner`, they are the parameters of the description's symbol.
    ParametersPermuted {
        owner: Option<String>,
    },
    /// Two ops changed places, and one of them is a pragma or a terminator.
    PinnedOpMoved {
        first: String,
        second: String,
    },
    LeftOnly {
        op: String,
    },
    RightOnly {
        op: String,
    },
    /// The same op has different operands on the two sides.
    OtherOperands {
        op: String,
    },
    /// A call, a branch or a yield has the same operands in another order.
    OperandsPermuted {
        op: String,
    },
    /// The same op is in different blocks.
    OtherBlock {
        op: String,
    },
    /// The same op is written differently.
    OtherText {
        op: String,
    },
    /// An op is a symbol with contents of its own on one side only.
    SymbolDiffers,
}

/// Those whose contents differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ElfParts {
    pub sections: FirstNames,
    pub symbols: FirstNames,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Left,
    Right,
}

/// What the first bytes of a text say about the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// There is no byte-order mark.
    Unmarked,
    MarkedUtf8,
    Utf16LittleEndian,
    Utf16BigEndian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryChange {
    Reversed(ReversedFields),
    Changed { bytes: usize },
    Resized { left: usize, right: usize },
}

/// Fields whose bytes are in the opposite order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReversedFields {
    pub count: usize,
    /// Of the first field, in bytes.
    pub width: usize,
}

/// How one constant relates to the other, where that hints at a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    FieldsReversed(ReversedFields),
    BytesReversed {
        bytes: u32,
    },
    /// The same byte, read as signed and as unsigned.
    CharSign,
    /// The least integer of a type against the greatest.
    Saturation,
    ZeroSign,
    NanSign,
    NanPayload,
    /// Two floats, this many units in the last place apart.
    UlpsApart(u64),
    /// One is zero, and the other is as small as the error of one rounding near 1.
    Cancellation,
    LastPrintedDigit,
}

/// The first few distinct names of a set of ops, sections or symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FirstNames {
    pub names: Vec<String>,
    pub has_more: bool,
}

/// A detail that narrows down the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Text that is not parsed has the same lines in another order, or its names numbered in one.
    Reordered,
    None,
    CharSign,
    Saturation,
    NanSign,
    NanPayload,
}

impl Change {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Binary { how, .. } | Self::Elf { how, .. } => how.kind(),
            Self::Encoding {
                left: Encoding::Utf16LittleEndian | Encoding::Utf16BigEndian,
                right: Encoding::Utf16LittleEndian | Encoding::Utf16BigEndian,
            } => Kind::ByteOrder,
            Self::Literal { relation, .. } | Self::Blob(relation) => {
                relation.map_or(Kind::Value, Relation::kind)
            }
            Self::ConstantList => Kind::Value,
            Self::Renamed => Kind::Rename,
            Self::OpsMoved { .. } => Kind::OpOrder,
            Self::SymbolsMoved(_) => Kind::SymbolOrder,
            Self::Commuted { .. } => Kind::OperandOrder,
            Self::Conflict { .. } => Kind::EffectOrder,
            Self::ParametersPermuted { .. } => Kind::ParameterOrder,
            Self::Encoding { .. }
            | Self::OnlyOn(_)
            | Self::TooLarge
            | Self::WhiteSpace
            | Self::LinesReordered
            | Self::Renumbered
            | Self::LinesDiffer
            | Self::PinnedOpMoved { .. }
            | Self::LeftOnly { .. }
            | Self::RightOnly { .. }
            | Self::OtherOperands { .. }
            | Self::OperandsPermuted { .. }
            | Self::OtherBlock { .. }
            | Self::OtherText { .. }
            | Self::SymbolDiffers => Kind::Structure,
        }
    }

    pub fn clue(&self) -> Clue {
        match self {
            Self::Literal { relation, .. } | Self::Blob(relation) => {
                relation.map_or(Clue::None, Relation::clue)
            }
            Self::LinesReordered | Self::Renumbered => Clue::Reordered,
            _ => Clue::None,
        }
    }
}

impl FirstNames {
    const MOST: usize = 4;

    pub fn of<'n>(all: impl IntoIterator<Item = &'n str>) -> Self {
        let mut names: Vec<String> = Vec::new();
        for name in all {
            if names.iter().any(|earlier| earlier == name) {
                continue;
            }
            if names.len() == Self::MOST {
                return Self {
                    names,
                    has_more: true,
                };
            }
            names.push(name.to_owned());
        }
        Self {
            names,
            has_more: false,
        }
    }
}

impl BinaryChange {
    fn kind(self) -> Kind {
        match self {
            Self::Reversed(_) => Kind::ByteOrder,
            Self::Changed { .. } => Kind::Value,
            Self::Resized { .. } => Kind::Structure,
        }
    }
}

impl Relation {
    pub fn kind(self) -> Kind {
        match self {
            Self::FieldsReversed(_) | Self::BytesReversed { .. } => Kind::ByteOrder,
            Self::CharSign | Self::Saturation => Kind::Value,
            Self::ZeroSign
            | Self::NanSign
            | Self::NanPayload
            | Self::UlpsApart(_)
            | Self::Cancellation
            | Self::LastPrintedDigit => Kind::Float,
        }
    }

    fn clue(self) -> Clue {
        match self {
            Self::CharSign => Clue::CharSign,
            Self::Saturation => Clue::Saturation,
            Self::NanSign => Clue::NanSign,
            Self::NanPayload => Clue::NanPayload,
            _ => Clue::None,
        }
    }
}
