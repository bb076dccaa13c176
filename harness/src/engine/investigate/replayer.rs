//! Runs a replay on each side of a symptom, and says whether it shows that symptom.
//!
//! A replay is a tool's command with its input. The symptom is the difference or failure that
//! `samebits why` is explaining. Its sides are the two runs that differ, or the one that fails.

use anyhow::Result;

use super::replay::Replay;
use super::runner::Runner;
use super::symptom::{Evidence, Symptom};
use crate::analysis::compare::classify;
use crate::analysis::diagnose::failure;
use crate::analysis::judge::divergence::{How, divergences};
use crate::engine::execute::Trial;
use crate::engine::prepare::Ready;
use crate::model::failure::FailureSignature;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Exit, Observation, Sign};
use crate::project::config::Target;

#[derive(Clone)]
pub struct Replayer<'a> {
    pub runner: Runner<'a>,
    pub symptom: Symptom,
}

impl<'a> Replayer<'a> {
    pub fn first_target(&self) -> &'a Ready<'a> {
        &self.runner.targets[self.symptom.first_side().target]
    }

    fn compared_targets(&self) -> Option<[&'a Target; 2]> {
        let [a, b] = self.symptom.sides() else {
            return None;
        };
        Some([a, b].map(|side| self.runner.targets[side.target].target))
    }

    /// Whether both sides run one program, or two that differ only in the direction in which they
    /// walk containers.
    pub fn has_one_compiler(&self) -> bool {
        self.compared_targets().is_some_and(|[a, b]| {
            a.name == b.name
                || a.forward_twin.as_ref() == Some(&b.name)
                || b.forward_twin.as_ref() == Some(&a.name)
        })
    }

    /// Whether the two sides' C++ compilers may evaluate a call's arguments in different orders.
    pub fn evaluates_in_two_orders(&self) -> bool {
        self.compared_targets()
            .is_some_and(|[a, b]| a.evaluates_right_to_left() != b.evaluates_right_to_left())
    }

    pub fn differ(&self, left: &Observation, right: &Observation) -> Result<bool> {
        Ok(!self.compare(left, right)?.is_empty())
    }

    /// What a report calls each side.
    pub fn side_labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        for (index, side) in self.symptom.sides().iter().enumerate() {
            let is_second = index > 0;
            labels.push(match side.trial {
                Trial::Shaken(variation) if is_second => {
                    format!("varying {}", variation.description())
                }
                Trial::MovedHeap => "with another heap layout".to_owned(),
                _ if is_second && self.symptom.is_instability() => "again".to_owned(),
                _ => self.runner.target_name(side.target).clone(),
            });
        }
        labels
    }

    /// `None` if the run reached its time limit, or could not be tested.
    pub fn run_first_side(&self, replay: &Replay) -> Result<Option<Observation>> {
        self.runner.run(replay, self.symptom.first_side())
    }

    /// What `replay` prints on the first side. `None` if it fails without printing anything.
    pub fn output(&self, replay: &Replay) -> Result<Option<Vec<u8>>> {
        let Some(run) = self.run_first_side(replay)? else {
            return Ok(None);
        };
        if run.exit != Some(Exit::SUCCESS) && run.stdout.is_of_nothing() {
            return Ok(None);
        }
        let printed = self.runner.store.get(run.stdout)?;
        // With `--split-input-file`, a first chunk that was rejected leaves a marker at the top,
        // which MLIR cannot read again.
        let leading_markers = pattern!(regex::bytes::Regex, r"\A(\s*// -----\n)+");
        Ok(Some(leading_markers.replace(&printed, b"").into_owned()))
    }

    pub fn shows_symptom(&self, replay: &Replay) -> Result<bool> {
        Ok(self.observe(replay)?.is_some())
    }

    /// `None` if `replay` does not show the symptom.
    pub fn observe(&self, replay: &Replay) -> Result<Option<Evidence>> {
        self.observe_if(replay, |_| true)
    }

    /// Gives up after the first side unless its run `is_valid`, which saves running the slower one.
    pub fn observe_if(
        &self,
        replay: &Replay,
        is_valid: impl Fn(&Observation) -> bool,
    ) -> Result<Option<Evidence>> {
        let Some(first) = self.run_first_side(replay)?.filter(is_valid) else {
            return Ok(None);
        };
        match &self.symptom {
            Symptom::Differs { .. } => self.find_difference(replay, first),
            Symptom::Fails {
                kind, signature, ..
            } => self.find_failure(first, *kind, signature.as_ref()),
        }
    }

    fn find_difference(&self, replay: &Replay, first: Observation) -> Result<Option<Evidence>> {
        for side in self.symptom.second_sides() {
            let Some(second) = self.runner.run(replay, side)? else {
                continue;
            };
            let signs = self.compare(&first, &second)?;
            if !signs.is_empty() {
                return Ok(Some(Evidence {
                    signs,
                    runs: vec![first, second],
                    failure: None,
                }));
            }
        }
        Ok(None)
    }

    fn find_failure(
        &self,
        run: Observation,
        kind: Kind,
        signature: Option<&FailureSignature>,
    ) -> Result<Option<Evidence>> {
        let Some(step) = failure::culprit(&run) else {
            return Ok(None);
        };
        let failure = failure::failed_step(step, &self.runner.store.text(step.stderr)?);
        let has_signature = signature.is_none() || failure.signature.as_ref() == signature;
        if failure.kind() != kind || !has_signature {
            return Ok(None);
        }
        let sign = Sign {
            kind,
            message: failure.mode.to_string(),
            excerpt: None,
            output: failure.output.clone(),
        };
        Ok(Some(Evidence {
            signs: vec![sign],
            runs: vec![run],
            failure: Some(failure),
        }))
    }

    /// The kinds of difference at the first place where the two runs diverge.
    fn compare(&self, left: &Observation, right: &Observation) -> Result<Vec<Sign>> {
        let mut divergences = divergences(left, right);
        // A tool that ends differently also prints something else. How it ended (its course) says
        // more, so that sorts first.
        if left.exit != right.exit {
            divergences.sort_by_key(|divergence| !matches!(divergence.how, How::Course(_)));
        }
        let Some(first) = divergences.into_iter().next() else {
            return Ok(Vec::new());
        };
        let (left, right) = match first.how {
            How::Contents(left, right) => (left, right),
            How::Course(course) => {
                return Ok(vec![Sign {
                    kind: Kind::Structure,
                    message: course.to_string(),
                    excerpt: None,
                    output: Vec::new(),
                }]);
            }
        };
        let Runner {
            store, declared, ..
        } = self.runner;
        let labels = self.side_labels();
        let mut signs = Vec::new();
        for difference in classify(&store.get(left)?, &store.get(right)?, declared) {
            signs.push(Sign {
                kind: difference.kind,
                message: difference.description.to_string(),
                excerpt: Some(difference.excerpt.between(&labels[0], &labels[1])),
                output: Vec::new(),
            });
        }
        Ok(signs)
    }
}
