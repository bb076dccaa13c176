//! The kinds of finding, as the configuration and the reports name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `Rename` to `Structure` are the ways in which two outputs can differ. `Check` to `Golden` are
/// the other faults of a case. The rest mean that something could not be tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Rename,
    OpOrder,
    SymbolOrder,
    OperandOrder,
    EffectOrder,
    ParameterOrder,
    ByteOrder,
    Float,
    Value,
    Structure,
    Check,
    Crash,
    Diagnostic,
    Timeout,
    Unstable,
    Golden,
    Dependency,
    Build,
    Emulator,
    /// A configuration or test that cannot be run as written.
    Configuration,
    /// samebits was interrupted, or could not record a case.
    Harness,
}

impl Kind {
    pub const ALL: [Self; 21] = [
        Self::Rename,
        Self::OpOrder,
        Self::SymbolOrder,
        Self::OperandOrder,
        Self::EffectOrder,
        Self::ParameterOrder,
        Self::ByteOrder,
        Self::Float,
        Self::Value,
        Self::Structure,
        Self::Check,
        Self::Crash,
        Self::Diagnostic,
        Self::Timeout,
        Self::Unstable,
        Self::Golden,
        Self::Dependency,
        Self::Build,
        Self::Emulator,
        Self::Configuration,
        Self::Harness,
    ];

    /// Whether outputs that differ only in this way are proved to be the same program.
    pub fn is_equivalent(self) -> bool {
        matches!(
            self,
            Self::Rename | Self::OpOrder | Self::SymbolOrder | Self::OperandOrder
        )
    }

    /// Whether outputs that differ in this way have the same parts in another order, or under other
    /// names.
    pub fn is_order(self) -> bool {
        self.is_equivalent() || matches!(self, Self::EffectOrder | Self::ParameterOrder)
    }

    /// Whether `allow:` and `known:` may name it. What was not tested can never be accepted.
    pub fn can_be_accepted(self) -> bool {
        match self {
            Self::Rename
            | Self::OpOrder
            | Self::SymbolOrder
            | Self::OperandOrder
            | Self::EffectOrder
            | Self::ParameterOrder
            | Self::ByteOrder
            | Self::Float
            | Self::Value
            | Self::Structure
            | Self::Check
            | Self::Crash
            | Self::Diagnostic
            | Self::Timeout
            | Self::Unstable => true,
            Self::Golden
            | Self::Dependency
            | Self::Build
            | Self::Emulator
            | Self::Configuration
            | Self::Harness => false,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
