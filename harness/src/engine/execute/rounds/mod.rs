//! Decides from the outcomes so far which jobs to run next. A job is one run of one case on one
//! target, and a round is a batch of them. It starts no process and reads no clock.
//!
//! A case runs more than once for two reasons. QEMU may fix a guest's addresses, so a flaky compiler
//! looks like an architecture difference until a target is compared with itself. And a first run
//! may be warm, in a reused process of the tool, so a cold one in a new process takes its place
//! wherever there is something to report.

mod audit;
mod case_runs;
mod shaken_runs;
mod target_runs;
#[cfg(test)]
mod tests;
mod warm_run;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::{Job, Repeats, Role, Trial};
use crate::model::record::{Blobs, Outcome, Variation};
use audit::Candidate;
use case_runs::CaseRuns;
pub use case_runs::{Expected, REPEATS_WHEN_FLAKY};
use shaken_runs::ShakenRuns;
use target_runs::TargetRuns;
use warm_run::{LauncherFault, WarmRun};

/// The least time between two runs that are compared. A pass that is seeded by `time(0)` agrees
/// with itself within one second.
const REPEAT_DELAY: Duration = Duration::from_secs(1);

/// One case on one target, as indexes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    case: usize,
    target: usize,
}

/// The stages of a run, in their order.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    First,
    /// The second run, the third and so on, as far as `Repeats` asks for them.
    Repeat {
        time: usize,
    },
    /// Whatever the outcomes so far call for, until they call for nothing.
    FollowUp {
        round: u32,
    },
    /// For `--shake`: runs that each vary one thing, such as the clock, with the rest held still.
    Shake,
    /// More of those, to rule out chance where addresses cannot be held still.
    ConfirmShake,
}

pub struct Rounds<'a> {
    blobs: &'a dyn Blobs,
    repeats: Repeats,
    cases: Vec<CaseRuns>,
    /// The stage of the latest round.
    stage: Option<Stage>,
    /// The warm runs with nothing to report that are checked by a cold run all the same.
    audits: HashSet<Cell>,
    /// The differences between warm and cold runs for which the warm launcher is to blame.
    launcher_faults: Vec<LauncherFault>,
    /// The runs of `--shake` on the targets whose addresses it cannot hold still.
    shaken_by_chance: HashMap<Cell, ShakenRuns>,
}

impl<'a> Rounds<'a> {
    /// `emulated` has an item for each target, and `expected` for each case.
    pub fn new(
        repeats: Repeats,
        emulated: &[bool],
        expected: Vec<Expected>,
        blobs: &'a dyn Blobs,
    ) -> Self {
        let cases = expected
            .into_iter()
            .map(|expected| CaseRuns::new(expected, emulated));
        Self {
            blobs,
            repeats,
            cases: cases.collect(),
            stage: None,
            audits: HashSet::new(),
            launcher_faults: Vec::new(),
            shaken_by_chance: HashMap::new(),
        }
    }

    /// Takes note that `--shake` cannot hold the addresses still on `target`.
    pub fn expect_moving_addresses(&mut self, target: usize) {
        for case in 0..self.cases.len() {
            self.shaken_by_chance
                .entry(Cell { case, target })
                .or_default();
        }
    }

    /// The next jobs, or `None` when the run is over. Observe all their outcomes before calling
    /// again.
    pub fn next_round(&mut self) -> Option<Vec<Job>> {
        let mut stage = match self.stage {
            None => Stage::First,
            Some(Stage::First) => Stage::Repeat { time: 2 },
            Some(Stage::Repeat { time }) => Stage::Repeat { time: time + 1 },
            Some(Stage::FollowUp { round }) => Stage::FollowUp { round: round + 1 },
            Some(Stage::Shake) => Stage::ConfirmShake,
            Some(Stage::ConfirmShake) => return None,
        };
        loop {
            self.stage = Some(stage);
            let jobs = self.jobs_of(stage);
            if !jobs.is_empty() {
                return Some(jobs);
            }
            stage = match stage {
                Stage::Repeat { .. } => Stage::FollowUp { round: 0 },
                Stage::FollowUp { .. } if self.repeats.shake => Stage::Shake,
                _ => return None,
            };
        }
    }

    /// Takes note of a job's outcome. `now` is counted from the start of the run.
    pub fn observe(&mut self, job: &Job, outcome: &Outcome, now: Duration) -> Role {
        let Job { case, target, .. } = *job;
        if let Trial::Shaken(variation) = job.trial
            && let Some(shaken) = self.shaken_by_chance.get_mut(&Cell { case, target })
        {
            shaken.add(variation, outcome);
        }
        let runs = self.cases[job.case].runs_to_change(job.target);
        runs.last_ended = Some(now);
        match job.trial {
            Trial::First => runs.set_reported(outcome),
            Trial::Cold { .. } => runs.replace_warm_run(job, outcome),
            trial => {
                if matches!(self.stage, Some(Stage::FollowUp { .. })) {
                    runs.follow_ups.push(trial);
                }
                return runs.add_rerun(trial, outcome);
            }
        }
        Role::First
    }

    pub fn launcher_faults(&self) -> &[LauncherFault] {
        &self.launcher_faults
    }

    fn jobs_of(&mut self, stage: Stage) -> Vec<Job> {
        match stage {
            Stage::First => self
                .cells()
                .map(|cell| self.job(cell, Trial::First))
                .collect(),
            Stage::Repeat { time } => self
                .finished_cells()
                .filter(|&cell| time <= self.repeats.times(self.runs(cell).is_emulated))
                .map(|cell| self.job(cell, Trial::Again))
                .collect(),
            Stage::FollowUp { round } => {
                for case in &mut self.cases {
                    case.compare_stderr(self.blobs);
                }
                if round == 0 {
                    self.audits = self.choose_audits();
                }
                self.resolve_mismatches();
                self.follow_up_jobs(round)
            }
            Stage::Shake => self.shake_jobs(),
            Stage::ConfirmShake => self.confirming_shake_jobs(),
        }
    }

