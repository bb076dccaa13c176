//! The symptom, a difference or a failure, that `samebits why` looks for each time it runs a tool's
//! command again (a replay), and the evidence that it has when a replay shows it.

use super::replay::Replay;
use crate::engine::execute::Trial;
use crate::model::failure::{Failure, FailureSignature};
use crate::model::kind::Kind;
use crate::model::record::{Observation, Sign, Variation};

/// One of the runs that a symptom is about: a target, and how it is run.
#[derive(Clone, Copy)]
pub struct Side {
    /// An index into the targets that are ready.
    pub target: usize,
    /// Whether it is a first run, a plain repeat, or has something varied, such as the heap.
    pub trial: Trial,
}

impl Side {
    /// An ordinary run, which may be warm: it may reuse a process that has run the tool before.
    pub fn ordinary(target: usize) -> Self {
        Self {
            target,
            trial: Trial::First,
        }
    }
}

#[derive(Clone)]
pub enum Symptom {
    /// Two targets differ, or two runs on one target do.
    Differs {
        /// The first is the cheaper to run.
        sides: [Side; 2],
        /// How often the second side is run before the two count as equal.
        tries: u8,
    },
    /// The tool crashes, or rejects its input.
    Fails {
        side: Side,
        kind: Kind,
        /// What identifies this failure, such as the function that crashed. Without one, any
        /// failure of that kind will do.
        signature: Option<FailureSignature>,
        /// Every target fails in this way, which a wrong input or argument would explain.
        is_everywhere: bool,
    },
}

impl Symptom {
    pub fn between_targets(targets: [usize; 2]) -> Self {
        Self::Differs {
            sides: targets.map(Side::ordinary),
            tries: 1,
        }
    }

    pub fn between_runs(target: usize, trials: [Trial; 2], tries: u8) -> Self {
        Self::Differs {
            sides: trials.map(|trial| Side { target, trial }),
            tries,
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Fails { .. })
    }

    pub fn is_instability(&self) -> bool {
        matches!(self, Self::Differs { sides: [a, b], .. } if a.target == b.target)
    }

    /// The one thing that differs between the two sides, if all else is held still.
    pub fn variation(&self) -> Option<Variation> {
        match self.sides().get(1)?.trial {
            Trial::Shaken(variation) => Some(variation),
            _ => None,
        }
    }

    pub fn sides(&self) -> &[Side] {
        match self {
            Self::Differs { sides, .. } => sides,
            Self::Fails { side, .. } => std::slice::from_ref(side),
        }
    }

    pub fn first_side(&self) -> Side {
        self.sides()[0]
    }

    /// Each try of the second side. Any of them may differ from the first side. A failure has none.
    pub fn second_sides(&self) -> Vec<Side> {
        let Self::Differs {
            sides: [_, second],
            tries,
        } = *self
        else {
            return Vec::new();
        };
        let mut sides = vec![second; tries.into()];
        // Running one layout of the heap again would show nothing new.
        if second.trial == Trial::Shaken(Variation::HeapLayout) {
            for number in 1..tries {
                sides[usize::from(number)].trial = Trial::Layout(number);
            }
        }
        sides
    }
}

/// A symptom as one replay showed it.
#[derive(Clone)]
pub struct Evidence {
    /// One description for each kind of difference or failure, the most serious last.
    pub signs: Vec<Sign>,
    /// One for each side.
    pub runs: Vec<Observation>,
    /// For `Symptom::Fails`.
    pub failure: Option<Failure>,
}

impl Evidence {
    pub fn kinds(&self) -> Vec<Kind> {
        self.signs.iter().map(|sign| sign.kind).collect()
    }

    /// The sign of the `preferred` kind, or else the most serious.
    pub fn sign(&self, preferred: Option<Kind>) -> Option<&Sign> {
        self.signs
            .iter()
            .find(|sign| Some(sign.kind) == preferred)
            .or(self.signs.last())
    }
}

/// A replay that has shown the symptom.
#[derive(Clone)]
pub struct Reproducer {
    pub replay: Replay,
    pub evidence: Evidence,
}
