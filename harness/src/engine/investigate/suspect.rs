//! Picks where `samebits why` starts: a recorded step, and the symptom to look for in it.
//!
//! A step is one start of a tool in a case. The symptom is a difference between two runs, or a
//! failure of one.

use std::path::Path;

use super::symptom::{Side, Symptom};
use crate::analysis::diagnose::failure::{culprit, unexpected_crash};
use crate::base::digest::Digest;
use crate::engine::execute::Trial;
use crate::engine::prepare::Ready;
use crate::model::finding::{Finding, Place};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Observation, Step};

pub struct Suspect<'r> {
    /// As it was recorded on the symptom's first side.
    pub step: &'r Step,
    pub symptom: Symptom,
    /// What differs is its standard error.
    pub differs_in_stderr: bool,
}

/// The steps to try, in order. Without a `finding`, these are all the steps of the case.
pub fn find<'r>(
    finding: Option<&Finding>,
    case: &'r CaseRecord,
    targets: &[Ready<'_>],
) -> Vec<Suspect<'r>> {
    let runs = RecordedRuns { case, targets };
    match finding {
        Some(finding) => Vec::from_iter(runs.suspect_of(finding)),
        None => runs.every_step(),
    }
}

/// What one case did on each target. A target is known by its index in `targets`.
struct RecordedRuns<'r, 't> {
    case: &'r CaseRecord,
    targets: &'t [Ready<'t>],
}

impl<'r> RecordedRuns<'r, '_> {
    fn suspect_of(&self, finding: &Finding) -> Option<Suspect<'r>> {
        // A difference has groups of targets that agree among themselves.
        if let [first, second, ..] = finding.groups() {
            let pair = [self.cheapest(first)?, self.cheapest(second)?];
            return match &finding.place {
                Some(Place::Stderr { command }) => self.of_stderr(command, pair),
                Some(Place::ScriptStderr) => None,
                _ => self.of_difference(pair),
            };
        }
        let target = self.cheapest(&finding.targets)?;
        if finding.kind() == Kind::Unstable {
            self.of_instability(target)
        } else {
            self.of_failure(finding, target)
        }
    }

    fn of_difference(&self, mut pair: [usize; 2]) -> Option<Suspect<'r>> {
        pair.sort_by_key(|target| self.is_emulated(*target));
        let symptom = Symptom::between_targets(pair);
        first_differing_step(self.run_on(pair[0])?, self.run_on(pair[1])?, symptom)
    }

    /// A replay sends standard error to the standard output, where less is masked. So it is traced
    /// only if it has no duration, address or varying line that could be taken for the difference.
    fn of_stderr(&self, command: &str, mut pair: [usize; 2]) -> Option<Suspect<'r>> {
        pair.sort_by_key(|target| self.is_emulated(*target));
        let mut steps = self
            .run_on(pair[0])?
            .steps
            .iter()
            .zip(&self.run_on(pair[1])?.steps);
        let (step, other) = steps.find(|(step, other)| {
            step.command() == command && step.compared_stderr != other.compared_stderr
        })?;
        let is_plain = |step: &Step| step.compared_stderr == Some(step.stderr);
        if !is_plain(step) || !is_plain(other) || self.case.differing_reruns().next().is_some() {
            return None;
        }
        Some(Suspect {
            step,
            symptom: Symptom::between_targets(pair),
            differs_in_stderr: true,
        })
    }

    /// The earliest step that differs in any rerun.
    fn of_instability(&self, target: usize) -> Option<Suspect<'r>> {
        let first_run = self.run_on(target)?;
        let symptom = Symptom::between_runs(target, [Trial::Again; 2], 1);
        let reruns = self.case.reruns.get(&self.targets[target].target.name)?;
        reruns
            .iter()
            .filter_map(|rerun| rerun.differently.as_deref()?.finished())
            .filter_map(|rerun| first_differing_step(first_run, rerun, symptom.clone()))
            .min_by_key(|suspect| {
                let mut steps = first_run.steps.iter();
                steps.position(|step| std::ptr::eq(step, suspect.step))
            })
    }

    fn of_failure(&self, finding: &Finding, target: usize) -> Option<Suspect<'r>> {
        let run = self.run_on(target)?;
        let finished = self.finished_targets();
        let unaffected = self.cheapest(finished.filter(|name| !finding.targets.contains(name)));
        let signature = finding
            .failure()
            .and_then(|failure| failure.signature.clone());
        if signature.is_none() {
            // With only a status to go by, any broken input would fail alike. A target that does
            // not fail tells which inputs are valid, so the failure is followed as a difference
            // from that target.
            if let Some(unaffected) = unaffected {
                return self.of_difference([unaffected, target]);
            }
            if finding.kind() == Kind::Check {
                return None;
            }
        }
        Some(Suspect {
            step: culprit(run).or(unexpected_crash(run))?,
            symptom: Symptom::Fails {
                side: Side::ordinary(target),
                kind: finding.kind(),
                signature,
                is_everywhere: unaffected.is_none(),
            },
            differs_in_stderr: false,
        })
    }

    /// For a case whose outputs agree: each step, on the cheapest target against each other one.
    fn every_step(&self) -> Vec<Suspect<'r>> {
        let mut suspects = Vec::new();
        if let Some(first) = self.cheapest(self.finished_targets())
            && let Some(run) = self.run_on(first)
        {
            for step in &run.steps {
                for other in 0..self.targets.len() {
                    if other != first && self.run_on(other).is_some() {
                        suspects.push(Suspect {
                            step,
                            symptom: Symptom::between_targets([first, other]),
                            differs_in_stderr: false,
                        });
                    }
                }
            }
        }
        suspects
    }

    /// `None` unless the case ran to its end there.
    fn run_on(&self, target: usize) -> Option<&'r Observation> {
        let name = &self.targets[target].target.name;
        self.case.outcomes.get(name)?.finished()
    }

    fn finished_targets(&self) -> impl Iterator<Item = &'r String> {
        let outcomes = self.case.outcomes.iter();
        outcomes
            .filter(|(_, outcome)| outcome.finished().is_some())
            .map(|(name, _)| name)
    }

    /// The first of `names` that runs natively, or else the first that is ready.
    fn cheapest<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> Option<usize> {
        let index_of = |name: &String| {
            let mut targets = self.targets.iter();
            targets.position(|ready| ready.target.name == *name)
        };
        let targets = names.into_iter().filter_map(index_of);
        targets.min_by_key(|target| self.is_emulated(*target))
    }

    fn is_emulated(&self, target: usize) -> bool {
        self.targets[target].target.qemu.is_some()
    }
}

