//! Finds the cases that pass in two runs and yet print something else, as after an upgrade of LLVM.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::divergence::{How, divergences};
use super::judge_case;
use crate::analysis::compare::classify;
use crate::base::digest::Digest;
use crate::model::kind::Kind;
use crate::model::policy::Declared;
use crate::model::record::{Blobs, CaseRecord, Observation, Run};

pub struct ChangedOutput {
    pub case: String,
    /// Those on which it changed in these ways.
    pub targets: Vec<String>,
    pub kinds: BTreeSet<Kind>,
}

#[derive(Clone, Copy)]
pub struct RunWithOutputs<'a> {
    pub run: &'a Run,
    pub blobs: &'a dyn Blobs,
}

impl RunWithOutputs<'_> {
    /// An output that varies by itself has not changed.
    fn passes_steadily(self, case: &CaseRecord) -> Result<bool> {
        let judged = judge_case(self.run, case, self.blobs)?;
        let is_unstable = judged
            .findings
            .iter()
            .any(|finding| finding.kind() == Kind::Unstable);
        Ok(!judged.is_failing() && !is_unstable)
    }
}

/// A divergence reads its two outputs from one place.
impl Blobs for [RunWithOutputs<'_>; 2] {
    fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        self[0]
            .blobs
            .get(digest)
            .or_else(|_| self[1].blobs.get(digest))
    }
}

pub fn between(
    before: RunWithOutputs<'_>,
    after: RunWithOutputs<'_>,
) -> Result<Vec<ChangedOutput>> {
    let old_cases: HashMap<&str, &CaseRecord> = before
        .run
        .cases
        .iter()
        .map(|case| (case.id.as_str(), case))
        .collect();
    let mut changed = Vec::new();
    for case in &after.run.cases {
        let Some(old_case) = old_cases.get(case.id.as_str()) else {
            continue;
        };
        let mut classifier = Classifier {
            blobs: &[before, after],
            declared: &after.run.policy.ops,
            known: HashMap::new(),
        };
        let mut of_case: Vec<ChangedOutput> = Vec::new();
        for (target, outcome) in &case.outcomes {
            let old = old_case.outcomes.get(target).and_then(|old| old.finished());
            let (Some(old), Some(new)) = (old, outcome.finished()) else {
                continue;
            };
            let kinds = classifier.kinds_between(old, new)?;
            match of_case.iter_mut().find(|other| other.kinds == kinds) {
                Some(alike) => alike.targets.push(target.clone()),
                None if kinds.is_empty() => {}
                None => of_case.push(ChangedOutput {
                    case: case.id.clone(),
                    targets: vec![target.clone()],
                    kinds,
                }),
            }
        }
        if !of_case.is_empty()
            && before.passes_steadily(old_case)?
            && after.passes_steadily(case)?
        {
            changed.extend(of_case);
        }
    }
    Ok(changed)
}

/// Steps are paired by their commands. A step whose arguments were edited is still the same step.
fn with_arguments_of(new: &Observation, old: &Observation) -> Observation {
    let mut old = old.clone();
    let old_tools = old.steps.iter().map(|step| &step.tool);
    if old_tools.eq(new.steps.iter().map(|step| &step.tool)) {
        for (old, new) in old.steps.iter_mut().zip(&new.steps) {
            old.args.clone_from(&new.args);
        }
    }
    old
}

struct Classifier<'a> {
    blobs: &'a dyn Blobs,
    declared: &'a Declared,
    /// Targets that agree have the same pairs of outputs.
    known: HashMap<[Digest; 2], Vec<Kind>>,
}

impl Classifier<'_> {
    /// Only where a change starts, and not in what later steps make of it.
    fn kinds_between(&mut self, old: &Observation, new: &Observation) -> Result<BTreeSet<Kind>> {
        let mut kinds = BTreeSet::new();
        for divergence in divergences(&with_arguments_of(new, old), new)
            .iter()
            .filter(|found| !found.has_other_input)
        {
            let How::Contents(left, right) = divergence.how else {
                kinds.insert(Kind::Structure);
                continue;
            };
            if !self.known.contains_key(&[left, right]) {
                let [old, new] = divergence.read([left, right], self.blobs)?;
                let differences = classify(&old, &new, self.declared).into_iter();
                self.known
                    .insert([left, right], differences.map(|found| found.kind).collect());
            }
            kinds.extend(&self.known[&[left, right]]);
        }
        Ok(kinds)
    }
}
