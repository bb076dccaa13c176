//! One stored run in memory: the state of every test case on every target. It is compact, so that
//! trends can be worked out without reading any run.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::marks::Marks;
use super::state::State;
use super::summary::{Head, Summary};
use crate::model::finding::Aspect;
use crate::model::kind::Kind;
use crate::model::record::{CommitKey, TestResult};
use crate::model::report::Verdict;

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
    /// As in `Summary`.
    has_marks: bool,
    /// The cases that fail on some target, or are unstable there and accepted.
    pub(super) troubled: Vec<usize>,
    /// The cases that failed as their XFAIL expects.
    pub expected_to_fail: BTreeSet<usize>,
    /// The cases that `why` looked into.
    pub explained: BTreeSet<usize>,
    /// Its index in `Timeline::entries`.
    #[serde(skip)]
    pub(super) number: usize,
    /// A table with a row for each case's number and a column for each target, row after row.
    /// Each byte is an index into `palette`.
    #[serde(skip)]
    pub(super) cells: Vec<u8>,
}

impl Entry {
    /// Looks up each case's number in `cases`, and adds there the cases that are new.
    pub fn of(summary: Summary, cases: &mut IndexSet<String>) -> Self {
        let width = summary.head.targets.len();
        let mut palette = IndexSet::from([State::Absent]);
        let mut evidence = BTreeMap::new();
        let mut marks = BTreeMap::new();
        let mut cells = Vec::new();
        let mut troubled = Vec::new();
        let mut expected_to_fail = BTreeSet::new();
        for case in summary.cases {
            let (number, _) = cases.insert_full(case.id);
            let row = number * width..(number + 1) * width;
            if cells.len() < row.end {
                cells.resize(row.end, 0);
            }
            let is_trouble = |state: State| state.is_bad() || state.shows(Kind::Unstable);
            if case.cells.iter().any(|cell| is_trouble(cell.state)) {
                troubled.push(number);
            }
            if case
                .cells
                .iter()
                .any(|cell| cell.result == TestResult::Xfail)
            {
                expected_to_fail.insert(number);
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
            troubled,
            expected_to_fail,
            explained: BTreeSet::new(),
            number: 0,
            cells,
        }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    /// Whether it is a whole run of a commit without uncommitted changes. Only such a run gives a
    /// commit its verdict.
    pub fn speaks_for_commit(&self) -> bool {
        !self.head.partial && !self.head.is_dirty
    }

    pub fn commit_key(&self) -> Option<CommitKey> {
        CommitKey::of(self.head.commit.as_ref()?)
    }

    pub fn has_commit_of(&self, other: &Self) -> bool {
        self.head.commit.is_some() && self.head.commit == other.head.commit
    }

    pub fn started_before(&self, other: &Self) -> bool {
        self.head.position[1] < other.head.position[1]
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

    /// The case's state on each target.
    pub fn states(&self, case: usize) -> impl Iterator<Item = (&str, State)> {
        let columns = self.targets().enumerate();
        columns.map(move |(column, target)| (target, self.state_in_column(case, column)))
    }

    pub fn has_case(&self, case: usize) -> bool {
        self.states(case).any(|(_, state)| state != State::Absent)
    }

    /// Whether it shows, on some target, if the case has a finding or not.
    pub fn decides(&self, case: usize) -> bool {
        self.states(case).any(|(_, state)| state.is_decided())
    }

    /// Whether it ran everything, and yet not this. After a failed build, a suite's cases are not even known.
    pub fn leaves_out(&self, case: usize, target: &str) -> bool {
        let has_every_case = !self.head.partial && self.head.verdict != Verdict::Incomplete;
        has_every_case && matches!(self.state(case, target), State::Absent | State::Skipped)
    }

    pub fn failing_cases(&self) -> impl Iterator<Item = usize> {
        let troubled = self.troubled.iter().copied();
        troubled.filter(|case| self.states(*case).any(|(_, state)| state.is_bad()))
    }

    /// A state for each kind of finding that the case has on `target`, the gravest first.
    pub fn findings(&self, case: usize, target: &str) -> Vec<State> {
        let gravest = self.state(case, target);
        if gravest.kind().is_none() {
            return Vec::new();
        }
        let mut states = vec![gravest];
        for state in self
            .marks(case)
            .into_iter()
            .flat_map(|marks| marks.states_on(target))
        {
            if !states.contains(&state) {
                states.push(state);
            }
        }
        states
    }

    pub fn has_findings(&self, case: usize) -> bool {
        self.evidence.contains_key(&case)
    }

    /// One more than the highest number of a case in the run.
    pub fn case_limit(&self) -> usize {
        self.cells.len() / self.head.targets.len().max(1)
    }

    /// Whether any case is in a `wanted` state on any target.
    pub fn has_state(&self, wanted: impl Fn(State) -> bool) -> bool {
        self.palette.iter().copied().any(wanted)
    }
}
