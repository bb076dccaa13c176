//! Compares a case's runs across its targets, to tell whether it needs more of them.
//!
//! A difference or failure is run again before it is reported, to tell a flaky tool from a real
//! difference between targets. A trial is one way to run it again, such as unchanged (`Again`) or
//! with other heap addresses (`MovedHeap`).

use anyhow::Result;

use super::target_runs::{ADDRESS_PROBES, Finished, TargetRuns, WarmRepeat};
use crate::analysis::judge::stderr::Noise;
use crate::base::digest::Digest;
use crate::engine::execute::Trial;
use crate::model::record::{Blobs, is_one_rejection};

/// How often a case that has been flaky is repeated. Two runs agree by chance too often: for an
/// output that goes the other way one time in three, more than half the time.
pub const REPEATS_WHEN_FLAKY: usize = 10;

/// What is known of a case before it runs.
pub struct Expected {
    pub id: String,
    /// The hashes of its expected outputs, if it has any.
    pub goldens: Vec<Digest>,
    /// The configuration accepts a finding of this case under `known:`. A report then mentions the
    /// case even if its targets agree, since the entry may be out of date.
    pub is_known: bool,
    /// The indexes of the targets on which the history has seen it flake.
    pub flaky_on: Vec<usize>,
}

pub struct CaseRuns {
    pub expected: Expected,
    pub targets: Vec<TargetRuns>,
    /// Whether the targets differ in the lines of standard error that have not varied so far. `None`
    /// if a run has ended since that was worked out.
    stderr_differs: Option<bool>,
}

impl CaseRuns {
    /// `emulated` says of each target whether it runs under QEMU.
    pub fn new(expected: Expected, emulated: &[bool]) -> Self {
        Self {
            expected,
            targets: emulated.iter().copied().map(TargetRuns::new).collect(),
            stderr_differs: None,
        }
    }

    pub fn runs_to_change(&mut self, target: usize) -> &mut TargetRuns {
        self.stderr_differs = None;
        &mut self.targets[target]
    }

    /// Call this before asking what the case needs. Standard error that only varies needs no
    /// further run, which would be a slow one for every case of a tool that prints timings.
    pub fn compare_stderr(&mut self, blobs: &dyn Blobs) {
        if self.stderr_differs.is_none() {
            // If an output cannot be read, judging the run will say so.
            self.stderr_differs = Some(self.differs_in_steady_stderr(blobs).unwrap_or(true));
        }
    }

    fn differs_in_steady_stderr(&self, blobs: &dyn Blobs) -> Result<bool> {
        let finished = self.targets.iter().filter(|runs| runs.finished.is_some());
        let noise = Noise::learn(finished.clone().map(|runs| runs.stderr.as_slice()), blobs)?;
        let mut steady = Vec::new();
        for reported in finished.filter_map(|runs| runs.stderr.first()) {
            steady.push(noise.steady_streams(reported, blobs)?);
        }
        let mut streams = steady.iter();
        Ok(streams.any(|own| steady.iter().any(|other| !own.agrees_with(other))))
    }

    /// Whether some target disagreed with itself.
    pub fn is_unstable(&self) -> bool {
        self.targets.iter().any(|runs| runs.is_unstable)
    }

    /// Whether the outputs would give a finding as they stand, for which `target` has to run again.
    /// An emulated one need not if it did just what a cold native run did: the finding then rests
    /// on the native runs.
    pub fn needs_confirming(&self, target: usize) -> bool {
        if self.is_unstable() {
            return true;
        }
        let runs = &self.targets[target];
        let is_native_twin = |other: &TargetRuns| {
            !other.is_emulated && other.warm.is_none() && other.has_same_result_as(runs)
        };
        if runs.is_emulated && self.targets.iter().any(is_native_twin) {
            return false;
        }
        self.targets_differ() || self.misses_goldens() || self.has_failed()
    }

    /// Whether a native target has done the same warm and cold.
    pub fn is_natively_alike_warm(&self) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|runs| runs.warm_repeat == Some(WarmRepeat::Agreed))
    }

    /// Whether a report would mention the run on `target` for a reason that needs no second run:
    /// it did not finish, it crashed, the case is listed under `known:`, or it has been flaky.
    pub fn is_notable_on(&self, target: usize) -> bool {
        let runs = &self.targets[target];
        runs.finished.is_none()
            || runs.has_crashed
            || self.expected.is_known
            || self.expected.flaky_on.contains(&target)
    }

    /// The repeats on `target` that are still due, if `asked` are, or the case has been flaky there.
    pub fn extra_trials(&self, target: usize, asked: usize) -> Vec<Trial> {
        let runs = &self.targets[target];
        if runs.finished.is_none() {
            return Vec::new();
        }
        let mut wanted = asked;
        if self.expected.flaky_on.contains(&target) && !self.is_unstable() {
            wanted = wanted.max(REPEATS_WHEN_FLAKY);
        }
        let done = runs
            .follow_ups
            .iter()
            .filter(|trial| **trial == Trial::Again)
            .count();
        vec![Trial::Again; wanted.saturating_sub(done)]
    }

    /// The next trials that tell whether a finding on `target` is repeatable.
    pub fn confirming_trials(&self, target: usize) -> Vec<Trial> {
        let runs = &self.targets[target];
        if !self.needs_confirming(target) {
            return Vec::new();
        }
        if !runs.is_emulated {
            return runs.next_untried(&[&[Trial::Again]]);
        }
        // Only native runs get new addresses by themselves. If there was none, an emulated run with
        // a moved heap has to show whether addresses matter.
        if self.has_finished_natively() || self.has_failed() {
            runs.next_untried(&[&[Trial::Again]])
        } else {
            runs.next_untried(&[&[Trial::Again], &[Trial::MovedHeap]])
        }
    }

    /// The next trials that tell whether the case itself is why it ran differently in a reused
    /// process (warm) and a new one (cold) on `target`. They come after any confirming trials.
    pub fn probing_trials(&self, target: usize) -> Vec<Trial> {
        let runs = &self.targets[target];
        // A plain repeat comes first, or a dependence on the clock would be put down to addresses.
        // If the case needs confirming, the confirming trial was that repeat.
        if self.needs_confirming(target) {
            runs.next_untried(&[&ADDRESS_PROBES])
        } else {
            runs.next_untried(&[&[Trial::Again], &ADDRESS_PROBES])
        }
    }

    fn finished(&self) -> impl Iterator<Item = &Finished> {
        self.targets
            .iter()
            .filter_map(|runs| runs.finished.as_ref())
    }

    fn has_finished_natively(&self) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|runs| !runs.is_emulated && runs.finished.is_some())
    }

    fn targets_differ(&self) -> bool {
        let differs = |run: &Finished| {
            let mut others = self.finished();
            others.any(|other| !run.outputs.agrees_with(&other.outputs))
        };
        self.stderr_differs == Some(true) || self.finished().any(differs)
    }

    fn misses_goldens(&self) -> bool {
        let goldens = &self.expected.goldens;
        !goldens.is_empty() && self.finished().any(|run| !goldens.contains(&run.hash))
    }

    /// A pass that every target rejects alike does not apply to the input, which is no failure.
    fn has_failed(&self) -> bool {
        let rejections = self.targets.iter().filter_map(|runs| {
            Some((
                runs.rejection.as_deref(),
                Some(runs.finished.as_ref()?.hash),
            ))
        });
        self.finished().any(|run| run.result.is_failure()) && !is_one_rejection(rejections)
    }
}
