//! A case whose runs on one target disagree.

use super::{Discrepancy, SourceLanguage};
use crate::model::difference::Clue;
use crate::model::excerpt::{Excerpt, Line};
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

/// What is different from run to run. Until `--shake` has found a cause, it is the only sign that
/// two instabilities are two bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unsteady {
    Order,
    Address,
    /// Any other constant, or other lines.
    Contents,
    /// The result, an exit status, or which steps run.
    Course,
}

impl Instability {
    pub fn unsteady(&self) -> Unsteady {
        let Some(Discrepancy::Output { description, .. }) = &self.discrepancy else {
            return Unsteady::Course;
        };
        let change = &description.change;
        if change.kind().is_order() || change.clue() == Clue::Reordered {
            Unsteady::Order
        } else if self.has_new_address() {
            Unsteady::Address
        } else {
            Unsteady::Contents
        }
    }

    fn has_new_address(&self) -> bool {
        // As `%p` prints it, or in decimal from x86_64's heap up to its stack.
        let address = pattern!(r"\b(0x[0-9a-f]{10,12}|(9[345]|1[34]\d)\d{12})\b");
        let addresses = |line: &Option<Line>| -> Vec<String> {
            let text = line.as_ref().map_or("", |line| &line.text);
            Vec::from_iter(
                address
                    .find_iter(text)
                    .map(|found| found.as_str().to_owned()),
            )
        };
        let mut rows = self.excerpt.iter().flat_map(|excerpt| &excerpt.rows);
        rows.next()
            .is_some_and(|row| addresses(&row.left) != addresses(&row.right))
    }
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
