//! What can be wrong with the pieces of a run that `merge` joins.
//!
//! A piece is a run of only some of the cases or targets, such as one shard.

use crate::model::kind::Kind;
use crate::model::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceProblem {
    /// No piece has some of the cases on some of the targets.
    Missing,
    /// It is of another commit, configuration or samebits than the rest.
    Foreign,
    Unreadable,
}

impl PieceProblem {
    /// Its `Problem::name`, by which it is recognised when a stored run is read.
    fn stored_name(self) -> &'static str {
        match self {
            Self::Missing => "missing piece",
            Self::Foreign => "foreign piece",
            Self::Unreadable => "unreadable piece",
        }
    }

    pub fn from_stored_name(name: &str) -> Option<Self> {
        [Self::Missing, Self::Foreign, Self::Unreadable]
            .into_iter()
            .find(|problem| problem.stored_name() == name)
    }

    pub fn with_message(self, message: impl Into<String>) -> Problem {
        Problem::error(Kind::Harness, self.stored_name(), message)
    }
}
