//! What is new, still failing, fixed or flaky in a run, and since when. Pure.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::summary::State;
use super::timeline::Entry;
use crate::finding::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trend {
    New,
    StillFailing,
    Flaky,
    Fixed,
    /// It failed, and now the configuration or the test excuses it.
    Accepted,
}

impl Trend {
    pub const ALL: [Self; 5] = [Self::New, Self::StillFailing, Self::Flaky, Self::Fixed, Self::Accepted];

    pub fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::StillFailing => "still failing",
            Self::Flaky => "flaky",
            Self::Fixed => "fixed",
            Self::Accepted => "accepted",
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
    /// Where the failure began, and the run before that; `None` if the history does not go so far back.
    pub first_bad: &'t Entry,
    pub last_good: Option<&'t Entry>,
}

/// The runs that decided the case on `target`, the newest first.
pub fn decided<'l, 't>(
    line: &'l [&'t Entry],
    case: usize,
    target: &'l str,
) -> impl Iterator<Item = (&'t Entry, State)> + 'l {
    line.iter().rev().map(move |entry| (*entry, entry.state(case, target))).filter(|(_, state)| state.is_decided())
}

/// The last run of `line` against those before it.
pub fn of_last<'t>(line: &[&'t Entry]) -> Vec<Change<'t>> {
    against(line, line.len().saturating_sub(1))
}

/// The last run of `line` against its first `earlier` runs. For each case that is the last one that decided it.
pub fn against<'t>(line: &[&'t Entry], earlier: usize) -> Vec<Change<'t>> {
    let cases = line.last().map_or(0, |now| now.case_limit());
    let twins = twins(line);
    let mut changes: Vec<Change<'t>> = (0..cases).flat_map(|case| in_case(line, earlier, &twins, case)).collect();
    changes.sort_by_key(|change| change.trend);
    changes
}

pub fn of_case<'t>(line: &[&'t Entry], case: usize) -> Vec<Change<'t>> {
    in_case(line, line.len().saturating_sub(1), &twins(line), case)
}

pub fn cases_with(changes: &[Change<'_>], trend: Trend) -> usize {
    changes.iter().filter(|change| change.trend == trend).map(|change| change.case).collect::<BTreeSet<_>>().len()
}

/// The earlier runs of just what the last one ran.
fn twins<'t>(line: &[&'t Entry]) -> Vec<&'t Entry> {
    let Some((now, before)) = line.split_last() else { return Vec::new() };
    before.iter().copied().filter(|other| now.head.inputs.is_some() && other.head.inputs == now.head.inputs).collect()
}

fn in_case<'t>(line: &[&'t Entry], earlier: usize, twins: &[&'t Entry], case: usize) -> Vec<Change<'t>> {
    let mut changes: Vec<Change<'t>> = Vec::new();
    let Some(now) = line.last() else { return changes };
    for (column, target) in now.head.targets.iter().enumerate() {
        let state = now.state_in(case, column);
        let before = state
            .is_decided()
            .then(|| decided(&line[..earlier], case, target).next())
            .flatten()
            .map(|(_, state)| state);
        let contradiction =
            decided(twins, case, target).map(|(_, other)| other).find(|other| other.is_bad() != state.is_bad());
        let (trend, kind) = match (state, before, contradiction) {
            (State::Bad(kind @ Kind::Unstable), ..)
            | (State::Bad(kind), _, Some(_))
            | (State::Good, _, Some(State::Bad(kind))) => (Trend::Flaky, kind),
            (State::Bad(kind), ..) if before == Some(state) => (Trend::StillFailing, kind),
            (State::Bad(kind), ..) => (Trend::New, kind),
            (State::Good, Some(State::Bad(kind)), _) => (Trend::Fixed, kind),
            (State::Accepted(_), Some(State::Bad(kind)), _) => (Trend::Accepted, kind),
            _ => continue,
        };
        let mut failures = decided(line, case, target).skip_while(|(_, other)| *other != State::Bad(kind)).peekable();
        let first_bad = std::iter::from_fn(|| failures.next_if(|(_, other)| *other == State::Bad(kind)))
            .last()
            .map_or(*now, |(entry, _)| entry);
        let last_good = failures.next().map(|(entry, _)| entry);
        let is_alike = |other: &&mut Change<'_>| {
            (other.trend, other.kind, &other.first_bad.head.id) == (trend, kind, &first_bad.head.id)
                && other.last_good.map(|entry| &entry.head.id) == last_good.map(|entry| &entry.head.id)
        };
        let is_regression = state.is_bad() && before != Some(state);
        match changes.iter_mut().find(is_alike) {
            Some(alike) => {
                alike.targets.push(target);
                alike.is_regression |= is_regression;
            }
            None => {
                changes.push(Change { case, targets: vec![target], trend, kind, is_regression, first_bad, last_good })
            }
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
    line.iter().for_each(|entry| twins.entry(entry.head.inputs).or_default().push(entry));
    twins.remove(&None);
    let mut all: BTreeMap<usize, Flakes<'t>> = BTreeMap::new();
    for (index, entry) in line.iter().enumerate() {
        for (case, column) in entry.cells_where(|state| state.is_bad() || state == State::Accepted(Kind::Unstable)) {
            let target = entry.head.targets[column].as_str();
            let has_passed = || {
                twins.get(&entry.head.inputs).into_iter().flatten().any(|twin| twin.state(case, target) == State::Good)
            };
            if matches!(entry.state_in(case, column), State::Bad(Kind::Unstable) | State::Accepted(_)) || has_passed() {
                let flakes = all.entry(case).or_default();
                _ = (flakes.targets.insert(target), flakes.runs.insert(index));
            }
        }
    }
    all
}
