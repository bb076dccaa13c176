//! A whole history (a project's stored runs) in memory: the state of every test case on every
//! target, in every run. It is compact, so that trends can be worked out without reading any run.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::marks::Marks;
use super::state::State;
use super::summary::{Head, Summary};
use crate::model::finding::Aspect;

#[derive(Default)]
pub struct Timeline {
    /// The id of every case of any run. A case's number is its index here.
    pub cases: IndexSet<String>,
    /// The oldest first.
    pub entries: Vec<Entry>,
    /// Why some runs are left out.
    pub problems: Vec<String>,
}

/// One run of the timeline. The index stores it as JSON, with `cells` beside it.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// What is known of the run as a whole: its id, commit, verdict and targets.
    pub head: Head,
    /// The states that occur in the run. The first is `Absent`.
    palette: Vec<State>,
    /// The hash of each case's findings, by the case's number, for the cases that have some.
    pub evidence: BTreeMap<usize, u64>,
    /// By the case's number, for the cases that have some.
    marks: BTreeMap<usize, Marks>,
    /// As in `Summary`. It has no default, so that an index which an older samebits has added to is
    /// made again.
    has_marks: bool,
    /// A table with a row for each case's number and a column for each target, row after row.
    /// Each byte is an index into `palette`.
    #[serde(skip)]
    pub(super) cells: Vec<u8>,
}

/// One case on one target.
pub struct Cell {
    pub case: usize,
    /// An index into the run's targets.
    pub column: usize,
    pub state: State,
}

impl Entry {
    /// Looks up each case's number in `cases`, and adds there the cases that are new.
    pub fn of(summary: Summary, cases: &mut IndexSet<String>) -> Self {
        let width = summary.head.targets.len();
        let mut palette = IndexSet::from([State::Absent]);
        let mut evidence = BTreeMap::new();
        let mut marks = BTreeMap::new();
        let mut cells = Vec::new();
        for case in summary.cases {
            let (number, _) = cases.insert_full(case.id);
            let row = number * width..(number + 1) * width;
            if cells.len() < row.end {
                cells.resize(row.end, 0);
            }
            for (byte, cell) in cells[row].iter_mut().zip(case.cells) {
                let (index, _) = palette.insert_full(cell.state);
                // There are fewer states than a byte has values.
                *byte = index as u8;
            }
            if let Some(hash) = case.evidence {
                evidence.insert(number, hash);
            }
            if !case.marks.is_empty() {
                marks.insert(number, case.marks);
            }
        }
        Self {
            head: summary.head,
            palette: palette.into_iter().collect(),
            evidence,
            marks,
            has_marks: summary.has_marks,
            cells,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.head.targets.iter().map(String::as_str)
    }

    pub(super) fn column(&self, target: &str) -> Option<usize> {
        self.targets().position(|name| name == target)
    }

    pub fn state(&self, case: usize, target: &str) -> State {
        match self.column(target) {
            Some(column) => self.state_in_column(case, column),
            None => State::Absent,
        }
    }

    fn state_in_column(&self, case: usize, column: usize) -> State {
        let byte = self.cells.get(case * self.head.targets.len() + column);
        let state = byte.and_then(|byte| self.palette.get(usize::from(*byte)));
        state.copied().unwrap_or(State::Absent)
    }

    pub(super) fn marks(&self, case: usize) -> Option<&Marks> {
        self.marks.get(&case)
    }

    pub(super) fn records(&self, case: usize, aspect: Aspect) -> bool {
        let is_recorded = self.marks(case).is_none_or(|marks| marks.records(aspect));
        aspect == Aspect::Transcript || (self.has_marks && is_recorded)
    }

    pub fn has_case(&self, case: usize) -> bool {
        (0..self.head.targets.len())
            .any(|column| self.state_in_column(case, column) != State::Absent)
    }

    pub fn has_findings(&self, case: usize) -> bool {
        self.evidence.contains_key(&case)
    }

    /// One more than the highest number of a case in the run.
    pub(super) fn case_limit(&self) -> usize {
        self.cells.len() / self.head.targets.len().max(1)
    }

    /// The cells whose state is `wanted`, case by case.
    pub fn cells_where(&self, wanted: impl Fn(State) -> bool) -> Vec<Cell> {
        let width = self.head.targets.len().max(1);
        // There are far fewer states than cells.
        let is_wanted: Vec<bool> = self.palette.iter().map(|state| wanted(*state)).collect();
        let mut found = Vec::new();
        for (position, byte) in self.cells.iter().enumerate() {
            let index = usize::from(*byte);
            if is_wanted.get(index) == Some(&true) {
                found.push(Cell {
                    case: position / width,
                    column: position % width,
                    state: self.palette[index],
                });
            }
        }
        found
    }
}

pub fn is_main(branch: &str) -> bool {
    ["main", "master", "trunk"].contains(&branch)
}

/// The newest of `runs` that is whole (not `partial`), or else the newest.
pub fn latest<'t>(runs: &[&'t Entry]) -> Option<&'t Entry> {
    let newest_whole = runs.iter().rfind(|run| !run.head.partial);
    newest_whole.or(runs.last()).copied()
}

impl Timeline {
    /// Orders the runs. Where a branch has runs from CI, the local ones move to `BRANCH (local)`,
    /// so that a developer's experiments do not show as changes between CI's runs.
    pub fn sort(&mut self) {
        let branches_in_ci: HashSet<String> = self
            .entries
            .iter()
            .filter(|run| run.head.is_from_ci)
            .map(|run| run.head.branch.clone())
            .collect();
        for Entry { head, .. } in &mut self.entries {
            if !head.is_from_ci && branches_in_ci.contains(&head.branch) {
                head.branch += " (local)";
            }
        }
        self.entries
            .sort_by(|a, b| (a.head.position, &a.head.id).cmp(&(b.head.position, &b.head.id)));
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().find(|run| run.head.id == id)
    }

    /// A branch's runs, the oldest first.
    pub fn runs_on(&self, branch: &str) -> Vec<&Entry> {
        self.entries
            .iter()
            .filter(|run| run.head.branch == branch)
            .collect()
    }

    /// The runs of `last`'s branch, up to and including `last`.
    pub fn runs_up_to(&self, last: &Entry) -> Vec<&Entry> {
        let mut runs = self.runs_on(&last.head.branch);
        let Some(index) = runs.iter().position(|run| run.head.id == last.head.id) else {
            return Vec::new();
        };
        runs.truncate(index + 1);
        runs
    }

    /// The runs that `last` is compared with, and then `last` itself.
    ///
    /// A whole run is not compared with partial ones (narrowed, as by a filter), nor a run of a
    /// commit with runs of uncommitted changes. So a failure that those showed first is still new
    /// in a whole run of a commit.
    pub fn comparable_runs(&self, last: &Entry) -> Vec<&Entry> {
        let mut runs = self.runs_up_to(last);
        if !last.head.partial {
            runs.retain(|run| !run.head.partial);
        }
        if !last.head.is_dirty {
            runs.retain(|run| !run.head.is_dirty);
        }
        runs
    }

    /// The branches, the most recently run first, as that is the one being worked on. If the newest
    /// run is from CI, the main branch comes before all.
    pub fn branches(&self) -> Vec<&str> {
        let newest_first = self.entries.iter().rev();
        let branches: IndexSet<&str> = newest_first.map(|run| run.head.branch.as_str()).collect();
        let mut branches = Vec::from_iter(branches);
        if self.entries.last().is_some_and(|run| run.head.is_from_ci) {
            branches.sort_by_key(|branch| !is_main(branch));
        }
        branches
    }
}
