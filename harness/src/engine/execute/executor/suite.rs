//! Runs every case on every target, round by round, for `samebits run` and the commands like it.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Executor;
use crate::base::digest::Digest;
use crate::base::progress::{self, OptionalStep};
use crate::base::system::process::{in_parallel, interrupted};
use crate::engine::cases::Plan;
use crate::engine::execute::queue::Queue;
use crate::engine::execute::reuse::{self, Reuse};
use crate::engine::execute::rounds::{Expected, Offer, Rounds, unexplained_repeats};
use crate::engine::execute::{Cell, Job, Repeats, Role, Trial, warm_plan, workers};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{Outcome, TestResult};
use crate::store::cache::Cache;

pub enum Event {
    /// A round of this many jobs begins.
    Planned { jobs: usize },
    Finished {
        job: Job,
        outcome: Box<Outcome>,
        role: Role,
    },
    /// `--shake` cannot hold the addresses outside the heap still on this target. It comes before
    /// any job.
    AddressesMove { target: usize },
    /// A problem of the run as a whole, and not of one case.
    Found(Box<Problem>),
}

impl Executor<'_> {
    /// Runs every case on every target, then again as `repeats` and the outcomes demand. After an
    /// interrupt the remaining jobs send no event.
    pub fn run_all(
        &mut self,
        cache: &Cache,
        repeats: Repeats,
        expected: Vec<Expected>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        if repeats.shake {
            for target in 0..self.targets.len() {
                self.prepare_to_shake(cache, target)?;
            }
        }
        if !repeats.is_cold {
            self.launchers.warm_plan = self.warm_planner(cache).plan(repeats, &self.uses);
        }
        let emulated: Vec<bool> = self.targets.iter().map(warm_plan::is_emulated).collect();
        if emulated.contains(&true) {
            let opened = Reuse::open(cache, self.targets, self.helpers, &self.scratch.bash);
            self.reuse = progress::carry_on(OptionalStep::OpenEarlierResults, opened);
        }
        self.goldens = expected.iter().map(|case| case.goldens.clone()).collect();

        let offers = self.earlier_results(repeats, &emulated, &expected);
        let mut rounds = Rounds::new(repeats, &emulated, expected, self.store);
        for (cell, offer) in offers {
            rounds.offer(cell, offer);
        }
        for target in 0..self.targets.len() {
            if self.addresses_move_when_shaken(target) {
                rounds.expect_moving_addresses(target);
                on_event(Event::AddressesMove { target });
            }
        }
        self.run_rounds(&mut rounds, &emulated, on_event);
        for problem in self.problems_of(&rounds) {
            on_event(Event::Found(Box::new(problem)));
        }
        if let Some(reuse) = &self.reuse {
            let saved = reuse.save(&rounds, self.cases, self.targets, self.store);
            progress::carry_on(OptionalStep::KeepResults, saved);
        }
        Ok(())
    }

    fn run_rounds(
        &mut self,
        rounds: &mut Rounds<'_>,
        emulated: &[bool],
        on_event: &mut dyn FnMut(Event),
    ) {
        let started = Instant::now();
        while let Some(jobs) = rounds.next_round()
            && !interrupted()
        {
            if !rounds.may_start_warm() {
                self.launchers.warm_plan.end_servers();
            }
            on_event(Event::Planned { jobs: jobs.len() });
            let queue = Queue::new(&jobs, emulated, &self.estimates);
            let threads = self.threads.min(jobs.len());
            let run_job = |job| self.run_job(job);
            workers::drain(&queue, threads, started, &run_job, |job, outcome| {
                let role = rounds.observe(&job, &outcome, started.elapsed());
                on_event(Event::Finished { job, outcome, role });
            });
        }
        self.launchers.warm_plan.end_servers();
    }

    fn earlier_results(
        &self,
        repeats: Repeats,
        emulated: &[bool],
        expected: &[Expected],
    ) -> Vec<(Cell, Offer)> {
        let Some(reuse) = &self.reuse else {
            return Vec::new();
        };
        // Only a native run can vouch for an earlier result.
        let may_reuse = repeats.may_reuse() && emulated.contains(&false);
        let mut cells = Vec::new();
        for (case, expected) in expected.iter().enumerate() {
            if may_reuse && expected.flaky_on.is_empty() {
                let targets = (0..emulated.len()).filter(|&target| emulated[target]);
                cells.extend(targets.map(|target| Cell { case, target }));
            }
        }
        let offers = in_parallel(&cells, self.threads, |&cell| {
            let script = self.script_of(cell.case, cell.target)?;
            let is_fit = |outcome: &Outcome| {
                let may_count = outcome.warm.is_empty() || !repeats.is_cold;
                // An audit may have taken longer than the case's limit.
                let was_in_time =
                    Duration::from_millis(outcome.milliseconds) <= self.cases[cell.case].timeout;
                may_count && was_in_time && has_same_hash_with(&self.goldens[cell.case], outcome)
            };
            Some((
                cell,
                reuse.find(cell, &self.subject(cell, &script), is_fit)?,
            ))
        });
        offers.into_iter().flatten().collect()
    }

    fn problems_of(&self, rounds: &Rounds<'_>) -> Vec<Problem> {
        let id_of = |case: usize| self.cases[case].id.as_str();
        let name_of = |target: usize| self.targets[target].target.name.as_str();
        let mut problems = Vec::new();
        for fault in rounds.launcher_faults() {
            problems.push(fault.problem(id_of(fault.case), name_of(fault.target)));
        }
        for cell in rounds.contradicted_results() {
            problems.push(reuse::contradiction(id_of(cell.case), name_of(cell.target)));
        }
        if !interrupted() {
            for target in 0..self.targets.len() {
                let ids = Vec::from_iter(rounds.cases_with_unexplained_repeat(target).map(id_of));
                problems.extend(unexplained_repeats(&ids, name_of(target)));
            }
        }
        problems
    }

    /// `None` after an interrupt.
    fn run_job(&self, job: Job) -> Option<Outcome> {
        if interrupted() {
            return None;
        }
        if job.trial == Trial::Reused
            && let Some(reuse) = &self.reuse
            && let Some(outcome) = reuse.take(job.cell(), self.store)
        {
            return Some(outcome);
        }
        match self.plan_of(job.case, job.target) {
            Plan::Unsupported {
                directive,
                lacks,
                skip,
            } => Some(Outcome {
                skip,
                skipped_by: Some(directive),
                lacks,
                ..Outcome::without_running(TestResult::Unsupported)
            }),
            Plan::Invalid(problem) => Some(Outcome::obstructed(
                Kind::Configuration,
                format!("the test cannot run: {problem}"),
            )),
            Plan::Run(script) => {
                let timeout = self.cases[job.case].timeout;
                let limit = timeout.max(job.audit_limit.unwrap_or_default());
                match self.run_script(job, &script, limit) {
                    Ok(outcome) => Some(outcome),
                    Err(_) if interrupted() => None,
                    Err(error) => Some(Outcome::obstructed(Kind::Harness, format!("{error:#}"))),
                }
            }
        }
    }
}

/// Whether an earlier outcome would get its hash with today's `goldens` too. Ignored files count for
/// the hash only while a golden has them. If that is the case's one golden, the native run shows it.
fn has_same_hash_with(goldens: &[Digest], outcome: &Outcome) -> bool {
    let is_pinned = outcome.sha256.is_some_and(|hash| goldens.contains(&hash));
    let has_ignored_files = outcome
        .finished()
        .is_some_and(|run| !run.ignored_files.is_empty());
    is_pinned || (!has_ignored_files && goldens.len() <= 1)
}
