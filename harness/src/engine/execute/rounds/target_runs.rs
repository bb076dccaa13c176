//! What the runs of one case on one target have shown so far, from which the next runs are chosen.
//!
//! A warm run reuses a process of the tool. A cold run, in a new process, may replace it. A trial
//! is one way to run the case. An obstacle is something that kept the case from being tested, such
//! as a full disk.

use std::time::Duration;

use super::warm_run::{Mismatch, WarmRun};
use crate::analysis::judge::stderr::Streams;
use crate::base::digest::Digest;
use crate::engine::execute::{Job, Role, Trial};
use crate::model::record::{Expects, Fingerprint, Outcome, TestResult};

/// These show whether a case depends on the addresses that a warm start changes.
pub const ADDRESS_PROBES: [Trial; 3] = [Trial::MovedHeap, Trial::Shifted(1), Trial::Shifted(43)];

/// The rounds that follow a warm repeat with other outputs, until the cold runs or the warm ones vary
/// among themselves. A flake keeps them apart through all these at most twice in a thousand times.
const CORROBORATION: [&[Trial]; 3] = [
    &[Trial::Again],
    &[Trial::WarmAgain],
    &[
        Trial::Again,
        Trial::Again,
        Trial::Again,
        Trial::Again,
        Trial::WarmAgain,
        Trial::WarmAgain,
        Trial::WarmAgain,
    ],
];

/// What came of the warm repeat of a cold native run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarmRepeat {
    Agreed,
    OtherStderr,
    OtherOutputs,
}

/// A run that reached its end, and so has something to compare.
pub struct Finished {
    pub result: TestResult,
    /// The hash of its transcript.
    pub hash: Digest,
    pub outputs: Fingerprint,
}

impl Finished {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        outcome.finished()?;
        Some(Self {
            result: outcome.result,
            hash: outcome.sha256?,
            outputs: Fingerprint::of(outcome),
        })
    }

    fn is_repeated_by(&self, outcome: &Outcome) -> bool {
        self.outputs.agrees_with(&Fingerprint::of(outcome))
    }
}

/// The "reported" run is the one whose outcome is in the case's record: the first, or the cold one
/// that took its place.
#[derive(Default)]
pub struct TargetRuns {
    pub is_emulated: bool,
    /// The reported run, unless it was skipped, met an obstacle or timed out. Those are not
    /// repeated: waiting out a time limit again would only double the wait.
    pub finished: Option<Finished>,
    /// The standard error of the reported run, and then of each repeat that printed something else.
    pub stderr: Vec<Streams>,
    /// The diagnostic with which the reported run's tool turned its input down.
    pub rejection: Option<String>,
    /// A step of the reported run crashed, and was not meant to.
    pub has_crashed: bool,
    /// The reported run was made by an earlier command.
    pub is_reused: bool,
    /// The reported run, if it was warm.
    pub warm: Option<WarmRun>,
    /// How the warm run differed from the cold one, until that is explained.
    pub mismatch: Option<Mismatch>,
    pub warm_repeat: Option<WarmRepeat>,
    /// The warm repeat, if it had other outputs and reached its end.
    withheld: Option<Finished>,
    /// The runs that were made because the warm repeat did not agree.
    pub corroborating_runs: usize,
    /// A repeat differed from the reported run.
    pub is_unstable: bool,
    /// The trials that have run since the repeats that the user asked for.
    pub follow_ups: Vec<Trial>,
    /// When the reported run ended, and when the latest did, from the start of the whole run.
    pub reported_ended: Option<Duration>,
    pub last_ended: Option<Duration>,
}

impl TargetRuns {
    pub fn new(is_emulated: bool) -> Self {
        Self {
            is_emulated,
            ..Self::default()
        }
    }

    pub fn set_reported(&mut self, outcome: &Outcome) {
        self.finished = Finished::of(outcome);
        self.stderr = Vec::from_iter(outcome.finished().map(Streams::of));
        self.rejection = outcome.rejection.clone();
        self.is_reused = outcome.is_reused;
        self.warm = WarmRun::of(outcome);
        self.has_crashed = outcome
            .steps()
            .iter()
            .any(|step| step.crashed() && step.expects != Expects::Crash);
    }

    /// Makes the `cold` outcome of `job` the reported one, and compares the warm run with it.
    pub fn replace_warm_run(&mut self, job: &Job, cold: &Outcome) {
        let outputs_agree = match &self.finished {
            Some(warm) => warm.result == cold.result && warm.is_repeated_by(cold),
            None => cold.finished().is_none(),
        };
        if outputs_agree && self.rejection == cold.rejection {
            // Standard error may vary, so the launcher is not blamed for it. But then only another
            // cold run can tell whether it does.
            let has_same_stderr = self.stderr.first() == cold.finished().map(Streams::of).as_ref();
            if job.trial == (Trial::Cold { is_repeat: true }) && has_same_stderr {
                self.follow_ups.push(Trial::Again);
            }
        } else if contradicts_warm_run(job, cold) {
            self.mismatch = self.warm.take().map(|warm| warm.mismatch_with(cold));
        }
        self.set_reported(cold);
    }

