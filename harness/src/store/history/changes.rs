//! Works out what is new, still failing, flaky or fixed in a run, and since when. The dashboard,
//! `compare` and the check all ask here.
//!
//! A run *decides* a case if it shows whether the case has a finding; one that skipped the case does
//! not. A case's *base* is the nearest ancestor that decided it.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::entry::Entry;
use super::flakes::{Flake, comes_with};
use super::marks::Mark;
use super::novelty::{Cell, Novelty};
use super::onset::{Culprit, Onset};
use super::state::State;
use super::timeline::Timeline;
use crate::model::kind::Kind;
use crate::model::report::Verdict;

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
        self.onset.culprit(timeline, self.case, self.kind)
    }

    /// Whether a finding of `kind` is only a flake that the base knew of.
    pub fn is_old_flake(&self, kind: Kind) -> bool {
        self.trend == Trend::Flaky && !self.is_regression && comes_with(self.kind, kind)
    }
}

/// What became of one case on one target.
struct Development<'t> {
    trend: Trend,
    kind: Kind,
    is_regression: bool,
    base: Option<&'t Entry>,
    /// A run that has the failure, from which its beginning is sought.
    failing: &'t Entry,
    /// The part that is new, if the case failed before too.
    spread: Option<&'t Mark>,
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

    fn developments(self, case: usize) -> Vec<(Cell<'t>, Development<'t>)> {
        let flakiness = self.flakiness(case);
        let known = self.timeline.targets.iter().map(String::as_str);
        let gone = known.filter(|target| self.current.column(target).is_none());
        let cells = self
            .current
            .targets()
            .chain(gone)
            .map(|target| Cell { case, target });
        cells
            .filter_map(|cell| Some((cell, self.development(cell, flakiness)?)))
            .collect()
    }

    fn bases(self, wanted: impl Fn(&Entry) -> bool) -> Vec<&'t Entry> {
        match self.chosen_base {
            None => self.timeline.bases(self.current, wanted),
            Some(chosen) if wanted(chosen) => vec![chosen],
            Some(chosen) => self.timeline.bases(chosen, wanted),
        }
    }

    fn is_earlier_attempt(self, run: &Entry) -> bool {
        self.chosen_base.is_none() && self.timeline.is_earlier_attempt(run, self.current)
    }

    fn flakiness(self, case: usize) -> Flakiness<'t> {
        if !self.timeline.flakes.has(case) {
            return Flakiness::default();
        }
        let flake_at = |run: &Entry| {
            let flake = self.timeline.flaky(run, case)?.flake;
            (!flake.is_accepted).then_some(flake)
        };
        let bases = self.bases(|run| run.decides(case) && !self.is_earlier_attempt(run));
        Flakiness {
            before: bases.into_iter().find_map(flake_at),
            now: flake_at(self.current),
        }
    }

    fn development(self, cell: Cell<'t>, flakiness: Flakiness<'t>) -> Option<Development<'t>> {
        let now = self.current.state(cell.case, cell.target);
        let bases = self.bases_of(cell, now);
        match now {
            State::Bad(kind) => Some(self.failure(cell, kind, &bases, flakiness)),
            _ => self.end_of_failure(cell, now, &bases, flakiness),
        }
    }

    fn bases_of(self, cell: Cell<'t>, now: State) -> Vec<&'t Entry> {
        self.bases(|run| {
            let then = run.state(cell.case, cell.target);
            if self.is_earlier_attempt(run) {
                // If the same commit gave another result, no other commit is to blame.
                return now.is_decided() && then.is_decided() && then.is_bad() != now.is_bad();
            }
            // A complete run without the case has reported it as dropped already.
            then.is_decided() || (!now.is_decided() && run.head.verdict != Verdict::Incomplete)
        })
    }

    fn failure(
        self,
        cell: Cell<'t>,
        kind: Kind,
        bases: &[&'t Entry],
        flakiness: Flakiness<'t>,
    ) -> Development<'t> {
        let novelties = bases
            .iter()
            .map(|base| (Some(*base), cell.novelty(base, self.current, kind)));
        let (base, novelty) = novelties
            .min_by_key(|(_, novelty)| novelty.is_regression())
            .unwrap_or((None, Novelty::New));
        let mut development = Development {
            trend: Trend::New,
            kind,
            is_regression: novelty.is_regression(),
            base,
            failing: self.current,
            spread: None,
        };
        if flakiness.now.is_some_and(|flake| flake.explains(kind)) {
            development.trend = Trend::Flaky;
            if flakiness
                .before
                .is_some_and(|flake| kind == flake.kind || kind == Kind::Unstable)
            {
                let marks_before = base.and_then(|base| base.marks(cell.case));
                development.is_regression &= cell.marks(self.current).iter().any(|mark| {
                    !comes_with(kind, mark.kind)
                        && !marks_before.is_some_and(|marks| marks.cover(mark))
                });
            }
            return development;
        }
        match novelty {
            Novelty::New => {}
            Novelty::Spread(mark) => {
                (development.kind, development.spread) = (mark.kind, Some(mark))
            }
            Novelty::NewlySeen => development.trend = Trend::NewlySeen,
            Novelty::Same => development.trend = Trend::StillFailing,
        }
        development
    }

    /// For a case that does not fail now. `None` if there is no failure to speak of.
    fn end_of_failure(
        self,
        cell: Cell<'t>,
        now: State,
        bases: &[&'t Entry],
        flakiness: Flakiness<'t>,
    ) -> Option<Development<'t>> {
        let failed = bases
            .iter()
            .find_map(|base| match base.state(cell.case, cell.target) {
                State::Bad(kind) => Some((*base, kind)),
                _ => None,
            });
        let development = |trend, kind, failing| Development {
            trend,
            kind,
            is_regression: false,
            base: failed.map(|(base, _)| base).or(bases.first().copied()),
            failing,
            spread: None,
        };
        if now == State::Good
            && let Some(flake) = flakiness.now.or(flakiness.before)
        {
            let is_flaky_here = match failed {
                Some((_, kind)) => flake.explains(kind),
                None => flake.targets.iter().any(|target| target == cell.target),
            };
            if is_flaky_here {
                let trend = if flakiness.now.is_some() {
                    Trend::Flaky
                } else {
                    Trend::Fixed
                };
                return Some(development(
                    trend,
                    flake.kind,
                    &self.timeline.entries[flake.failing_run],
                ));
            }
        }
        let (base, kind) = failed?;
        // After a failed build, a suite's cases are not even known.
        let has_every_case =
            !self.current.head.partial && self.current.head.verdict != Verdict::Incomplete;
        let trend = match now {
            State::Good if cell.could_show(self.current, base) => Trend::Fixed,
            State::Good => Trend::Dropped,
            State::Accepted(_) => Trend::Accepted,
            State::Absent | State::Skipped if has_every_case => Trend::Dropped,
            _ => return None,
        };
        Some(development(trend, kind, base))
    }

    fn onset(self, cell: Cell<'t>, development: &Development<'t>) -> Onset<'t> {
        let Development { kind, failing, .. } = *development;
        Onset::find(self.timeline, cell, failing, |run| {
            if let Some(mark) = development.spread {
                return run.marks(cell.case).is_some_and(|marks| marks.cover(mark));
            }
            // A difference was there even while the configuration accepted it, or chance hid it.
            let state = run.state(cell.case, cell.target);
            (state.shows(kind) && !state.is_sound())
                || self
                    .timeline
                    .flaky(run, cell.case)
                    .is_some_and(|flaky| flaky.flake.explains(kind))
        })
    }
}

/// The case's last flake, as long as it counts and is not accepted.
#[derive(Clone, Copy, Default)]
struct Flakiness<'t> {
    /// In the base.
    before: Option<&'t Flake>,
    now: Option<&'t Flake>,
}
