//! The sides of a comparison between a case's targets, and which of their differences a failure
//! accounts for.
//!
//! A failure has a finding of its own. It accounts only for the step that failed, for what that
//! step fed, and for what the script never reached. Everything else is still compared, so that an
//! accepted failure hides nothing.

use std::ptr;

use anyhow::Result;
use indexmap::IndexMap;
use memchr::memmem;

use super::divergence::{Divergence, How};
use super::stderr::{Noise, Streams};
use crate::analysis::diagnose::failure::{culprit, is_unexpected_crash};
use crate::model::finding::Place;
use crate::model::record::{
    Blobs, CaseRecord, Channel, Exit, Fingerprint, Observation, Outcome, Step, StepKey, TestResult,
};

/// The targets on which a case did the same in all that is compared.
pub struct Side<'a> {
    pub targets: Vec<String>,
    pub outcome: &'a Outcome,
    pub observed: &'a Observation,
    steps: IndexMap<StepKey, &'a Step>,
    /// The steps that have a finding for their failure.
    failed_steps: Vec<StepKey>,
}

/// The reference comes first, which is the first side whose tools did not fail. The targets that
/// timed out come last, each by itself.
pub fn of_case<'a>(
    case: &'a CaseRecord,
    noise: &Noise,
    blobs: &dyn Blobs,
) -> Result<Vec<Side<'a>>> {
    let mut finished: IndexMap<(Fingerprint, Streams), Side<'a>> = IndexMap::new();
    let mut timed_out = Vec::new();
    for (target, outcome) in &case.outcomes {
        if let Some(observed) = outcome.finished() {
            let stderr = noise.steady_streams(&Streams::of(observed), blobs)?;
            let side = finished.entry((Fingerprint::of(outcome), stderr));
            let side = side.or_insert_with(|| Side::new(outcome, observed));
            side.targets.push(target.clone());
        } else if let (TestResult::Timeout, Some(observed)) = (outcome.result, &outcome.observation)
        {
            timed_out.push(Side {
                targets: vec![target.clone()],
                ..Side::new(outcome, observed)
            });
        }
    }
    let mut sides: Vec<Side<'a>> = finished.into_values().collect();
    if let Some(index) = sides.iter().position(|side| side.failed_steps.is_empty()) {
        sides[..=index].rotate_right(1);
    }
    sides.extend(timed_out);
    Ok(sides)
}

impl<'a> Side<'a> {
    fn new(outcome: &'a Outcome, observed: &'a Observation) -> Self {
        let steps = observed.steps_by_key();
        let culprit = match outcome.result {
            TestResult::Fail => culprit(observed),
            _ => None,
        };
        let mut failed_steps = Vec::new();
        for (key, step) in &steps {
            let has_crashed = is_unexpected_crash(step) && outcome.result != TestResult::Xfail;
            if has_crashed || culprit.is_some_and(|culprit| ptr::eq(culprit, *step)) {
                failed_steps.push(key.clone());
            }
        }
        Self {
            targets: Vec::new(),
            outcome,
            observed,
            steps,
            failed_steps,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.result.is_failure() || !self.failed_steps.is_empty()
    }

    /// Whether all that it has at `place` was compared.
    pub fn has_shown(&self, place: Option<&Place>) -> bool {
        let is_watched = |step: &&Step| step.activity.is_some();
        let was_seen = match place {
            Some(Place::Written { .. }) => self.steps.values().all(is_watched),
            _ => true,
        };
        was_seen && !self.has_failed() && !self.has_timed_out()
    }

    /// Whether both ran to their ends, and those are the same.
    pub fn ends_like(&self, other: &Self) -> bool {
        let end = |side: &Self| (side.outcome.result, side.observed.exit, side.observed.line);
        end(self) == end(other) && self.failed_steps == other.failed_steps && !self.has_timed_out()
    }

    fn has_timed_out(&self) -> bool {
        self.outcome.result == TestResult::Timeout
    }

    /// Whether comparing two other sides with this one shows `divergence` between them too. It
    /// does not if this side lacks the step or the file, or did not get that far.
    pub fn settles(&self, divergence: &Divergence) -> bool {
        let is_course = matches!(divergence.how, How::Course(_));
        let step = |key| {
            if self.failed_steps.contains(key) {
                return None;
            }
            self.steps.get(key).filter(|step| step.exit.is_some())
        };
        match &divergence.channel {
            Channel::Start(key) => self.steps.contains_key(key) || !self.has_failed(),
            Channel::Stdout(key) | Channel::Exit(key) => step(key).is_some(),
            Channel::Stderr(key) => step(key).is_some_and(|step| step.compared_stderr.is_some()),
            Channel::Written(key, name) => {
                let activity = step(key).and_then(|step| step.activity.as_ref());
                activity.is_some_and(|activity| {
                    is_course || activity.written.iter().any(|file| file.name == *name)
                })
            }
            Channel::File(name) => {
                self.observed.files.contains_key(name) || (is_course && !self.has_failed())
            }
            Channel::ScriptStdout => !self.has_failed(),
            Channel::ScriptStderr => !self.has_failed() && self.observed.compared_stderr.is_some(),
        }
    }

    /// Whether the step is sure to be whole, and to be the one that another side has by this key.
    fn has_completed(&self, key: &StepKey) -> bool {
        let second = StepKey {
            occurrence: 1,
            ..key.clone()
        };
        let exit = self.steps.get(key).and_then(|step| step.exit);
        matches!(exit, Some(Exit::Code(_))) && !self.steps.contains_key(&second)
    }
}

/// Two sides that are being compared.
pub struct Pair<'s, 'a> {
    pub left: &'s Side<'a>,
    pub right: &'s Side<'a>,
    /// The steps that failed on just one side.
    lone_failures: Vec<&'s StepKey>,
    /// On the left and on the right, the index of the last step that both ran.
    last_shared: [Option<usize>; 2],
    /// A failure made the scripts take different courses.
    has_parted: bool,
}

impl<'s, 'a> Pair<'s, 'a> {
    pub fn new(left: &'s Side<'a>, right: &'s Side<'a>) -> Self {
        let mut lone_failures = Vec::new();
        for (side, other) in [(left, right), (right, left)] {
            let failed = side.failed_steps.iter();
            lone_failures.extend(failed.filter(|key| !other.failed_steps.contains(key)));
        }
        let end = |side: &Side<'_>| (side.observed.exit, side.observed.line, side.steps.len());
        let either_failed = left.has_failed() || right.has_failed();
        let last_shared = [(left, right), (right, left)].map(|(side, other)| {
            let mut keys = side.steps.keys();
            keys.rposition(|key| other.steps.contains_key(key))
        });
        Self {
            last_shared,
            has_parted: !lone_failures.is_empty() || (either_failed && end(left) != end(right)),
            left,
            right,
            lone_failures,
        }
    }

