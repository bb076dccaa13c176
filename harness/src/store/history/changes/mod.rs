//! Works out what is new, still failing, flaky or fixed in a run, and since when. The dashboard,
//! `compare` and the check all ask here.
//!
//! A run *decides* a case if it shows whether the case has a finding; one that skipped the case does
//! not. A case's *base* is the nearest ancestor that decided it.

mod development;

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::entry::Entry;
use super::flakes::comes_with;
use super::novelty::Cell;
use super::onset::{Culprit, Onset};
use super::timeline::Timeline;
use crate::model::kind::Kind;
use development::Development;

/// How a failure has developed. The order is that of reports, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    New,
    StillFailing,
    /// It fails in files or standard error that the earlier run did not record.
    NewlySeen,
    /// It has been unstable, or has both passed and failed on the same inputs, and has not been steady
    /// for long enough since.
    Flaky,
    Fixed,
    /// It failed, and now the configuration or the test excuses it.
    Accepted,
    /// It failed, and now the case or the target is left out or skipped.
    Dropped,
}

impl Trend {
    pub const ALL: [Self; 7] = [
        Self::New,
        Self::StillFailing,
        Self::NewlySeen,
        Self::Flaky,
        Self::Fixed,
        Self::Accepted,
        Self::Dropped,
    ];
}

/// Its name in JSON and in links, such as `still-failing`.
impl fmt::Display for Trend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One failure of one case, with the targets on which it developed alike.
pub struct Change<'t> {
    /// The case's index in `Timeline::cases`, which is the same for every run.
    pub case: usize,
    pub targets: Vec<&'t str>,
    pub trend: Trend,
    pub kind: Kind,
    /// It fails now, and did not fail in this way before. That can be true of a flaky case too.
    pub is_regression: bool,
    pub base: Option<&'t Entry>,
    pub onset: Onset<'t>,
}

impl<'t> Change<'t> {
    pub fn culprit(&self, timeline: &'t Timeline) -> Culprit<'t> {
        self.onset
            .culprit(timeline, self.case, self.kind, &self.targets)
    }

    /// Whether a finding of `kind` is only an instability that the base knew of.
    pub fn is_old_flake(&self, kind: Kind) -> bool {
        self.trend == Trend::Flaky
            && self.kind == Kind::Unstable
            && !self.is_regression
            && comes_with(self.kind, kind)
    }
}

/// One run, held against earlier ones.
#[derive(Clone, Copy)]
pub struct Comparison<'t> {
    timeline: &'t Timeline,
    current: &'t Entry,
    /// In place of its nearest ancestors.
    chosen_base: Option<&'t Entry>,
}

impl<'t> Comparison<'t> {
    pub fn with_ancestors(timeline: &'t Timeline, current: &'t Entry) -> Self {
        Self {
            timeline,
            current,
            chosen_base: None,
        }
    }

    /// The runs in between only serve to find where a failure began.
    pub fn between(timeline: &'t Timeline, before: &'t Entry, after: &'t Entry) -> Self {
        Self {
            chosen_base: Some(before),
            ..Self::with_ancestors(timeline, after)
        }
    }

    /// The most urgent trend first.
    pub fn changes(self) -> Vec<Change<'t>> {
        let cases = self.cases_to_look_at().into_iter();
        let mut changes = Vec::from_iter(cases.flat_map(|case| self.changes_of(case)));
        changes.sort_by_key(|change| change.trend);
        changes
    }

    pub fn changes_of(self, case: usize) -> Vec<Change<'t>> {
        let mut changes: Vec<Change<'t>> = Vec::new();
        for (cell, development) in self.developments(case) {
            let Development {
                trend,
                kind,
                is_regression,
                base,
                ..
            } = development;
            let onset = self.onset(cell, &development);
            let mut others = changes.iter_mut();
            match others
                .find(|other| (other.trend, other.kind) == (trend, kind) && other.onset == onset)
            {
                Some(alike) => {
                    alike.targets.push(cell.target);
                    alike.is_regression |= is_regression;
                }
                None => changes.push(Change {
                    case,
                    targets: vec![cell.target],
                    trend,
                    kind,
                    is_regression,
                    base,
                    onset,
                }),
            }
        }
        changes.sort_by_key(|change| change.trend);
        changes
    }

    /// What `changes` says of each case and target, without the search for where each failure began.
    pub fn trends(self) -> Vec<(Cell<'t>, Trend, Kind)> {
        let cases = self.cases_to_look_at().into_iter();
        let developments = cases.flat_map(|case| self.developments(case));
        developments
            .map(|(cell, found)| (cell, found.trend, found.kind))
            .collect()
    }

    fn cases_to_look_at(self) -> BTreeSet<usize> {
        let mut cases = Vec::from_iter(self.timeline.flakes.cases());
        for run in [self.current].into_iter().chain(self.chosen_base) {
            cases.extend(&run.troubled);
            cases.extend(self.timeline.inherited_cases(run));
        }
        BTreeSet::from_iter(cases)
    }
}
