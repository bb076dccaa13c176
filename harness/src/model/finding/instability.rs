//! A case whose runs on one target disagree.

use super::{Discrepancy, SourceLanguage};
use crate::model::excerpt::Excerpt;
use crate::model::record::{TestResult, Variation};

#[derive(Clone, Debug)]
pub struct Instability {
    /// What the output was found to depend on.
    pub varies_with: Vec<Variation>,
    /// What is known of the cause if `varies_with` is empty.
    pub shaking: Shaking,
    pub language: SourceLanguage,
    /// The part of the case's id before its file: its pipeline, pass or suite.
    pub pipeline: String,

    // The rest is about one pair of runs, which is shown as the example.
    pub target: String,
    /// The one thing that was different in the second run, if that is known.
    pub varied: Option<Variation>,
    pub results: [TestResult; 2],
    /// `None` if only the results differ.
    pub discrepancy: Option<Discrepancy>,
    pub excerpt: Option<Excerpt>,
}

/// What `--shake`, which changes one condition at a time and holds the others still, has shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shaking {
    NotTried,
    /// The output differed although every condition was held still.
    DiffersWhenHeld,
    /// It differed on these targets, where the addresses outside the heap could not be held still.
    AddressesMoved {
        targets: Vec<String>,
    },
    /// It did not differ while every condition was held still.
    SteadyWhenHeld,
}