    pub fn has_failure(&self) -> bool {
        self.left.has_failed() || self.right.has_failed()
    }

    /// Whether a failure accounts for `divergence`, whatever its contents.
    pub fn explains(&self, divergence: &Divergence) -> bool {
        if self.left.has_timed_out() || self.right.has_timed_out() {
            return !self.was_complete_in_time(&divergence.channel);
        }
        match (&divergence.channel, &divergence.how) {
            (Channel::Start(key), _) => self.was_not_reached(key),
            (Channel::Exit(key), _) => self.is_cut_short(key) || self.both_died_in(key),
            (Channel::Stdout(key) | Channel::Stderr(key) | Channel::Written(key, _), _) => {
                self.is_cut_short(key)
            }
            (Channel::File(_), How::Course(_)) => self.has_parted,
            (Channel::File(_), How::Contents(..)) => !self.lone_failures.is_empty(),
            (Channel::ScriptStdout, _) => false,
            // The complaint of a failed check quotes the output that differs.
            (Channel::ScriptStderr, _) => {
                let stopped = |side: &Side<'_>| side.observed.exit != Some(Exit::SUCCESS);
                let may_complain = stopped(self.left) || stopped(self.right);
                let ends_differ = self.left.observed.exit != self.right.observed.exit;
                self.has_parted || (may_complain && (divergence.has_other_input || ends_differ))
            }
        }
    }

    /// Whether a failure accounts for the scripts' own outputs being `texts`.
    pub fn explains_script_output(&self, texts: &[Vec<u8>; 2], blobs: &dyn Blobs) -> Result<bool> {
        let [left, right] = texts;
        if !self.has_parted {
            return Ok(false);
        }
        if left.starts_with(right) || right.starts_with(left) {
            return Ok(true);
        }
        // The script may have made anything of a failed step, unless it passed the output on as
        // it was.
        for key in &self.lone_failures {
            for side in [self.left, self.right] {
                let Some(step) = side.steps.get(*key) else {
                    return Ok(true);
                };
                let printed = blobs.get(side.observed.stdout)?;
                if memmem::find(&printed, &blobs.get(step.stdout)?).is_none() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether a failure kept one side from a step that the other ran.
    fn was_not_reached(&self, key: &StepKey) -> bool {
        let (lacking, having, last_shared) = if self.left.steps.contains_key(key) {
            (self.right, self.left, self.last_shared[0])
        } else {
            (self.left, self.right, self.last_shared[1])
        };
        let had_stopped = lacking.outcome.result.is_failure()
            && key.line >= lacking.observed.line
            && having.steps.get_index_of(key) > last_shared;
        had_stopped || self.follows_lone_failure(key, having)
    }

    /// Whether the step comes after a lone failure on its line, and so may depend on it.
    fn follows_lone_failure(&self, key: &StepKey, having: &Side<'_>) -> bool {
        self.lone_failures.iter().any(|failed| {
            failed.line == key.line
                && having.steps.get_index_of(*failed) <= having.steps.get_index_of(key)
        })
    }

    /// The step failed on one side, or read what such a step printed.
    fn is_cut_short(&self, key: &StepKey) -> bool {
        self.lone_failures.contains(&key)
            || (!self.has_same_input(key) && self.follows_lone_failure(key, self.left))
    }

    fn has_same_input(&self, key: &StepKey) -> bool {
        let input = |side: &Side<'_>| side.steps.get(key).map(|step| step.stdin);
        input(self.left) == input(self.right)
    }

    /// One bad pointer is SIGSEGV on one architecture and SIGBUS on another.
    fn both_died_in(&self, key: &StepKey) -> bool {
        let sides = [self.left, self.right];
        sides.iter().all(|side| side.failed_steps.contains(key))
            && sides.iter().any(|side| side.steps[key].crashed())
    }

    fn was_complete_in_time(&self, channel: &Channel) -> bool {
        channel.step().is_some_and(|key| {
            self.left.has_completed(key)
                && self.right.has_completed(key)
                && self.has_same_input(key)
                && !self.is_cut_short(key)
        })
    }
}
