//! Each single place at which a finding shows. A finding stands for all the differences of one kind
//! in a case, so a base run excuses it only if that run had every one of them.

use serde::{Deserialize, Serialize};

use super::Place;
use crate::model::kind::Kind;

#[derive(Clone, Debug)]
pub struct Site {
    /// The finding's own, unless the site follows from the finding.
    pub kind: Kind,
    /// `None` for the case's result.
    pub place: Option<Place>,
    /// Where the transcript has it, if it has. A run whose steps were not observed knows a file
    /// only by that place.
    pub pinned_at: Option<Place>,
    pub aspect: Aspect,
    /// The name that the other side gives to a file with the same contents.
    pub other_name: Option<String>,
    pub targets: Vec<String>,
    /// How many changes of its kind it has.
    pub changes: usize,
    /// A hash of what differs. It is never stored.
    pub evidence: u64,
}

impl Site {
    /// The place by which it is found again in another run.
    pub fn lasting_place(&self) -> Option<&Place> {
        self.pinned_at.as_ref().or(self.place.as_ref())
    }
}

/// The part of a record in which something shows. Every run has transcripts, but a run may lack the
/// others: it is older, could not observe its steps, or ignored standard error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aspect {
    Transcript,
    /// A file that a step wrote, and that the transcript lacks.
    WrittenFiles,
    Stderr,
}
