//! Works out what is new, still failing, flaky or fixed in a run, and since when.
//!
//! `runs` always has the oldest first, and the changes are those of its last run. A run *decides* a
//! case if it shows whether the case has a finding; one that skipped the case does not.
//!
//! An `Entry` is one stored run, and its `head` has what is known of the run as a whole.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::marks::Mark;
use super::novelty::{Cell, Novelty};
use super::state::State;
use super::timeline::Entry;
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
    /// It is unstable within the run, or has both passed and failed on the same inputs.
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
    /// The run in which the failure began.
    pub first_bad: &'t Entry,
    /// The last run before that in which it passed; `None` if the history does not go so far back.
    pub last_good: Option<&'t Entry>,
}

impl<'t> Change<'t> {
    fn developed_like(&self, other: &Self) -> bool {
        let id = |run: &'t Entry| &run.head.id;
        self.trend == other.trend
            && self.kind == other.kind
            && id(self.first_bad) == id(other.first_bad)
            && self.last_good.map(id) == other.last_good.map(id)
    }
}

/// Compares the last of `runs` with all those before it.
pub fn of_last<'t>(runs: &[&'t Entry]) -> Vec<Change<'t>> {
    against(runs, runs.len().saturating_sub(1))
}

/// Compares the last of `runs` with the first `earlier_count` of them. The runs in between only
/// serve to find where a failure began.
pub fn against<'t>(runs: &[&'t Entry], earlier_count: usize) -> Vec<Change<'t>> {
    let Some(comparison) = Comparison::new(runs, earlier_count) else {
        return Vec::new();
    };
    let cases = runs.iter().map(|run| run.case_limit()).max().unwrap_or(0);
    let mut changes: Vec<Change<'t>> = (0..cases)
        .flat_map(|case| comparison.changes_of_case(case))
        .collect();
    changes.sort_by_key(|change| change.trend);
    changes
}

/// As `of_last`, for one case.
pub fn of_case<'t>(runs: &[&'t Entry], case: usize) -> Vec<Change<'t>> {
    match Comparison::new(runs, runs.len().saturating_sub(1)) {
        Some(comparison) => comparison.changes_of_case(case),
        None => Vec::new(),
    }
}

/// How many cases have a change with `trend`.
pub fn cases_with(changes: &[Change<'_>], trend: Trend) -> usize {
    let cases: BTreeSet<usize> = changes
        .iter()
        .filter(|change| change.trend == trend)
        .map(|change| change.case)
        .collect();
    cases.len()
}

/// The runs that decided the case on `target`, each with its state there, the newest first.
pub fn deciding_runs<'a, 't>(
    runs: &'a [&'t Entry],
    case: usize,
    target: &'a str,
) -> impl Iterator<Item = (&'t Entry, State)> + 'a {
    runs.iter()
        .rev()
        .map(move |run| (*run, run.state(case, target)))
        .filter(|(_, state)| state.is_decided())
}

/// What the comparisons of all cases have in common.
struct Comparison<'a, 't> {
    runs: &'a [&'t Entry],
    current: &'t Entry,
    /// The runs that `current` is compared with.
    earlier: &'a [&'t Entry],
    /// The last of `earlier`, which shows what has been dropped. `None` if `current` is partial
    /// (narrowed, as by a filter), since a case that it leaves out has not been dropped.
    previous: Option<&'t Entry>,
    /// The other runs of the same files with the same versions.
    same_inputs: Vec<&'t Entry>,
    /// Those of `current`, then those that only `previous` has.
    targets: Vec<&'t str>,
}

