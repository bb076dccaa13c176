//! What `samebits why` found when it traced a case's difference or failure ("it" below) towards the
//! compiler's source. Each answer that could not be given is `None`, and `notes` says why.

use serde::{Deserialize, Serialize};

use super::Variation;
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::location::Location;

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The kind of the finding that it explains. `None` for a difference that a later pass hides,
    /// which is no finding.
    pub kind: Option<Kind>,
    /// Labels of the two runs that were compared, usually their targets, or the target that fails.
    pub sides: Vec<String>,
    /// The command in which it shows.
    pub step: Option<String>,
    /// The pass in which it starts.
    pub pass: Option<String>,
    /// Where in that command it starts, and what later passes make of it, in words.
    pub course: Vec<String>,
    /// What is seen at the point where it starts.
    pub first: Option<Sign>,
    /// The text of the smallest input found that still shows it.
    pub reduced: Option<String>,
    pub reduction: Option<Reduction>,
    /// The command that shows it on the reduced input.
    pub command: Option<String>,
    /// For an unstable case: the one thing that changes its output while all else is held still.
    pub varies_with: Option<Variation>,
    /// It is stable with one thread, and two runs with several differ.
    pub is_race: bool,
    pub source: Option<SourceLine>,
    /// Lines that may be at fault, and were not proved to be.
    pub candidates: Vec<Candidate>,
    pub fix: Option<ProvedFix>,
    /// Whether the stock `mlir-opt` shows it too.
    pub upstream: Option<bool>,
    /// A unified diff that lets the test's CHECK lines match in either order.
    pub patch: Option<String>,
    pub notes: Vec<String>,
}

/// A symptom: a difference or a failure, as one run of the command showed it.
#[derive(Clone, Debug)]
pub struct Sign {
    pub kind: Kind,
    pub message: String,
    pub excerpt: Option<Excerpt>,
    /// A crash's frames, or the lines under a diagnostic.
    pub output: Vec<String>,
}

/// The input's size before (`from`) and after (`to`) it was reduced.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub from: usize,
    pub to: usize,
    /// What the sizes count: `op` or `line`.
    pub unit: String,
    /// Nothing more could be taken away; otherwise time ran out.
    pub finished: bool,
}

/// What the blamed source line does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mistake {
    /// The ops are created in the arguments of one call.
    Arguments,
    /// It iterates a container whose order varies.
    Loop,
    /// It sorts by address, or leaves the order of ties open.
    Sort,
    /// It reads the clock.
    Clock,
    /// It reads the system's random bytes.
    Random,
    /// It computes a value that differs between targets.
    Value,
    /// It creates, or last changes, an op that the verifier refuses.
    InvalidOp,
    /// It creates the op that differs. Only stored runs have this, as it names no mistake.
    Created,
    Crash,
}

/// The line of the compiler's source that is blamed.
#[derive(Clone, Debug)]
pub struct SourceLine {
    /// Relative to the configuration.
    pub file: String,
    pub line: u32,
    pub function: String,
    pub mistake: Mistake,
    /// For `Mistake::Loop`: the first line of the loop.
    pub loop_line: Option<u32>,
    /// For `Mistake::Loop`: where the container is declared.
    pub declared: Option<Location>,
    /// The mistake, in words.
    pub cause: String,
    pub fix: Option<String>,
    /// The lines around it, with their numbers.
    pub lines: Vec<(u32, String)>,
}

impl SourceLine {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub place: Location,
    pub function: String,
    /// Why it is suspected, in words.
    pub reason: String,
}

/// A patch to the compiler, with which the finding is gone.
#[derive(Clone, Debug)]
pub struct ProvedFix {
    /// A unified diff, with paths from the configuration's folder.
    pub patch: String,
    /// The targets on which the cases ran with it.
    pub proved_on: Vec<String>,
    /// The CHECK lines and goldens that have to change with it, in words.
    pub changes: Vec<String>,
    pub is_applied: bool,
}
