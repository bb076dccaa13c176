//! The kinds of finding, as the configuration and the reports name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `Rename` to `Structure` are the ways in which two outputs can differ. `Check` to `Golden` are
/// the other faults of a case. The rest mean that something could not be tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Only names that nothing outside can refer to differ, such as those of values and locals.
    Rename,
    OpOrder,
    SymbolOrder,
    OperandOrder,
    /// Two ops whose side effects may conflict changed places.
    EffectOrder,
    ParameterOrder,
    ByteOrder,
    /// Floats differ only slightly, or in a NaN or the sign of a zero.
    Float,
    /// Some other constant differs.
    Value,
    /// Any other difference.
    Structure,
    /// A test's own check, such as a FileCheck directive, failed.
    Check,
    Crash,
    Diagnostic,
    Timeout,
    /// One target gave different outputs or results when it ran the case again.
    Unstable,
    /// The output does not match the saved expected output.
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
