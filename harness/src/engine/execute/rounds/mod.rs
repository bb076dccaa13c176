//! Decides from the outcomes so far which jobs to run next. A job is one run of one case on one
//! target, and a round is a batch of them. It starts no process and reads no clock.
//!
//! A case runs more than once for two reasons. QEMU may fix a guest's addresses, so a flaky compiler
//! looks like an architecture difference until a target is compared with itself. And a first run
//! may be warm, in a reused process of the tool, so a cold one in a new process takes its place
//! wherever there is something to report.
//!
//! On an emulated target it may also not run at all, if an earlier run's result can be reused.

mod audit;
mod case_runs;
mod earlier_runs;
mod shaken_runs;
mod target_runs;
#[cfg(test)]
mod tests;
mod warm_run;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::{Cell, Job, Repeats, Role, Trial};
use crate::model::record::{Blobs, Outcome, Variation};
use audit::Candidate;
use case_runs::CaseRuns;
pub use case_runs::{Expected, REPEATS_WHEN_FLAKY};
pub use earlier_runs::{Backing, Offer};
use earlier_runs::{EarlierRuns, Summary};
use shaken_runs::ShakenRuns;
use target_runs::TargetRuns;
pub use warm_run::unexplained_repeats;
use warm_run::{LauncherFault, WarmRun};

/// The least time between two runs that are compared. A pass that is seeded by `time(0)` agrees
/// with itself within one second.
const REPEAT_DELAY: Duration = Duration::from_secs(1);

