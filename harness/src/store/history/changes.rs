//! Works out what is new, still failing, flaky or fixed in a run, and since when.
//!
//! `runs` always has the oldest first, and the changes are those of its last run. A run *decides* a
//! case if it shows whether the case has a finding; one that skipped the case does not.
//!
//! An `Entry` is one stored run, and its `head` has what is known of the run as a whole.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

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
    /// It is unstable within the run, or has both passed and failed on the same inputs.
    Flaky,
    Fixed,
    /// It failed, and now the configuration or the test excuses it.
    Accepted,
    /// It failed, and now the case or the target is left out or skipped.
    Dropped,
}

impl Trend {
    pub const ALL: [Self; 6] = [
        Self::New,
        Self::StillFailing,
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
        let before = if now.is_decided() {
            let last = deciding_runs(self.earlier, case, target).next();
            last.map(|(_, state)| state)
        } else {
            self.previous.map(|run| run.state(case, target))
        };
        let (trend, kind) = match self.flaky_kind(case, target, now) {
            Some(kind) => (Trend::Flaky, kind),
            None => steady_trend(before, now, self.current.head.verdict)?,
        };
        let (first_bad, last_good) = self.first_bad_and_last_good(case, target, kind);
        Some(Change {
            case,
            targets: vec![target],
            trend,
            kind,
            is_regression: now.is_bad() && before != Some(now),
            first_bad,
            last_good,
        })
    }

    /// The kind of the failure, if it comes and goes with no change to the inputs.
    fn flaky_kind(&self, case: usize, target: &str, now: State) -> Option<Kind> {
        let opposite = deciding_runs(&self.same_inputs, case, target)
            .map(|(_, state)| state)
            .find(|state| state.is_bad() != now.is_bad());
        match (now, opposite) {
            (State::Bad(Kind::Unstable), _) => Some(Kind::Unstable),
            (State::Bad(kind), Some(_)) | (State::Good, Some(State::Bad(kind))) => Some(kind),
            _ => None,
        }
    }

    /// The start of the latest unbroken series of failures of `kind`, and the last pass before it.
    fn first_bad_and_last_good(
        &self,
        case: usize,
        target: &str,
        kind: Kind,
    ) -> (&'t Entry, Option<&'t Entry>) {
        let mut older = deciding_runs(self.runs, case, target)
            .skip_while(|(_, state)| *state != State::Bad(kind))
            .peekable();
        let mut first_bad = self.current;
        // A difference was there even while the configuration accepted it, so those runs belong to
        // the series. A sound state, which is a pass or an XFAIL, ends it.
        while let Some((run, _)) =
            older.next_if(|(_, state)| state.shows(kind) && !state.is_sound())
        {
            first_bad = run;
        }
        let last_good = older.find(|(_, state)| state.is_sound());
        (first_bad, last_good.map(|(run, _)| run))
    }
}

/// The trend of a case that is not flaky. `None` if there is no failure to speak of.
fn steady_trend(before: Option<State>, now: State, verdict: Verdict) -> Option<(Trend, Kind)> {
    match (before, now) {
        (_, State::Bad(kind)) if before == Some(now) => Some((Trend::StillFailing, kind)),
        (_, State::Bad(kind)) => Some((Trend::New, kind)),
        (Some(State::Bad(kind)), State::Good) => Some((Trend::Fixed, kind)),
        (Some(State::Bad(kind)), State::Accepted(_)) => Some((Trend::Accepted, kind)),
        // An incomplete run drops nothing: after a failed build, a suite's cases are not even
        // known.
        (Some(State::Bad(kind)), State::Absent | State::Skipped)
            if verdict != Verdict::Incomplete =>
        {
            Some((Trend::Dropped, kind))
        }
        _ => None,
    }
}
