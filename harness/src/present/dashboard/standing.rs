//! How each case stands in one run. Every count on a page, and the grid that it links to, come from
//! here, so they agree.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::kind::Kind;
use crate::model::report::Verdict;
use crate::store::history::changes::{Comparison, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::flakes::comes_with;
use crate::store::history::state::State;
use crate::store::history::timeline::Timeline;

/// The gravest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    Failing,
    /// It fails, and not every time. That is held against no target.
    Flaky,
    Untested,
    /// The configuration accepts its finding, or it is an XFAIL.
    Known,
    Passing,
    Skipped,
}

impl Standing {
    pub const ALL: [Self; 6] = [
        Self::Failing,
        Self::Flaky,
        Self::Untested,
        Self::Known,
        Self::Passing,
        Self::Skipped,
    ];

    /// Its name in the grid's filter. `flaky` is also that of a trend, which takes in this standing.
    pub fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Flaky => "flaky",
            Self::Untested => "untested",
            Self::Known => "known",
            Self::Passing => "passing",
            Self::Skipped => "skipped",
        }
    }
}

/// How a failure has developed on one target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrendOn<'t> {
    pub target: &'t str,
    pub trend: Trend,
    pub kind: Kind,
}

pub struct Standings<'t> {
    pub run: &'t Entry,
    /// If `run` is incomplete, the last before it that was not.
    pub last_decided: Option<&'t Entry>,
    /// By the case's number.
    pub trends: BTreeMap<usize, Vec<TrendOn<'t>>>,
}

impl<'t> Standings<'t> {
    pub fn of(timeline: &'t Timeline, run: &'t Entry) -> Self {
        let mut trends: BTreeMap<usize, Vec<TrendOn<'t>>> = BTreeMap::new();
        for (cell, trend, kind) in Comparison::with_ancestors(timeline, run).trends() {
            let target = cell.target;
            trends.entry(cell.case).or_default().push(TrendOn {
                target,
                trend,
                kind,
            });
        }
        Self {
            run,
            last_decided: last_decided(timeline, run),
            trends,
        }
    }

    pub fn trends_of(&self, case: usize) -> &[TrendOn<'t>] {
        self.trends.get(&case).map_or(&[], Vec::as_slice)
    }

    pub fn cases_with_trend(&self, trend: Trend) -> Vec<usize> {
        let cases = self.trends.iter();
        let with_trend = cases.filter(|(_, trends)| trends.iter().any(|on| on.trend == trend));
        with_trend.map(|(case, _)| *case).collect()
    }

    pub fn state(&self, case: usize, target: &str) -> State {
        shown_state(self.run, self.last_decided, case, target)
    }

    /// A standing for each kind of finding that the case has on `target`, or else just one.
    pub fn on(&self, case: usize, target: &str) -> Vec<(Standing, Option<Kind>)> {
        let mut states = self.run.findings(case, target);
        if states.is_empty() {
            states.push(self.state(case, target));
        }
        let is_flaky = |kind: Kind| {
            let mut trends = self.trends_of(case).iter();
            trends.any(|on| {
                on.target == target && on.trend == Trend::Flaky && comes_with(on.kind, kind)
            })
        };
        let standing = |state| match state {
            State::Bad(kind) if is_flaky(kind) => Standing::Flaky,
            State::Bad(_) => Standing::Failing,
            State::Untested => Standing::Untested,
            State::Accepted(_) => Standing::Known,
            State::Good | State::Uncompared => Standing::Passing,
            State::Skipped | State::Absent => Standing::Skipped,
        };
        states
            .into_iter()
            .map(|state| (standing(state), state.kind()))
            .collect()
    }

    /// Each failing finding that is not flaky, as its case, its target and its kind.
    pub fn failures(&self) -> Vec<(usize, &'t str, Kind)> {
        let mut failures = Vec::new();
        for case in self.run.failing_cases() {
            for target in self.run.targets() {
                for (standing, kind) in self.on(case, target) {
                    if let (Standing::Failing, Some(kind)) = (standing, kind) {
                        failures.push((case, target, kind));
                    }
                }
            }
        }
        failures
    }

    pub fn failing_cases(&self) -> BTreeSet<usize> {
        self.failures().into_iter().map(|(case, ..)| case).collect()
    }

    pub fn untested_cases(&self) -> Vec<usize> {
        if self.run.head.verdict != Verdict::Incomplete {
            return Vec::new();
        }
        let is_untested = |case: &usize| {
            self.run
                .targets()
                .any(|target| self.state(*case, target) == State::Untested)
        };
        self.cases().filter(is_untested).collect()
    }

    /// Every number that a case of this run may have.
    pub fn cases(&self) -> std::ops::Range<usize> {
        0..self
            .run
            .case_limit()
            .max(self.last_decided.map_or(0, Entry::case_limit))
    }
}

/// `None` unless `run` is whole and incomplete.
pub fn last_decided<'t>(timeline: &'t Timeline, run: &Entry) -> Option<&'t Entry> {
    if run.head.verdict != Verdict::Incomplete || run.head.partial {
        return None;
    }
    let is_complete = |other: &Entry| other.head.verdict != Verdict::Incomplete;
    timeline.bases(run, is_complete).first().copied()
}

/// After a failed build, a run does not even know a suite's cases. They are those of `last_decided`.
pub fn shown_state(run: &Entry, last_decided: Option<&Entry>, case: usize, target: &str) -> State {
    let is_unknown =
        |earlier: &Entry| !run.has_case(case) && earlier.state(case, target) != State::Absent;
    if last_decided.is_some_and(is_unknown) {
        return State::Untested;
    }
    run.state(case, target)
}
