//! What the scan finds: places in C++ source where an unspecified order can reach the output.

use std::ops::Range;

use super::location::Location;

#[derive(Clone, Debug)]
pub struct Hazard {
    pub detail: Detail,
    pub level: Level,
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// In bytes of the file.
    pub span: Range<usize>,
    /// The parts of the file that an excerpt points at.
    pub marks: Vec<Range<usize>>,
    /// The function around it; empty if there is none.
    pub function: String,
    /// The code in `span`, without comments or white space.
    pub code: String,
    pub fix: Result<Vec<Edit>, Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Possible,
    Likely,
}

impl Level {
    pub fn likely_if(is_likely: bool) -> Self {
        if is_likely {
            Self::Likely
        } else {
            Self::Possible
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    ArgumentOrder,
    AddressOrder,
    UnstableSort,
    ClockSeed,
}

impl Rule {
    pub const ALL: [Self; 4] = [
        Self::ArgumentOrder,
        Self::AddressOrder,
        Self::UnstableSort,
        Self::ClockSeed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ArgumentOrder => "argument-order",
            Self::AddressOrder => "address-order",
            Self::UnstableSort => "unstable-sort",
            Self::ClockSeed => "clock-seed",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Detail {
    Arguments {
        /// A function's name, or an operator.
        callee: String,
        form: CallForm,
        product: Product,
        /// For each argument that has the effect, the function that it calls for it.
        producers: Vec<String>,
    },
    Iteration {
        container: Container,
        consequence: Consequence,
    },
    SortByAddress {
        sequence: String,
    },
    SortWithTies {
        sequence: String,
        key: String,
    },
    Seed {
        generator: String,
        source: String,
    },
}

impl Detail {
    pub fn rule(&self) -> Rule {
        match self {
            Self::Arguments { .. } => Rule::ArgumentOrder,
            Self::Iteration { .. } => Rule::AddressOrder,
            Self::SortByAddress { .. } | Self::SortWithTies { .. } => Rule::UnstableSort,
            Self::Seed { .. } => Rule::ClockSeed,
        }
    }

    /// What it is made of, without the names of any variables.
    pub fn shape(&self) -> String {
        match self {
            Self::Arguments {
                callee, producers, ..
            } => format!("{callee} {}", producers.join(" ")),
            Self::Iteration {
                container,
                consequence,
            } => format!(
                "{} {} {:?}",
                container.template, container.key, consequence.action
            ),
            _ => String::new(),
        }
    }

    /// The function, container, sequence or generator that it is about.
    pub fn subject(&self) -> &str {
        match self {
            Self::Arguments { callee, .. } => callee,
            Self::Iteration { container, .. } => &container.expression,
            Self::SortByAddress { sequence } | Self::SortWithTies { sequence, .. } => sequence,
            Self::Seed { generator, .. } => generator,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallForm {
    Function,
    Operator,
    /// One argument, which a parameter pack repeats.
    Pack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Ir,
    Name,
}

#[derive(Clone, Debug)]
pub struct Container {
    /// As it is written where it is iterated.
    pub expression: String,
    /// Such as `DenseMap`.
    pub template: String,
    pub is_map: bool,
    pub key: String,
    pub order: KeyOrder,
    /// `None` for one that a library declares.
    pub declared: Option<Location>,
}

/// What decides the order of a container's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyOrder {
    Address,
    ContentHash,
    /// A hash of a type that the scan does not know.
    UnknownHash,
}

/// How the order of an iteration can reach the output.
#[derive(Clone, Debug)]
pub struct Consequence {
    pub action: Action,
    /// The function that is called, or the variable that is changed.
    pub name: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Creates,
    Moves,
    Erases,
    Prints,
    /// Emits a diagnostic.
    Reports,
    Numbers,
    Appends,
    TakesFirst,
    KeepsLast,
    Returns,
    /// Gives the elements to a function.
    PassesOn,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub file: String,
    pub span: Range<usize>,
    pub text: String,
}

/// The order in which the fix makes a call's arguments run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentOrder {
    LeftToRight,
    RightToLeft,
}

/// Why a hazard is not rewritten.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    NeedsDecision,
    InCondition,
    InLoopHeader,
    InShortCircuit,
    /// In a constructor's initializer, a default value or a static variable.
    OutsideStatement,
    AfterAnotherDeclarator,
    InPack,
    NotUnderstood,
    /// A comment for a tool applies to the statement's line.
    Annotated,
    /// This function's result may refer to a temporary.
    WouldDangle(String),
    /// A local variable could not take the place of this function's result.
    NeedsTemporary(String),
    /// This code, in the same statement, could then run at another time.
    SideEffect(String),
    NoLlvm,
    UnsuitableKey,
    DeclaredByLibrary,
    /// The ordered container has nothing like this use.
    Use {
        code: String,
        at: Location,
    },
    /// Writing this file as UTF-8 with LF or CRLF would change more than the fix.
    Encoding(String),
}

/// What is wrong with a comment that is meant to silence a hazard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Complaint {
    NoReason,
    UnknownRule(String),
}

impl Consequence {
    /// Whether it happens for one element after another, and does not end the loop.
    pub fn is_repeated(&self) -> bool {
        !matches!(
            self.action,
            Action::TakesFirst | Action::Reports | Action::Returns
        )
    }
}
