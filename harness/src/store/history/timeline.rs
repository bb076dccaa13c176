//! Every run's state of every case, in memory.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::summary::{Head, State, Summary};

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub head: Head,
    /// The states that occur.
    palette: Vec<State>,
    /// By the case's number.
    pub evidence: BTreeMap<usize, u64>,
    /// An index into the palette for each case's number and each target.
    #[serde(skip)]
    pub(super) cells: Vec<u8>,
}

#[derive(Default)]
pub struct Timeline {
    /// A case's number is its index.
    pub cases: IndexSet<String>,
    /// The oldest first.
    pub entries: Vec<Entry>,
    /// Why some runs are left out.
    pub problems: Vec<String>,
}

impl Entry {
    /// Gives numbers to the `cases` that have none.
    pub fn of(summary: Summary, cases: &mut IndexSet<String>) -> Self {
        let (width, mut palette) = (summary.head.targets.len(), IndexSet::from([State::Absent]));
        let (mut cells, mut evidence) = (Vec::new(), BTreeMap::new());
        for case in summary.cases {
            let number = cases.insert_full(case.id).0;
            cells.resize(cells.len().max((number + 1) * width), 0);
            for (slot, cell) in cells[number * width..]
                .iter_mut()
                .take(width)
                .zip(case.cells)
            {
                // There are fewer states than a byte has values.
                *slot = palette.insert_full(cell.2).0 as u8;
            }
            evidence.extend(case.evidence.map(|hash| (number, hash)));
        }
        Self {
            head: summary.head,
            palette: palette.into_iter().collect(),
            evidence,
            cells,
        }
    }

    pub fn column(&self, target: &str) -> Option<usize> {
        self.head.targets.iter().position(|name| name == target)
    }

    pub fn state_in(&self, case: usize, column: usize) -> State {
        let cell = self.cells.get(case * self.head.targets.len() + column);
        cell.and_then(|index| self.palette.get(usize::from(*index)))
            .copied()
            .unwrap_or(State::Absent)
    }

    pub fn state(&self, case: usize, target: &str) -> State {
        self.column(target)
            .map_or(State::Absent, |column| self.state_in(case, column))
    }

    pub fn has(&self, case: usize) -> bool {
        (0..self.head.targets.len()).any(|column| self.state_in(case, column) != State::Absent)
    }

    /// One more than the highest number of a case in it.
    pub fn case_limit(&self) -> usize {
        self.cells.len() / self.head.targets.len().max(1)
    }

    /// Each case and column whose state is `wanted`.
    pub fn cells_where(&self, wanted: impl Fn(State) -> bool) -> Vec<(usize, usize)> {
        let (is_wanted, width): (Vec<bool>, _) = (
            self.palette.iter().map(|state| wanted(*state)).collect(),
            self.head.targets.len().max(1),
        );
        let found = self
            .cells
            .iter()
            .enumerate()
            .filter(|(_, index)| is_wanted.get(usize::from(**index)) == Some(&true));
        found.map(|(at, _)| (at / width, at % width)).collect()
    }
}

pub fn is_main(branch: &str) -> bool {
    ["main", "master", "trunk"].contains(&branch)
}

/// The newest of `line` that speaks for the whole configuration, or else the newest.
pub fn latest<'t>(line: &[&'t Entry]) -> Option<&'t Entry> {
    line.iter()
        .rfind(|entry| !entry.head.partial)
        .or(line.last())
        .copied()
}

impl Timeline {
    /// Orders the runs, and keeps those from a desk apart from CI's of the same branch.
    pub fn sort(&mut self) {
        let in_ci: IndexSet<String> = self
            .entries
            .iter()
            .filter(|entry| entry.head.is_from_ci)
            .map(|entry| entry.head.branch.clone())
            .collect();
        for head in self
            .entries
            .iter_mut()
            .map(|entry| &mut entry.head)
            .filter(|head| !head.is_from_ci && in_ci.contains(&head.branch))
        {
            head.branch += " (local)";
        }
        self.entries
            .sort_by(|a, b| (a.head.position, &a.head.id).cmp(&(b.head.position, &b.head.id)));
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.head.id == id)
    }

    /// A branch's runs, the oldest first.
    pub fn line(&self, branch: &str) -> Vec<&Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.head.branch == branch)
            .collect()
    }

    /// The runs of `entry`'s branch, as far as that one.
    pub fn line_to(&self, entry: &Entry) -> Vec<&Entry> {
        let mut line = self.line(&entry.head.branch);
        line.truncate(
            line.iter()
                .position(|other| other.head.id == entry.head.id)
                .map_or(0, |index| index + 1),
        );
        line
    }

    /// The runs that `entry` is held against, and itself. What a partial run or an uncommitted change showed
    /// first is still news in a whole run of a commit.
    pub fn story_of(&self, entry: &Entry) -> Vec<&Entry> {
        let mut line = self.line_to(entry);
        line.retain(|other| {
            other.head.partial <= entry.head.partial && other.head.is_dirty <= entry.head.is_dirty
        });
        line
    }

    /// The one to show first, then the most recent. At a desk that is the one being worked on; of CI's, the main one.
    pub fn branches(&self) -> Vec<&str> {
        let recent = self
            .entries
            .iter()
            .rev()
            .map(|entry| entry.head.branch.as_str());
        let mut branches = Vec::from_iter(recent.collect::<IndexSet<_>>());
        if self
            .entries
            .last()
            .is_some_and(|newest| newest.head.is_from_ci)
        {
            branches.sort_by_key(|branch| !is_main(branch));
        }
        branches
    }
}
