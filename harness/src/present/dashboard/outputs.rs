//! Picks from a stored test case the pairs of outputs that the dashboard draws as diffs for one
//! finding: of two groups of targets that disagree, of two runs on one target, or of a golden (the
//! expected output) and a target.

use anyhow::Result;

use super::site::Site;
use crate::analysis::judge::divergence::{How, with_stderr};
use crate::analysis::judge::stability::{differing_runs, example};
use crate::base::digest::Digest;
use crate::base::text::{is_binary, list};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Observation, transcript};
use crate::present::wording::finding::FindingText;
use crate::store::history::entry::Entry;

/// One side of a diff.
pub struct Output<'s> {
    /// The heading of this side: the targets that gave the output, or an expected output's path.
    pub label: String,
    pub bytes: Vec<u8>,
    pub whole: Whole<'s>,
}

impl PartialEq for Output<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label && self.bytes == other.bytes
    }
}

pub type Pair<'s> = [Output<'s>; 2];

/// An output as a file of the site.
#[derive(Clone, Copy)]
pub enum Whole<'s> {
    Text(Digest),
    Binary(Digest),
    /// All that is compared of a case on one target, as one text. It is not stored as such.
    Transcript {
        run: &'s Entry,
        case: usize,
        column: usize,
    },
}

impl<'s> Whole<'s> {
    pub fn named(site: &'s Site, name: &str) -> Option<Self> {
        if let Some(rest) = name.strip_prefix("output-") {
            return match rest.split_once('.')? {
                (hash, "txt") => Digest::from_hex(hash).map(Self::Text),
                (hash, "bin") => Digest::from_hex(hash).map(Self::Binary),
                _ => None,
            };
        }
        let parts = pattern!(r"^transcript-(.+)-(\w+)-(\d+)\.txt$").captures(name)?;
        Some(Self::Transcript {
            run: site.timeline.get(&parts[1])?,
            case: site.case_keys.iter().position(|key| *key == parts[2])?,
            column: parts[3].parse().ok()?,
        })
    }

    pub fn name(self, site: &Site) -> String {
        match self {
            Self::Text(hash) => format!("output-{hash}.txt"),
            Self::Binary(hash) => format!("output-{hash}.bin"),
            Self::Transcript { run, case, column } => {
                format!(
                    "transcript-{}-{}-{column}.txt",
                    run.head.id, site.case_keys[case]
                )
            }
        }
    }

    /// `None` if the history does not have it.
    pub fn read(self, site: &Site) -> Result<Option<Vec<u8>>> {
        let store = &site.history.store;
        match self {
            Self::Text(hash) | Self::Binary(hash) if store.has(hash) => store.get(hash).map(Some),
            Self::Text(_) | Self::Binary(_) => Ok(None),
            Self::Transcript { run, case, column } => {
                let stored = site.findings_of(run)?;
                let record = stored
                    .cases
                    .iter()
                    .find(|record| record.id == site.case_id(case));
                let outcome =
                    record.and_then(|record| record.outcomes.get(run.head.targets.get(column)?));
                let finished =
                    outcome.and_then(|outcome| Some((outcome.result, outcome.finished()?)));
                finished
                    .map(|(result, observed)| transcript(result, observed, store))
                    .transpose()
            }
        }
    }
}

pub struct Picker<'a, 's> {
    pub site: &'a Site,
    pub run: &'s Entry,
    pub case: usize,
    pub record: &'a CaseRecord,
    /// The finding, with its words.
    pub text: &'a FindingText<'a>,
}

impl<'s> Picker<'_, 's> {
    /// Empty for a finding that is no difference between outputs, such as a crash.
    pub fn pairs(&self) -> Result<Vec<Pair<'s>>> {
        let finding = self.text.finding;
        // Each group is compared with the first, which has the run's first target.
        if let Some((reference, others)) = finding.groups().split_first() {
            let mut pairs = Vec::new();
            for group in others {
                pairs.extend(self.between_groups(reference, group)?);
            }
            return Ok(pairs);
        }
        let pair = match (finding.kind(), finding.targets.first()) {
            (Kind::Unstable, _) => self.between_runs()?,
            (Kind::Golden, Some(target)) => self.against_golden(target)?,
            _ => None,
        };
        Ok(Vec::from_iter(pair))
    }

    /// The targets of a group agree, so its first stands for it.
    fn between_groups(&self, left: &[String], right: &[String]) -> Result<Option<Pair<'s>>> {
        let observed = |group: &[String]| self.record.outcomes.get(group.first()?)?.finished();
        let (Some(on_left), Some(on_right)) = (observed(left), observed(right)) else {
            return Ok(None);
        };
        self.differing_outputs([list(left), list(right)], on_left, on_right)
    }

    /// The two runs that the finding's message describes, under the names that its excerpt gives them.
    fn between_runs(&self) -> Result<Option<Pair<'s>>> {
        let pairs = differing_runs(self.record);
        let Some(pair) = example(&pairs) else {
            return Ok(None);
        };
        let (Some(before), Some(after)) = (pair.before.finished(), pair.after.finished()) else {
            return Ok(None);
        };
        let labels = match self.text.excerpts.first() {
            Some(excerpt) => [excerpt.left.clone(), excerpt.right.clone()],
            None => [pair.target.to_owned(), "another run".to_owned()],
        };
        self.differing_outputs(labels, before, after)
    }

    /// A golden is a saved transcript.
    fn against_golden(&self, target: &String) -> Result<Option<Pair<'s>>> {
        let column = self.run.head.targets.iter().position(|own| own == target);
        let (Some(golden), Some(column)) = (self.record.golden_for(target), column) else {
            return Ok(None);
        };
        let (run, case) = (self.run, self.case);
        let whole = Whole::Transcript { run, case, column };
        let Some(bytes) = whole.read(self.site)? else {
            return Ok(None);
        };
        let label = target.clone();
        Ok(Some([
            self.read(golden.path.clone(), golden.sha256)?,
            Output {
                label,
                bytes,
                whole,
            },
        ]))
    }

    /// The two outputs of the step or file that the finding names, or else the first two that
    /// differ.
    fn differing_outputs(
        &self,
        [left_label, right_label]: [String; 2],
        left: &Observation,
        right: &Observation,
    ) -> Result<Option<Pair<'s>>> {
        let mut divergences = with_stderr(left, right);
        // Standard error may only vary, so it is drawn only for a finding that is about it.
        divergences.retain(|divergence| {
            !divergence.channel.is_stderr() || Some(divergence.place()) == self.text.finding.place
        });
        // `false` sorts first, so the finding's own place comes before the others.
        divergences.sort_by_key(|divergence| Some(divergence.place()) != self.text.finding.place);
        for divergence in divergences {
            if let How::Contents(left, right) = divergence.how {
                let pair = [self.read(left_label, left)?, self.read(right_label, right)?];
                return Ok(Some(pair));
            }
        }
        Ok(None)
    }

    fn read(&self, label: String, digest: Digest) -> Result<Output<'s>> {
        let bytes = self.site.history.store.get(digest)?;
        let whole = if is_binary(&bytes) {
            Whole::Binary(digest)
        } else {
            Whole::Text(digest)
        };
        Ok(Output {
            label,
            bytes,
            whole,
        })
    }
}
