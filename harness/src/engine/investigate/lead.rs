//! Where an investigation starts: a recorded step, and the symptom to look for in it.

use std::path::Path;

use super::lab::{Side, Symptom};
use crate::analysis::diagnose::failure::{culprit, unexpected_crash};
use crate::engine::execute::Trial;
use crate::engine::prepare::Ready;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Observation, Outcome, Step};

pub struct Lead<'r> {
    pub step: &'r Step,
    pub symptom: Symptom,
    /// What differs is its standard error, which the script sent to a file.
    pub is_in_errors: bool,
}

/// A target that runs natively is the cheaper one to ask.
fn cheapest<'n>(
    names: impl IntoIterator<Item = &'n String>,
    targets: &[Ready<'_>],
) -> Option<usize> {
    let ready = names
        .into_iter()
        .filter_map(|name| targets.iter().position(|ready| ready.target.name == *name));
    ready.min_by_key(|index| targets[*index].target.qemu.is_some())
}

fn observed<'r>(case: &'r CaseRecord, target: &Ready<'_>) -> Option<&'r Observation> {
    case.outcomes
        .get(&target.target.name)
        .and_then(Outcome::finished)
}

fn warm(target: usize) -> Side {
    Side {
        target,
        trial: Trial::First,
    }
}

pub fn of_finding<'r>(
    finding: &Finding,
    case: &'r CaseRecord,
    targets: &[Ready<'_>],
) -> Option<Lead<'r>> {
    let between = |first: usize, second: usize| {
        let mut pair = [first, second];
        pair.sort_by_key(|index| targets[*index].target.qemu.is_some());
        let (step, is_in_errors) = first_to_differ(
            observed(case, &targets[pair[0]])?,
            observed(case, &targets[pair[1]])?,
        )?;
        Some(Lead {
            step,
            is_in_errors,
            symptom: Symptom::Differs {
                sides: pair.map(warm),
                tries: 1,
            },
        })
    };
    if let [first, second, ..] = finding.groups() {
        return between(cheapest(first, targets)?, cheapest(second, targets)?);
    }
    let target = cheapest(&finding.targets, targets)?;
    let first = observed(case, &targets[target])?;
    if finding.kind() == Kind::Unstable {
        let reruns = case.reruns.get(&targets[target].target.name)?;
        let others = reruns
            .iter()
            .filter_map(|rerun| rerun.differently.as_deref()?.finished());
        let (step, is_in_errors) = others
            .filter_map(|other| first_to_differ(first, other))
            .min_by_key(|(step, _)| step.line)?;
        let sides = [Side {
            target,
            trial: Trial::Again,
        }; 2];
        return Some(Lead {
            step,
            is_in_errors,
            symptom: Symptom::Differs { sides, tries: 1 },
        });
    }
    let others = case
        .outcomes
        .iter()
        .filter(|(name, outcome)| !finding.targets.contains(name) && outcome.finished().is_some());
    let spared = cheapest(others.map(|(name, _)| name), targets);
    let signature = finding
        .failure()
        .and_then(|failure| failure.signature.clone());
    // With only a status to go by, any broken input would fail alike. The other target tells which are sound.
    if signature.is_none() && (spared.is_some() || finding.kind() == Kind::Check) {
        return between(spared?, target);
    }
    let kind = finding.kind();
    let symptom = Symptom::Fails {
        side: warm(target),
        kind,
        signature,
        is_everywhere: spared.is_none(),
    };
    Some(Lead {
        step: culprit(first).or(unexpected_crash(first))?,
        symptom,
        is_in_errors: false,
    })
}

/// For a case whose outputs agree: every step, on the cheapest target against each other.
pub fn of_agreement<'r>(case: &'r CaseRecord, targets: &[Ready<'_>]) -> Vec<Lead<'r>> {
    let ran: Vec<&String> = case
        .outcomes
        .iter()
        .filter(|(_, each)| each.finished().is_some())
        .map(|(name, _)| name)
        .collect();
    let Some(first) = cheapest(ran.iter().copied(), targets) else {
        return Vec::new();
    };
    let others = || {
        (0..targets.len())
            .filter(|other| *other != first && observed(case, &targets[*other]).is_some())
    };
    let steps = observed(case, &targets[first])
        .into_iter()
        .flat_map(|observed| &observed.steps);
    let lead = |step, other| Lead {
        step,
        is_in_errors: false,
        symptom: Symptom::Differs {
            sides: [warm(first), warm(other)],
            tries: 1,
        },
    };
    steps
        .flat_map(|step| others().map(move |other| lead(step, other)))
        .collect()
}

/// The first step of `left` that prints, ends or writes something else in `right`, and whether only its errors differ.
fn first_to_differ<'r>(left: &'r Observation, right: &Observation) -> Option<(&'r Step, bool)> {
    let differing = left
        .files
        .iter()
        .filter(|(name, digest)| right.files.get(*name) != Some(digest));
    let files: Vec<&str> = differing
        .filter_map(|(name, _)| Path::new(name).file_name()?.to_str())
        .collect();
    let names_one = |step: &Step| {
        step.args
            .iter()
            .any(|arg| files.iter().any(|file| arg.ends_with(file)))
    };
    let found = left
        .steps
        .iter()
        .zip(&right.steps)
        .find_map(|(a, b)| match () {
            () if (a.stdout, a.exit) != (b.stdout, b.exit) || names_one(a) => Some((a, false)),
            () => (a.stderr != b.stderr && !files.is_empty()).then_some((a, true)),
        });
    found.or(left
        .steps
        .last()
        .filter(|_| !files.is_empty())
        .map(|step| (step, false)))
}