    /// Compares a repeat with the reported run. `Role::First` means that it must replace that run
    /// in the record.
    pub fn add_rerun(&mut self, trial: Trial, outcome: &Outcome) -> Role {
        // An obstacle on any run means that the first cannot be trusted either.
        if outcome.obstacle.is_some() {
            self.finished = None;
            self.mismatch = None;
            return Role::First;
        }
        // A run for `--shake` has a fixed clock and so on, and is compared only with others of its
        // kind.
        if matches!(trial, Trial::Shaken(_)) {
            return Role::Rerun;
        }
        if self
            .finished
            .as_ref()
            .is_some_and(|run| !run.is_repeated_by(outcome))
        {
            self.is_unstable = true;
        }
        if let Some(stderr) = outcome.finished().map(Streams::of)
            && !self.stderr.contains(&stderr)
        {
            self.stderr.push(stderr);
        }
        Role::Rerun
    }

    /// As `add_rerun`, for a repeat in which some step was warm.
    pub fn add_warm_repeat(&mut self, outcome: &Outcome) -> Role {
        if self.warm_repeat.is_some() {
            return self.add_further_warm_repeat(outcome);
        }
        let cold = self.finished.as_ref();
        let has_same_outputs = cold.is_some_and(|run| run.is_repeated_by(outcome));
        let (repeat, role) = if !has_same_outputs {
            self.withheld = Finished::of(outcome);
            (WarmRepeat::OtherOutputs, Role::Withheld)
        } else if self.stderr.first() == outcome.finished().map(Streams::of).as_ref() {
            (WarmRepeat::Agreed, Role::Rerun)
        } else {
            (WarmRepeat::OtherStderr, Role::Withheld)
        };
        self.warm_repeat = Some(repeat);
        role
    }

    fn add_further_warm_repeat(&mut self, outcome: &Outcome) -> Role {
        self.corroborating_runs += 1;
        let withheld = self.withheld.as_ref();
        if outcome.finished().is_some() && withheld.is_some_and(|run| !run.is_repeated_by(outcome))
        {
            self.is_unstable = true;
            Role::RerunWithWithheld
        } else {
            Role::Withheld
        }
    }

    /// The next runs that tell why a warm repeat did not agree.
    pub fn corroborating_trials(&self) -> &'static [Trial] {
        let rounds = match self.warm_repeat {
            None | Some(WarmRepeat::Agreed) => return &[],
            Some(WarmRepeat::OtherStderr) => &CORROBORATION[..1],
            Some(WarmRepeat::OtherOutputs) => &CORROBORATION[..],
        };
        if self.finished.is_none() || self.is_unstable {
            return &[];
        }
        let mut planned = 0;
        for round in rounds {
            planned += round.len();
            if planned > self.corroborating_runs {
                return round;
            }
        }
        &[]
    }

    /// Whether its warm repeat had other outputs, which no cold run has had.
    pub fn has_unexplained_repeat(&self) -> bool {
        self.warm_repeat == Some(WarmRepeat::OtherOutputs)
            && self.finished.is_some()
            && !self.is_unstable
    }

    /// Whether the two reported runs did the same, down to their standard error.
    pub fn has_same_result_as(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.finished, &other.finished) else {
            return false;
        };
        own.result == others.result
            && own.outputs.agrees_with(&others.outputs)
            && self.rejection == other.rejection
            && self.stderr.first() == other.stderr.first()
    }

    /// What has not run yet of the first of `batches` that is incomplete. It is empty if another
    /// run could show nothing new.
    pub fn next_untried(&self, batches: &[&[Trial]]) -> Vec<Trial> {
        if self.finished.is_none() || self.is_unstable {
            return Vec::new();
        }
        for batch in batches {
            let mut untried = batch.to_vec();
            untried.retain(|trial| !self.follow_ups.contains(trial));
            if !untried.is_empty() {
                return untried;
            }
        }
        Vec::new()
    }

    pub fn can_be_probed_further(&self) -> bool {
        let [.., last_probe] = ADDRESS_PROBES;
        self.finished.is_some() && !self.follow_ups.contains(&last_probe)
    }
}

/// Whether a `cold` outcome that differs from the warm one shows that the warm one was wrong.
fn contradicts_warm_run(job: &Job, cold: &Outcome) -> bool {
    // A cold run may time out just for being slower, but an audit has been given time enough.
    cold.finished().is_some() || job.audit_limit.is_some() || cold.obstacle.is_some()
}
