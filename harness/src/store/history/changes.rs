//! What is new, still failing, fixed or flaky in a run, and since when. Pure.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::summary::State;
use super::timeline::Entry;
use crate::model::kind::Kind;
use crate::model::report::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    New,
    StillFailing,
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

    pub fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::StillFailing => "still failing",
            Self::Flaky => "flaky",
            Self::Fixed => "fixed",
            Self::Accepted => "accepted",
            Self::Dropped => "dropped",
        }
    }
}

/// The targets of one case that have one story.
pub struct Change<'t> {
    pub case: usize,
    pub targets: Vec<&'t str>,
    pub trend: Trend,
    pub kind: Kind,
    /// It fails now, and did not in this way before. A flaky case may.
    pub is_regression: bool,
    /// Where the failure began, and the last run before that which passed; `None` if the history does not go so far back.
    pub first_bad: &'t Entry,
    pub last_good: Option<&'t Entry>,
}

/// The runs that decided the case on `target`, the newest first.
pub fn decided<'l, 't>(
    line: &'l [&'t Entry],
    case: usize,
    target: &'l str,
) -> impl Iterator<Item = (&'t Entry, State)> + 'l {
    line.iter()
        .rev()
        .map(move |entry| (*entry, entry.state(case, target)))
        .filter(|(_, state)| state.is_decided())
}

/// The last run of `line` against those before it.
pub fn of_last<'t>(line: &[&'t Entry]) -> Vec<Change<'t>> {
    against(line, line.len().saturating_sub(1))
}

/// The last run of `line` against its first `earlier` runs. For each case that is the last one that decided it.
pub fn against<'t>(line: &[&'t Entry], earlier: usize) -> Vec<Change<'t>> {
    let cases = line
        .iter()
        .map(|entry| entry.case_limit())
        .max()
        .unwrap_or(0);
    let twins = twins(line);
    let mut changes: Vec<Change<'t>> = (0..cases)
        .flat_map(|case| in_case(line, earlier, &twins, case))
        .collect();
    changes.sort_by_key(|change| change.trend);
    changes
}

pub fn of_case<'t>(line: &[&'t Entry], case: usize) -> Vec<Change<'t>> {
    in_case(line, line.len().saturating_sub(1), &twins(line), case)
}

pub fn cases_with(changes: &[Change<'_>], trend: Trend) -> usize {
    changes
        .iter()
        .filter(|change| change.trend == trend)
        .map(|change| change.case)
        .collect::<BTreeSet<_>>()
        .len()
}

/// The earlier runs of just what the last one ran.
fn twins<'t>(line: &[&'t Entry]) -> Vec<&'t Entry> {
    let Some((now, before)) = line.split_last() else {
        return Vec::new();
    };
    before
        .iter()
        .copied()
        .filter(|other| now.head.inputs.is_some() && other.head.inputs == now.head.inputs)
        .collect()
}

fn in_case<'t>(
    line: &[&'t Entry],
    earlier: usize,
    twins: &[&'t Entry],
    case: usize,
) -> Vec<Change<'t>> {
    let mut changes: Vec<Change<'t>> = Vec::new();
    let Some(now) = line.last() else {
        return changes;
    };
    let previous = line[..earlier].last().filter(|_| !now.head.partial);
    let former = previous
        .iter()
        .flat_map(|entry| &entry.head.targets)
        .filter(|target| now.column(target).is_none());
    for target in now.head.targets.iter().chain(former) {
        let state = now.state(case, target);
        let before = match state.is_decided() {
            true => decided(&line[..earlier], case, target)
                .next()
                .map(|(_, state)| state),
            false => previous.map(|entry| entry.state(case, target)),
        };
        let contradiction = decided(twins, case, target)
            .map(|(_, other)| other)
            .find(|other| other.is_bad() != state.is_bad());
        let (trend, kind) = match (state, before, contradiction) {
            (State::Bad(kind @ Kind::Unstable), ..)
            | (State::Bad(kind), _, Some(_))
            | (State::Good, _, Some(State::Bad(kind))) => (Trend::Flaky, kind),
            (State::Bad(kind), ..) if before == Some(state) => (Trend::StillFailing, kind),
            (State::Bad(kind), ..) => (Trend::New, kind),
            (State::Good, Some(State::Bad(kind)), _) => (Trend::Fixed, kind),
            (State::Accepted(_), Some(State::Bad(kind)), _) => (Trend::Accepted, kind),
            // After a failed build, a suite's cases are not even known.
            (State::Absent | State::Skipped, Some(State::Bad(kind)), _)
                if now.head.verdict != Verdict::Incomplete =>
            {
                (Trend::Dropped, kind)
            }
            _ => continue,
        };
        let mut failures = decided(line, case, target)
            .skip_while(|(_, other)| *other != State::Bad(kind))
            .peekable();
        // A known difference is there all the same, whereas an XFAIL is how a test should end.
        let is_sound = |state: State| matches!(state, State::Good | State::Accepted(Kind::Check));
        let has_it = |state: State| {
            [State::Bad(kind), State::Accepted(kind)].contains(&state) && !is_sound(state)
        };
        let stretch = std::iter::from_fn(|| failures.next_if(|(_, other)| has_it(*other)));
        let first_bad = stretch.last().map_or(*now, |(entry, _)| entry);
        let last_good = failures
            .find(|(_, other)| is_sound(*other))
            .map(|(entry, _)| entry);
        let is_alike = |other: &&mut Change<'_>| {
            (other.trend, other.kind, &other.first_bad.head.id) == (trend, kind, &first_bad.head.id)
                && other.last_good.map(|entry| &entry.head.id)
                    == last_good.map(|entry| &entry.head.id)
        };
        let is_regression = state.is_bad() && before != Some(state);
        match changes.iter_mut().find(is_alike) {
            Some(alike) => {
                alike.targets.push(target);
                alike.is_regression |= is_regression;
            }
            None => changes.push(Change {
                case,
                targets: vec![target],
                trend,
                kind,
                is_regression,
                first_bad,
                last_good,
            }),
        }
    }
    changes
}

#[derive(Default)]
pub struct Flakes<'t> {
    pub targets: BTreeSet<&'t str>,
    /// As indexes into the line.
    pub runs: BTreeSet<usize>,
}

/// For each case, the runs in which it was unstable, or failed although it passed in another run of the same.
pub fn flakes<'t>(line: &[&'t Entry]) -> BTreeMap<usize, Flakes<'t>> {
    let mut twins: HashMap<_, Vec<&Entry>> = HashMap::new();
    line.iter()
        .for_each(|entry| twins.entry(entry.head.inputs).or_default().push(entry));
    twins.remove(&None);
    let mut all: BTreeMap<usize, Flakes<'t>> = BTreeMap::new();
    for (index, entry) in line.iter().enumerate() {
        for (case, column) in
            entry.cells_where(|state| state.is_bad() || state == State::Accepted(Kind::Unstable))
        {
            let target = entry.head.targets[column].as_str();
            let has_passed = || {
                twins
                    .get(&entry.head.inputs)
                    .into_iter()
                    .flatten()
                    .any(|twin| twin.state(case, target) == State::Good)
            };
            if matches!(
                entry.state_in(case, column),
                State::Bad(Kind::Unstable) | State::Accepted(_)
            ) || has_passed()
            {
                let flakes = all.entry(case).or_default();
                _ = (flakes.targets.insert(target), flakes.runs.insert(index));
            }
        }
    }
    all
}