/// The stages of a run, in their order.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    First,
    /// The second run, the third and so on, as far as `Repeats` asks for them.
    Repeat {
        time: usize,
    },
    /// The runs that tell why a warm repeat did not agree.
    Corroborate,
    /// The first runs that an earlier result was to save, but which are needed after all, or which
    /// audit such results.
    Recheck,
    /// Cold runs for those audits that were warm and came out differently.
    RecheckCold,
    Reuse,
    /// The native runs that confirm findings. They are quick, and may show that a case is unstable. Its
    /// slow emulated runs can then start with all the others, and not alone after them.
    ConfirmNatively,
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
    earlier: EarlierRuns,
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
            earlier: EarlierRuns::default(),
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

    /// Takes note of an earlier result that may stand in for `cell`'s first run.
    pub fn offer(&mut self, cell: Cell, offer: Offer) {
        self.earlier.add(cell, offer);
    }

    /// Whether the jobs of the latest round may start warm. Once they may not, no later ones do.
    pub fn may_start_warm(&self) -> bool {
        !matches!(
            self.stage,
            Some(
                Stage::ConfirmNatively
                    | Stage::FollowUp { .. }
                    | Stage::Shake
                    | Stage::ConfirmShake
            )
        )
    }

    /// The next jobs, or `None` when the run is over. Observe all their outcomes before calling
    /// again.
    pub fn next_round(&mut self) -> Option<Vec<Job>> {
        let mut stage = match self.stage {
            None => Stage::First,
            Some(Stage::First) => Stage::Repeat { time: 2 },
            Some(Stage::Repeat { time }) => Stage::Repeat { time: time + 1 },
            Some(Stage::Corroborate) => Stage::Corroborate,
            Some(Stage::Recheck) => Stage::RecheckCold,
            Some(Stage::RecheckCold) => Stage::Reuse,
            Some(Stage::Reuse) => Stage::ConfirmNatively,
            Some(Stage::ConfirmNatively) => Stage::FollowUp { round: 0 },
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
                Stage::Repeat { .. } => Stage::Corroborate,
                Stage::Corroborate => Stage::Recheck,
                Stage::Recheck => Stage::RecheckCold,
                Stage::RecheckCold => Stage::Reuse,
                Stage::Reuse => Stage::ConfirmNatively,
                Stage::ConfirmNatively => Stage::FollowUp { round: 0 },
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
            Trial::First | Trial::Reused => {
                runs.set_reported(outcome);
                runs.follow_ups.clear();
                if outcome.is_reused && self.earlier.is_confirmed(Cell { case, target }) {
                    runs.follow_ups.push(Trial::Again);
                }
            }
            Trial::Cold { .. } => runs.replace_warm_run(job, outcome),
            Trial::WarmAgain if !outcome.warm.is_empty() => return runs.add_warm_repeat(outcome),
            trial => {
                match self.stage {
                    Some(Stage::ConfirmNatively | Stage::FollowUp { .. }) => {
                        runs.follow_ups.push(trial)
                    }
                    Some(Stage::Corroborate) => runs.corroborating_runs += 1,
                    _ => {}
                }
                return runs.add_rerun(trial, outcome);
            }
        }
        runs.reported_ended = Some(now);
        Role::First
    }

    pub fn launcher_faults(&self) -> &[LauncherFault] {
        &self.launcher_faults
    }

    /// The cases whose warm repeat on `target` had outputs that no cold run had.
    pub fn cases_with_unexplained_repeat(&self, target: usize) -> impl Iterator<Item = usize> {
        let cases = 0..self.cases.len();
        cases.filter(move |&case| self.runs(Cell { case, target }).has_unexplained_repeat())
    }

    /// The cells whose earlier result was audited, and did not come out again.
    pub fn contradicted_results(&self) -> &[Cell] {
        &self.earlier.contradicted
    }

    /// The cases that gave two results for the same inputs, and so must never be reused.
    pub fn unreliable_cases(&self) -> impl Iterator<Item = usize> {
        let unstable = (0..self.cases.len()).filter(|&case| self.cases[case].is_unstable());
        unstable.chain(self.earlier.contradicted.iter().map(|cell| cell.case))
    }

    /// Whether the run on `cell` has not done what an `earlier` one did.
    pub fn differs_from(&self, cell: Cell, earlier: &Outcome) -> bool {
        self.runs(cell).finished.is_none()
            || !Summary::of(earlier).is_repeated_by(&self.cases[cell.case], cell.target)
    }

    /// `None` if `cell`'s reported run is not fit to be reused.
    pub fn backing_of(&self, cell: Cell) -> Option<Backing> {
        earlier_runs::backing_of(&self.cases[cell.case], cell.target)
    }

    fn jobs_of(&mut self, stage: Stage) -> Vec<Job> {
        match stage {
            Stage::First => self
                .cells()
                .filter(|&cell| !self.earlier.has_offer(cell))
                .map(|cell| Job::new(cell.case, cell.target, Trial::First))
                .collect(),
            Stage::Repeat { time } => self.repeat_jobs(time),
            Stage::Corroborate => self
                .cells()
                .flat_map(|cell| {
                    let trials = self.runs(cell).corroborating_trials().iter();
                    Vec::from_iter(trials.map(|trial| self.job(cell, *trial)))
                })
                .collect(),
            Stage::Recheck => {
                let cells = self.earlier.withdraw_changed_and_audited(&self.cases);
                let first = |cell: Cell| Job::new(cell.case, cell.target, Trial::First);
                cells.into_iter().map(first).collect()
            }
            Stage::RecheckCold => {
                let cells = self.earlier.failed_audits(&self.cases).into_iter();
                let warm = cells.filter(|&cell| self.runs(cell).warm.is_some());
                let cold = |cell| self.job(cell, Trial::Cold { is_repeat: false });
                warm.map(cold).collect()
            }
            Stage::Reuse => {
                let trials = self.earlier.take_or_refuse(&self.cases);
                let job = |(cell, trial): (Cell, Trial)| Job::new(cell.case, cell.target, trial);
                trials.into_iter().map(job).collect()
            }
            Stage::ConfirmNatively => {
                self.compare_stderr();
                self.native_confirming_jobs()
            }
            Stage::FollowUp { round } => {
                self.compare_stderr();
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

    fn repeat_jobs(&self, time: usize) -> Vec<Job> {
        let is_due = |cell: &Cell| time <= self.repeats.times(self.runs(*cell).is_emulated);
        let cells: Vec<Cell> = self.finished_cells().filter(is_due).collect();
        let has_emulated = self.cells().any(|cell| self.runs(cell).is_emulated);
        let may_start_warm = self.repeats.may_start_warm() && has_emulated;
        let latest_end = cells.iter().map(|&cell| self.runs(cell).last_ended).max();
        let job = |cell: Cell| {
            // A library may read the clock as its server loads, for every case that follows.
            let (trial, ended) = if may_start_warm {
                (Trial::WarmAgain, latest_end.flatten())
            } else {
                (Trial::Again, self.runs(cell).last_ended)
            };
            Job {
                not_before: ended.map(|time| time + REPEAT_DELAY),
                ..Job::new(cell.case, cell.target, trial)
            }
        };
        cells.into_iter().map(job).collect()
    }

    fn compare_stderr(&mut self) {
        for case in &mut self.cases {
            case.compare_stderr(self.blobs);
        }
    }

    fn native_confirming_jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for cell in self.cells() {
            let runs = self.runs(cell);
            if !runs.is_emulated && runs.warm.is_none() {
                let trials = self.cases[cell.case].confirming_trials(cell.target);
                jobs.extend(trials.into_iter().map(|trial| self.job(cell, trial)));
            }
        }
        jobs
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
            let due = self.follow_ups_of(cell, &probed);
            let is_doubted = !due.is_empty() || self.cases[cell.case].is_unstable();
            if self.runs(cell).is_reused && is_doubted {
                // What needs another run is compared only with runs of today.
                jobs.push(Job::new(cell.case, cell.target, Trial::First));
            } else {
                jobs.extend(due);
            }
        }
        jobs
    }

    fn follow_ups_of(&self, cell: Cell, probed: &HashSet<Cell>) -> Vec<Job> {
        if let Some(warm) = &self.runs(cell).warm {
            return Vec::from_iter(self.cold_replacement(cell, warm));
        }
        let case = &self.cases[cell.case];
        let mut trials = case.confirming_trials(cell.target);
        if trials.is_empty() {
            trials = case.extra_trials(cell.target, self.repeats.extra);
        }
        if trials.is_empty() && probed.contains(&cell) {
            trials = case.probing_trials(cell.target);
        }
        let job = |trial| self.job(cell, trial);
        trials.into_iter().map(job).collect()
    }

    /// The job that takes the place of a `warm` run, if it needs one.
    fn cold_replacement(&self, cell: Cell, warm: &WarmRun) -> Option<Job> {
        let case = &self.cases[cell.case];
        let runs = self.runs(cell);
        let replacement = Trial::Cold { is_repeat: false };
        if warm.tools.iter().any(|tool| self.is_launcher_faulty(tool)) {
            // The servers have ended by now, so even `Trial::First` is cold.
            Some(self.job(cell, Trial::First))
        } else if case.needs_confirming(cell.target) {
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
            job.not_before = self
                .runs(cell)
                .reported_ended
                .map(|time| time + REPEAT_DELAY);
        }
        job
    }

    fn choose_audits(&self) -> HashSet<Cell> {
        let mut candidates = Vec::new();
        let mut checked_anyway = HashSet::new();
        for cell in self.cells() {
            let case = &self.cases[cell.case];
            let runs = self.runs(cell);
            let (Some(warm), Some(finished)) = (&runs.warm, &runs.finished) else {
                continue;
            };
            let goes_cold = case.needs_confirming(cell.target) || case.is_notable_on(cell.target);
            // An unstable case may differ warm and cold whatever the server does.
            if runs.is_reused || (goes_cold && !case.is_unstable()) {
                checked_anyway.extend(warm.tools.iter().map(|tool| (cell.target, tool)));
            } else if !goes_cold && !self.earlier.was_audited(cell) {
                candidates.push(Candidate {
                    cell,
                    id: &case.expected.id,
                    hash: finished.hash,
                    tools: &warm.tools,
                    steps: warm.step_count(),
                    is_already_checked: warm.was_observed && case.is_natively_alike_warm(),
                });
            }
        }
        audit::choose(candidates, &checked_anyway)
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
