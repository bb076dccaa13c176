//! Tells whether a case that fails on a target does so in any way that an earlier run did not.

use super::entry::Entry;
use super::marks::Mark;
use super::state::State;
use crate::model::kind::Kind;

pub enum Novelty<'t> {
    /// The earlier run passed, or had another kind of finding.
    New,
    /// It failed before, and now fails here too.
    Spread(&'t Mark),
    /// The earlier run did not record what shows the failure.
    NewlySeen,
    Same,
}

impl Novelty<'_> {
    pub fn is_regression(&self) -> bool {
        matches!(self, Self::New | Self::Spread(_))
    }
}

/// One case on one target.
#[derive(Clone, Copy)]
pub struct Cell<'t> {
    pub case: usize,
    pub target: &'t str,
}

impl<'t> Cell<'t> {
    /// `kind` is that of the gravest finding in `now`.
    pub fn novelty(self, earlier: &Entry, now: &'t Entry, kind: Kind) -> Novelty<'t> {
        let before = earlier.state(self.case, self.target);
        let mut visible = self.marks(now);
        if visible.is_empty() {
            // The run is from before marks were kept.
            return if before == State::Bad(kind) {
                Novelty::Same
            } else {
                Novelty::New
            };
        }
        visible.retain(|mark| earlier.records(self.case, mark.aspect));
        if visible.is_empty() {
            return Novelty::NewlySeen;
        }
        let State::Bad(kind_before) = before else {
            return Novelty::New;
        };
        let has_kind = |kind| visible.iter().any(|mark| mark.kind == kind);
        if let Some(marks_before) = earlier.marks(self.case) {
            let added = visible.iter().filter(|mark| !marks_before.cover(mark));
            if let Some(mark) = added.min_by_key(|mark| mark.kind != kind) {
                return Novelty::Spread(mark);
            }
        } else if !has_kind(kind_before) || (kind != kind_before && has_kind(kind)) {
            return Novelty::New;
        }
        if has_kind(kind) {
            Novelty::Same
        } else {
            Novelty::NewlySeen
        }
    }

    /// Whether `other` recorded anything in which the failure that `failing` has could show.
    pub fn could_show(self, other: &Entry, failing: &'t Entry) -> bool {
        let marks = self.marks(failing);
        marks.is_empty()
            || marks
                .iter()
                .any(|mark| other.records(self.case, mark.aspect))
    }

    pub fn marks(self, run: &'t Entry) -> Vec<&'t Mark> {
        let marks = run.marks(self.case).into_iter();
        marks.flat_map(|marks| marks.on(self.target)).collect()
    }
}
