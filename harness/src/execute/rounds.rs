//! Decides what to run again. QEMU fixes a guest's addresses, so a flaky compiler looks like an
//! architecture difference until a target is compared with itself.

use std::time::{Duration, Instant};

use super::{Job, Trial};
use crate::record::{Digest, Outcome, TestResult, Variation};

/// A pass seeded by `time(0)` agrees with itself within one second.
const APART: Duration = Duration::from_secs(1);

pub struct Repeats {
    /// How often each case runs on every target; without it, twice natively and once emulated.
    pub count: Option<usize>,
    pub shake: bool,
}

#[derive(Clone, Default)]
struct Cell {
    /// The first outcome's result and hash, if it ran to its end.
    first: Option<(TestResult, Digest)>,
    /// When it last ended.
    ended: Option<Instant>,
    is_unstable: bool,
}

#[derive(Clone, Copy)]
enum Stage {
    First,
    Repeat(usize),
    Confirm,
    Shake,
    Done,
}

pub struct Rounds {
    repeats: Repeats,
    emulated: Vec<bool>,
    /// For each case, the hashes of its goldens.
    goldens: Vec<Vec<Digest>>,
    cells: Vec<Vec<Cell>>,
    stage: Stage,
}

impl Rounds {
    pub fn new(repeats: Repeats, emulated: Vec<bool>, goldens: Vec<Vec<Digest>>) -> Self {
        Self {
            cells: vec![vec![Cell::default(); emulated.len()]; goldens.len()],
            repeats,
            emulated,
            goldens,
            stage: Stage::First,
        }
    }

    /// The next jobs, which may be none; `None` when the run is over.
    pub fn next(&mut self) -> Option<Vec<Job>> {
        let times = |target: usize| self.repeats.count.unwrap_or(if self.emulated[target] { 1 } else { 2 });
        let (jobs, next) = match self.stage {
            Stage::First => (self.jobs(|_, _| vec![Trial::First]), Stage::Repeat(2)),
            Stage::Repeat(time) => {
                let jobs = self.jobs(|_, target| Vec::from_iter((time <= times(target)).then_some(Trial::Again)));
                let is_last = jobs.is_empty();
                (jobs, if is_last { Stage::Confirm } else { Stage::Repeat(time + 1) })
            }
            Stage::Confirm => (self.jobs(|case, target| self.confirmation(case, target)), Stage::Shake),
            Stage::Shake if self.repeats.shake => {
                // Twice held still: only if those agree can a change be put down to one thing.
                let variations = [Variation::Steady].into_iter().chain(Variation::ALL);
                (self.jobs(|_, _| variations.clone().map(Trial::Shaken).collect()), Stage::Done)
            }
            Stage::Shake | Stage::Done => return None,
        };
        self.stage = next;
        Some(jobs)
    }

    fn jobs(&self, trials: impl Fn(usize, usize) -> Vec<Trial>) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (case, cells) in self.cells.iter().enumerate() {
            for (target, cell) in
                cells.iter().enumerate().filter(|(_, cell)| matches!(self.stage, Stage::First) || cell.first.is_some())
            {
                let not_before = cell.ended.filter(|_| !matches!(self.stage, Stage::Shake)).map(|ended| ended + APART);
                jobs.extend(trials(case, target).into_iter().map(|trial| Job { case, target, trial, not_before }));
            }
        }
        jobs
    }

    fn confirmation(&self, case: usize, target: usize) -> Vec<Trial> {
        let (cells, goldens) = (&self.cells[case], &self.goldens[case]);
        let firsts = || cells.iter().filter_map(|cell| cell.first);
        let differ = firsts().any(|(_, hash)| firsts().any(|(_, other)| other != hash));
        let failed = firsts().any(|(result, _)| result.is_failure());
        let strayed = !goldens.is_empty() && firsts().any(|(_, hash)| !goldens.contains(&hash));
        if cells[target].is_unstable || !(differ || failed || strayed || cells.iter().any(|cell| cell.is_unstable)) {
            return Vec::new();
        }
        if !self.emulated[target] {
            return vec![Trial::Again];
        }
        // With no native run, nothing else would ever move an address.
        let has_native = cells.iter().zip(&self.emulated).any(|(cell, emulated)| !emulated && cell.first.is_some());
        [Trial::Traced].into_iter().chain((!has_native && !failed).then_some(Trial::MovedHeap)).collect()
    }

    pub fn observe(&mut self, job: &Job, outcome: &Outcome) {
        let cell = &mut self.cells[job.case][job.target];
        cell.ended = Some(Instant::now());
        let agrees = cell.first.map(|(_, hash)| hash) == outcome.sha256;
        match job.trial {
            // Waiting out a time limit again would only double the wait.
            Trial::First => cell.first = outcome.finished().and(outcome.sha256).map(|hash| (outcome.result, hash)),
            _ if outcome.obstacle.is_some() => cell.first = None,

            Trial::Again | Trial::Traced | Trial::MovedHeap => cell.is_unstable |= !agrees,
            Trial::Shaken(_) => {}
        }
    }
}
