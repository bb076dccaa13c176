//! A case's further runs on one target, which show whether its output is stable.

use serde::{Deserialize, Serialize};

use super::Outcome;

/// The one thing that a run changes on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variation {
    /// Nothing is changed. `--shake`, which varies one thing at a time, compares its other runs
    /// with this one.
    Steady,
    HeapLayout,
    MemoryContents,
    Clock,
    ThreadCount,
    Locale,
    WorkingFolder,
    RandomBytes,
    /// Where the program, its libraries and its stack are in memory.
    LoadAddresses,
}

impl Variation {
    pub const ALL: [Self; 9] = [
        Self::Steady,
        Self::HeapLayout,
        Self::LoadAddresses,
        Self::MemoryContents,
        Self::Clock,
        Self::ThreadCount,
        Self::Locale,
        Self::WorkingFolder,
        Self::RandomBytes,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Steady => "nothing",
            Self::HeapLayout => "the heap layout",
            Self::LoadAddresses => "the addresses of the program and its stack",
            Self::MemoryContents => "the contents of freed and fresh memory",
            Self::Clock => "the clock",
            Self::ThreadCount => "the thread count",
            Self::Locale => "the locale",
            Self::WorkingFolder => "the working folder",
            Self::RandomBytes => "the system's random bytes",
        }
    }
}

pub struct Rerun {
    pub variation: Option<Variation>,
    /// `--shake` ran it, and so held everything but `variation` still.
    pub is_shaken: bool,
    /// `--shake` could not hold the addresses outside the heap still on this target.
    pub has_moving_addresses: bool,
    /// The rerun's outcome, or `None` if it equals that of the first run.
    pub differently: Option<Box<Outcome>>,
}