impl<'a, 't> Comparison<'a, 't> {
    fn new(runs: &'a [&'t Entry], earlier_count: usize) -> Option<Self> {
        let (&current, others) = runs.split_last()?;
        let earlier = &runs[..earlier_count];
        let previous = if current.head.partial {
            None
        } else {
            earlier.last().copied()
        };
        let mut targets: Vec<&str> = current.targets().collect();
        if let Some(previous) = previous {
            let is_gone = |target: &&str| current.column(target).is_none();
            targets.extend(previous.targets().filter(is_gone));
        }
        let inputs = current.head.inputs;
        let same_inputs = others
            .iter()
            .copied()
            .filter(|run| inputs.is_some() && run.head.inputs == inputs)
            .collect();
        Some(Self {
            runs,
            current,
            earlier,
            previous,
            same_inputs,
            targets,
        })
    }

    fn changes_of_case(&self, case: usize) -> Vec<Change<'t>> {
        let mut changes: Vec<Change<'t>> = Vec::new();
        for target in &self.targets {
            let Some(change) = self.change_on_target(case, target) else {
                continue;
            };
            match changes
                .iter_mut()
                .find(|other| other.developed_like(&change))
            {
                Some(alike) => {
                    alike.targets.push(target);
                    alike.is_regression |= change.is_regression;
                }
                None => changes.push(change),
            }
        }
        changes
    }

    fn change_on_target(&self, case: usize, target: &'t str) -> Option<Change<'t>> {
        let now = self.current.state(case, target);
        // A decided state is compared with the last decided one, however old. Any other is compared
        // only with the previous run, so that a case is reported as dropped just once.
        let earlier = if now.is_decided() {
            let last = deciding_runs(self.earlier, case, target).next();
            last.map(|(run, _)| run)
        } else {
            self.previous
        };
        let cell = Cell { case, target };
        let novelty = match (now, earlier) {
            (State::Bad(kind), Some(earlier)) => cell.novelty(earlier, self.current, kind),
            _ => Novelty::New,
        };
        let (trend, kind) = match (self.flaky_kind(cell, now), now, &novelty) {
            (Some(kind), ..) => (Trend::Flaky, kind),
            (None, State::Bad(kind), Novelty::New) => (Trend::New, kind),
            (None, State::Bad(_), Novelty::Spread(mark)) => (Trend::New, mark.kind),
            (None, State::Bad(kind), Novelty::NewlySeen) => (Trend::NewlySeen, kind),
            (None, State::Bad(kind), Novelty::Same) => (Trend::StillFailing, kind),
            (None, ..) => self.end_of_failure(cell, earlier?, now)?,
        };
        let first_bad = match (trend, &novelty) {
            (Trend::New, Novelty::Spread(mark)) => self.first_with_mark(cell, mark),
            _ => self.first_bad(cell, kind),
        };
        Some(Change {
            case,
            targets: vec![target],
            trend,
            kind,
            is_regression: now.is_bad() && matches!(novelty, Novelty::New | Novelty::Spread(_)),
            first_bad,
            last_good: self.last_good(cell, first_bad),
        })
    }

    /// The kind of the failure, if it comes and goes with no change to the inputs.
    fn flaky_kind(&self, cell: Cell<'t>, now: State) -> Option<Kind> {
        if now == State::Bad(Kind::Unstable) {
            return Some(Kind::Unstable);
        }
        deciding_runs(&self.same_inputs, cell.case, cell.target).find_map(|(other, state)| {
            match (now, state) {
                (State::Bad(kind), _)
                    if !state.is_bad() && cell.could_show(other, self.current) =>
                {
                    Some(kind)
                }
                (State::Good, State::Bad(kind)) if cell.could_show(self.current, other) => {
                    Some(kind)
                }
                _ => None,
            }
        })
    }

    /// The trend of a case that does not fail now. `None` if there is no failure to speak of.
    fn end_of_failure(
        &self,
        cell: Cell<'t>,
        earlier: &'t Entry,
        now: State,
    ) -> Option<(Trend, Kind)> {
        let State::Bad(kind) = earlier.state(cell.case, cell.target) else {
            return None;
        };
        // An incomplete run drops nothing: after a failed build, a suite's cases are not even known.
        let is_complete = self.current.head.verdict != Verdict::Incomplete;
        let trend = match now {
            State::Good if cell.could_show(self.current, earlier) => Trend::Fixed,
            State::Good => Trend::Dropped,
            State::Accepted(_) => Trend::Accepted,
            State::Absent | State::Skipped if is_complete => Trend::Dropped,
            _ => return None,
        };
        Some((trend, kind))
    }

    /// The start of the latest unbroken series of failures of `kind`.
    fn first_bad(&self, cell: Cell<'t>, kind: Kind) -> &'t Entry {
        // A difference was there even while the configuration accepted it, so those runs belong to
        // the series. A sound state, which is a pass or an XFAIL, ends it.
        let series = deciding_runs(self.runs, cell.case, cell.target)
            .skip_while(|(_, state)| *state != State::Bad(kind))
            .take_while(|(_, state)| state.shows(kind) && !state.is_sound());
        series.last().map_or(self.current, |(run, _)| run)
    }

    /// The start of the unbroken series of runs that have `mark`, of which the current is the last.
    fn first_with_mark(&self, cell: Cell<'t>, mark: &Mark) -> &'t Entry {
        let series = deciding_runs(self.runs, cell.case, cell.target)
            .take_while(|(run, _)| run.marks(cell.case).is_some_and(|marks| marks.cover(mark)));
        series.last().map_or(self.current, |(run, _)| run)
    }

    /// The last pass before `first_bad`, of those runs in which its failure could have shown.
    fn last_good(&self, cell: Cell<'t>, first_bad: &'t Entry) -> Option<&'t Entry> {
        let mut older = deciding_runs(self.runs, cell.case, cell.target)
            .skip_while(|(run, _)| run.head.id != first_bad.head.id);
        let good = older.find(|(run, state)| state.is_sound() && cell.could_show(run, first_bad));
        good.map(|(run, _)| run)
    }
}
