//! Decides what became of one case on one target.

use super::{Comparison, Trend};
use crate::model::kind::Kind;
use crate::store::history::entry::Entry;
use crate::store::history::flakes::{Flake, comes_with};
use crate::store::history::marks::Mark;
use crate::store::history::novelty::{Cell, Novelty};
use crate::store::history::onset::Onset;
use crate::store::history::state::{State, gravity};

#[derive(Clone, Copy)]
pub struct Development<'t> {
    pub trend: Trend,
    pub kind: Kind,
    pub is_regression: bool,
    pub base: Option<&'t Entry>,
    /// A run that has the failure, from which its beginning is sought.
    failing: &'t Entry,
    series: Series<'t>,
}

/// Which earlier runs have the same failure.
#[derive(Clone, Copy)]
enum Series<'t> {
    OfKind,
    /// It is only a part of what is wrong with the case.
    WithMark(&'t Mark),
    /// Also those in which the case passed while it was flaky.
    WithLuckyPasses,
}

impl<'t> Comparison<'t> {
    pub(super) fn developments(self, case: usize) -> Vec<(Cell<'t>, Development<'t>)> {
        let flakiness = self.flakiness(case);
        let known = self.timeline.targets.iter().map(String::as_str);
        let gone = known.filter(|target| self.current.column(target).is_none());
        let cells = self
            .current
            .targets()
            .chain(gone)
            .map(|target| Cell { case, target });
        let mut found = Vec::new();
        for cell in cells {
            let now = self.current.state(case, cell.target);
            let may_have_failed = self.chosen_base.is_some()
                || self.timeline.flakes.has(case)
                || self
                    .timeline
                    .inherits_failure(self.current, case, cell.target);
            if !now.is_bad() && !may_have_failed {
                continue;
            }
            let bases = self.bases_of(cell, now);
            if let State::Bad(kind) = now {
                let failure = self.failure(cell, kind, &bases, flakiness);
                found.push((cell, failure));
                found.extend(
                    self.behind_flake(cell, failure)
                        .map(|hidden| (cell, hidden)),
                );
            } else if let Some(end) = self.end_of_failure(cell, now, &bases, flakiness) {
                found.push((cell, end));
            }
        }
        found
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

    fn bases_of(self, cell: Cell<'t>, now: State) -> Vec<&'t Entry> {
        self.bases(|run| {
            let then = run.state(cell.case, cell.target);
            if self.is_earlier_attempt(run) {
                // If the same commit gave another result, no other commit is to blame.
                return now.is_decided() && then.is_decided() && then.is_bad() != now.is_bad();
            }
            // A run without the case has reported it as dropped, so a failure that comes back is new.
            then.is_decided()
                || (run.leaves_out(cell.case, cell.target) && (now.is_bad() || !now.is_decided()))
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
            series: Series::OfKind,
        };
        // Unless the output varies, it has to fail just as it did when it flaked.
        let failing_run = |flake: &Flake| &self.timeline.entries[flake.failing_run];
        let is_repeated = |flake: &&Flake| {
            kind == Kind::Unstable
                || (kind == flake.kind
                    && !cell
                        .novelty(failing_run(flake), self.current, kind)
                        .is_regression())
        };
        let misses_golden_by_luck =
            |flake: &Flake| kind == Kind::Golden && flake.kind == Kind::Unstable;
        if flakiness
            .now
            .is_some_and(|flake| is_repeated(&flake) || misses_golden_by_luck(flake))
        {
            development.trend = Trend::Flaky;
            development.series = Series::WithLuckyPasses;
            if development.is_regression
                && let Some(flake) = flakiness.before.filter(is_repeated)
            {
                development.is_regression = false;
                if kind != Kind::Unstable {
                    development.base = Some(failing_run(flake));
                }
            }
            return development;
        }
        match novelty {
            Novelty::New => {}
            Novelty::Spread(mark) => {
                (development.kind, development.series) = (mark.kind, Series::WithMark(mark))
            }
            Novelty::NewlySeen => development.trend = Trend::NewlySeen,
            Novelty::Same => development.trend = Trend::StillFailing,
        }
        development
    }

    /// A steady failure that a flake, which is graver, would hide.
    fn behind_flake(self, cell: Cell<'t>, flake: Development<'t>) -> Option<Development<'t>> {
        if flake.trend != Trend::Flaky {
            return None;
        }
        let marks_before = flake.base.and_then(|base| base.marks(cell.case));
        let is_old = |mark: &Mark| marks_before.is_some_and(|marks| marks.cover(mark));
        let steady = cell
            .marks(self.current)
            .into_iter()
            .filter(|mark| !comes_with(flake.kind, mark.kind));
        let mark = steady.min_by_key(|mark| (is_old(mark), gravity(mark.kind)))?;
        Some(Development {
            trend: if is_old(mark) {
                Trend::StillFailing
            } else {
                Trend::New
            },
            kind: mark.kind,
            is_regression: !is_old(mark),
            series: Series::WithMark(mark),
            ..flake
        })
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
        let development = |trend, kind, failing, series| Development {
            trend,
            kind,
            is_regression: false,
            base: failed.map(|(base, _)| base).or(bases.first().copied()),
            failing,
            series,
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
                    Series::WithLuckyPasses,
                ));
            }
        }
        let (base, kind) = failed?;
        let trend = match now {
            State::Good if cell.could_show(self.current, base) => Trend::Fixed,
            State::Good => Trend::Dropped,
            State::Accepted(_) => Trend::Accepted,
            _ if self.current.leaves_out(cell.case, cell.target) => Trend::Dropped,
            _ => return None,
        };
        let series = if kind == Kind::Unstable {
            Series::WithLuckyPasses
        } else {
            Series::OfKind
        };
        Some(development(trend, kind, base, series))
    }

    pub(super) fn onset(self, cell: Cell<'t>, development: &Development<'t>) -> Onset<'t> {
        let Development {
            kind,
            failing,
            series,
            ..
        } = *development;
        // A difference was there even while the configuration accepted it.
        let shows_kind = |run: &Entry| {
            let state = run.state(cell.case, cell.target);
            state.shows(kind) && !state.is_sound()
        };
        let is_flaky = |run: &Entry| {
            self.timeline
                .flaky(run, cell.case)
                .is_some_and(|flaky| flaky.flake.explains(kind))
        };
        Onset::find(self.timeline, cell, failing, |run| match series {
            Series::OfKind => shows_kind(run),
            Series::WithMark(mark) => run.marks(cell.case).is_some_and(|marks| marks.cover(mark)),
            Series::WithLuckyPasses => shows_kind(run) || is_flaky(run),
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
