//! Chooses the findings that get an annotation on GitHub, and the level of each.
//!
//! An `Entry` is one cause, with a finding for each test case in which it showed. A failure is
//! existing if the base (an earlier run to compare with) has it too, and otherwise new.

mod annotation;
mod content;

use indexmap::IndexSet;

use super::Publication;
use super::entries::{Entry, Subject, Tier};
pub use annotation::{Annotation, Level, Position};
use content::Annotator;

pub struct Selection {
    /// The most important first.
    pub annotations: Vec<Annotation>,
    /// How many findings were beyond the limit.
    pub left_out: usize,
}

/// Which findings are annotated first, if not all can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    NewFailure,
    ExistingFailure,
    Warning,
    Notice,
}

/// One finding that could be annotated.
struct Candidate<'a> {
    entry: &'a Entry<'a>,
    /// Which of the entry's findings it is.
    index: usize,
    priority: Priority,
}

/// Annotates the most important findings of `entries`, up to `--max-annotations`.
pub fn select(publication: &Publication<'_>, entries: &[Entry<'_>]) -> Selection {
    let mut candidates = Vec::new();
    for entry in entries {
        if let Some(priority) = Priority::of(publication, entry) {
            for index in 0..entry.finding_count() {
                candidates.push(Candidate {
                    entry,
                    index,
                    priority,
                });
            }
        }
    }
    // Within a priority, every cause gets an annotation before any gets a second.
    candidates.sort_by_key(|candidate| (candidate.priority, candidate.index));
    let left_out = candidates
        .len()
        .saturating_sub(publication.most_annotations);
    let distinct: IndexSet<Annotation> = candidates
        .iter()
        .take(publication.most_annotations)
        .flat_map(|candidate| annotate(publication.config, candidate))
        .collect();
    Selection {
        annotations: Vec::from_iter(distinct),
        left_out,
    }
}

fn annotate(config: &str, candidate: &Candidate<'_>) -> Vec<Annotation> {
    let annotator = Annotator {
        config,
        level: candidate.priority.level(),
        age: candidate.entry.age_word(),
    };
    match &candidate.entry.subject {
        Subject::Run(problem) => vec![annotator.of_problem(problem)],
        Subject::Cases(occurrences) => {
            let (case, finding) = occurrences[candidate.index];
            annotator.of_finding(case, finding)
        }
    }
}

impl Priority {
    /// `None` if the entry is not annotated.
    fn of(publication: &Publication<'_>, entry: &Entry<'_>) -> Option<Self> {
        match entry.tier() {
            Tier::Error | Tier::NewFailure => Some(Self::NewFailure),
            Tier::ExistingFailure if publication.is_failed_by(entry) => Some(Self::ExistingFailure),
            Tier::ExistingFailure | Tier::Warning => Some(Self::Warning),
            Tier::Accepted => Some(Self::Notice),
            Tier::Fixed | Tier::Note => None,
        }
    }

    fn level(self) -> Level {
        match self {
            Self::NewFailure | Self::ExistingFailure => Level::Failure,
            Self::Warning => Level::Warning,
            Self::Notice => Level::Notice,
        }
    }
}
