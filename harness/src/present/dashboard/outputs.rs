//! Picks from a stored test case the pairs of outputs that the dashboard draws as diffs for one
//! finding: of two groups of targets that disagree, of two runs on one target, or of a golden (the
//! expected output) and a target.

use anyhow::Result;

use super::diff::Output;
use crate::analysis::judge::divergence::{How, with_stderr};
use crate::base::digest::Digest;
use crate::base::text::list;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Observation, Outcome, transcript};

pub type Pair = [Output; 2];

/// Empty for a finding that is no difference between outputs, such as a crash.
pub fn pairs_for(case: &CaseRecord, finding: &Finding, blobs: &dyn Blobs) -> Result<Vec<Pair>> {
    let picker = Picker {
        case,
        finding,
        blobs,
    };
    // Each group is compared with the first, which has the run's first target.
    if let Some((reference, others)) = finding.groups().split_first() {
        let mut pairs = Vec::new();
        for group in others {
            if let Some(pair) = picker.between_groups(reference, group)? {
                pairs.push(pair);
            }
        }
        return Ok(pairs);
    }
    let pair = match (finding.kind(), finding.targets.first()) {
        (Kind::Unstable, Some(target)) => picker.between_runs(target)?,
        (Kind::Golden, Some(target)) => picker.against_golden(target)?,
        _ => None,
    };
    Ok(Vec::from_iter(pair))
}

struct Picker<'a> {
    case: &'a CaseRecord,
    finding: &'a Finding,
    /// Gives an output's bytes by the hash that the case holds.
    blobs: &'a dyn Blobs,
}

impl Picker<'_> {
    fn observed_on(&self, target: &str) -> Option<&Observation> {
        self.case.outcomes.get(target)?.finished()
    }

    /// The targets of a group agree, so its first stands for it.
    fn between_groups(&self, left: &[String], right: &[String]) -> Result<Option<Pair>> {
        let observed = |group: &[String]| self.observed_on(group.first()?);
        let (Some(on_left), Some(on_right)) = (observed(left), observed(right)) else {
            return Ok(None);
        };
        self.differing_outputs([list(left), list(right)], on_left, on_right)
    }

    /// The target's first run, and the first of its reruns that gave another output.
    fn between_runs(&self, target: &str) -> Result<Option<Pair>> {
        let (Some(first), Some(reruns)) = (self.observed_on(target), self.case.reruns.get(target))
        else {
            return Ok(None);
        };
        for rerun in reruns {
            let labels = [target.to_owned(), "another run".to_owned()];
            if let Some(other) = rerun.differently.as_deref().and_then(Outcome::finished)
                && let Some(pair) = self.differing_outputs(labels, first, other)?
            {
                return Ok(Some(pair));
            }
        }
        Ok(None)
    }

    /// A golden is a saved transcript: all that is compared of a case, as one text.
    fn against_golden(&self, target: &String) -> Result<Option<Pair>> {
        let (Some(golden), Some(observed)) =
            (self.case.golden_for(target), self.observed_on(target))
        else {
            return Ok(None);
        };
        let expected = self.read(golden.path.clone(), golden.sha256)?;
        let actual = Output {
            label: target.to_owned(),
            bytes: transcript(self.case.outcomes[target].result, observed, self.blobs)?,
        };
        Ok(Some([expected, actual]))
    }

    /// The two outputs of the step or file that the finding names, or else the first two that
    /// differ.
    fn differing_outputs(
        &self,
        [left_label, right_label]: [String; 2],
        left: &Observation,
        right: &Observation,
    ) -> Result<Option<Pair>> {
        let mut divergences = with_stderr(left, right);
        // Standard error may only vary, so it is drawn only for a finding that is about it.
        divergences.retain(|divergence| {
            !divergence.channel.is_stderr() || Some(divergence.place()) == self.finding.place
        });
        // `false` sorts first, so the finding's own place comes before the others.
        divergences.sort_by_key(|divergence| Some(divergence.place()) != self.finding.place);
        for divergence in divergences {
            if let How::Contents(left, right) = divergence.how {
                let pair = [self.read(left_label, left)?, self.read(right_label, right)?];
                return Ok(Some(pair));
            }
        }
        Ok(None)
    }

    fn read(&self, label: String, digest: Digest) -> Result<Output> {
        let bytes = self.blobs.get(digest)?;
        Ok(Output { label, bytes })
    }
}