    fn follow_up_jobs(&self, round: u32) -> Vec<Job> {
        // Probe one mismatch between a warm and a cold run at first, and twice as many each round:
        // one fault of the launcher explains all the other mismatches of its tool. The cap keeps
        // the shift from overflowing.
        let probed: HashSet<Cell> = self
            .cells()
            .filter(|&cell| self.runs(cell).mismatch.is_some())
            .take(1 << round.min(20))
            .collect();
        let mut jobs = Vec::new();
        for cell in self.cells() {
            let case = &self.cases[cell.case];
            if let Some(warm) = &self.runs(cell).warm {
                jobs.extend(self.cold_replacement(cell, warm));
                continue;
            }
            let mut trials = case.confirming_trials(cell.target);
            if trials.is_empty() {
                trials = case.extra_trials(cell.target, self.repeats.extra);
            }
            if trials.is_empty() && probed.contains(&cell) {
                trials = case.probing_trials(cell.target);
            }
            jobs.extend(trials.into_iter().map(|trial| self.job(cell, trial)));
        }
        jobs
    }

    /// The job that takes the place of a `warm` run, if it needs one.
    fn cold_replacement(&self, cell: Cell, warm: &WarmRun) -> Option<Job> {
        let case = &self.cases[cell.case];
        let runs = self.runs(cell);
        let replacement = Trial::Cold { is_repeat: false };
        if warm.tools.iter().any(|tool| self.is_launcher_faulty(tool)) {
            // The reused processes ended with the first round, so even `Trial::First` is cold now.
            Some(self.job(cell, Trial::First))
        } else if case.needs_confirming() {
            let is_repeat = runs.is_emulated && runs.finished.is_some();
            Some(self.job(cell, Trial::Cold { is_repeat }))
        } else if case.is_notable_on(cell.target) {
            Some(self.job(cell, replacement))
        } else if self.audits.contains(&cell) {
            Some(Job {
                audit_limit: Some(warm.audit_limit()),
                ..self.job(cell, replacement)
            })
        } else {
            None
        }
    }

    fn shake_jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for Cell { case, target } in self.finished_cells() {
            // `Steady` runs twice. Only if those two agree can a change be put down to one thing.
            for variation in [Variation::Steady].into_iter().chain(Variation::ALL) {
                // With the clock held still, there is no need for `REPEAT_DELAY`.
                jobs.push(Job::new(case, target, Trial::Shaken(variation)));
            }
        }
        jobs
    }

    fn confirming_shake_jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for cell in self.finished_cells() {
            if let Some(shaken) = self.shaken_by_chance.get(&cell) {
                let trials = shaken.confirmations().into_iter().map(Trial::Shaken);
                jobs.extend(trials.map(|trial| Job::new(cell.case, cell.target, trial)));
            }
        }
        jobs
    }

    fn job(&self, cell: Cell, trial: Trial) -> Job {
        let mut job = Job::new(cell.case, cell.target, trial);
        // A cold run that only replaces the first run need not wait.
        if trial != (Trial::Cold { is_repeat: false }) {
            job.not_before = self.runs(cell).last_ended.map(|time| time + REPEAT_DELAY);
        }
        job
    }

    fn choose_audits(&self) -> HashSet<Cell> {
        let mut candidates = Vec::new();
        for cell in self.cells() {
            let case = &self.cases[cell.case];
            let runs = self.runs(cell);
            if let (Some(warm), Some(finished)) = (&runs.warm, &runs.finished)
                && !case.needs_confirming()
                && !case.is_notable_on(cell.target)
            {
                candidates.push(Candidate {
                    cell,
                    id: &case.expected.id,
                    hash: finished.hash,
                    tools: &warm.tools,
                });
            }
        }
        audit::choose(candidates)
    }

    /// Puts each mismatch between a warm and a cold run down to the case or to the launcher, as
    /// soon as that can be told.
    fn resolve_mismatches(&mut self) {
        for cell in self.cells().collect::<Vec<_>>() {
            let runs = self.runs(cell);
            let Some(mismatch) = &runs.mismatch else {
                continue;
            };
            let suspects = &mismatch.suspects;
            let is_explained = self.cases[cell.case].is_unstable()
                || suspects.iter().all(|tool| self.is_launcher_faulty(tool));
            if !is_explained && runs.can_be_probed_further() {
                continue;
            }
            let mismatch = self.cases[cell.case].targets[cell.target].mismatch.take();
            if !is_explained && let Some(mismatch) = mismatch {
                self.launcher_faults.push(LauncherFault {
                    case: cell.case,
                    target: cell.target,
                    mismatch,
                });
            }
        }
    }

    fn is_launcher_faulty(&self, tool: &String) -> bool {
        let mut faults = self.launcher_faults.iter();
        faults.any(|fault| fault.mismatch.suspects.contains(tool))
    }

    fn runs(&self, cell: Cell) -> &TargetRuns {
        &self.cases[cell.case].targets[cell.target]
    }

    fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cases.iter().enumerate().flat_map(|(case, runs)| {
            (0..runs.targets.len()).map(move |target| Cell { case, target })
        })
    }

    fn finished_cells(&self) -> impl Iterator<Item = Cell> {
        self.cells()
            .filter(|&cell| self.runs(cell).finished.is_some())
    }
}