/// The first step of `left` that prints, ends or writes something else in `right`.
fn first_differing_step<'r>(
    left: &'r Observation,
    right: &Observation,
    symptom: Symptom,
) -> Option<Suspect<'r>> {
    // A file that a step was seen to write is that step's, whichever others name it.
    let is_a_steps = |name: &String, contents: &Digest| {
        let activities = left.steps.iter().filter_map(|step| step.activity.as_ref());
        let mut written = activities.flat_map(|activity| &activity.written);
        written.any(|file| file.name == *name || file.contents == *contents)
    };
    let differing_files: Vec<&str> = left
        .files
        .iter()
        .filter(|(name, digest)| right.files.get(*name) != Some(digest))
        .filter(|(name, digest)| !is_a_steps(name, digest))
        .filter_map(|(name, _)| Path::new(name).file_name()?.to_str())
        .collect();
    let is_differing_file = |arg: &String| differing_files.iter().any(|file| arg.ends_with(file));
    for (step, other) in left.steps.iter().zip(&right.steps) {
        let differs_in_written = match (step.hash_of_written(), other.hash_of_written()) {
            (Some(own), Some(other)) => own != other,
            _ => step.args.iter().any(is_differing_file),
        };
        let differs_in_output =
            step.stdout != other.stdout || differs_in_written || step.exit != other.exit;
        // The script may have sent it to the file that differs.
        let differs_in_stderr =
            !differs_in_output && step.stderr != other.stderr && !differing_files.is_empty();
        if differs_in_output || differs_in_stderr {
            return Some(Suspect {
                step,
                symptom,
                differs_in_stderr,
            });
        }
    }
    if differing_files.is_empty() {
        return None;
    }
    // A file differs that no step names. Only a step that was not observed can have written it, and
    // the replay shows whether it did.
    Some(Suspect {
        step: left.steps.iter().rfind(|step| step.activity.is_none())?,
        symptom,
        differs_in_stderr: false,
    })
}
