//! A whole run, as it is recorded. Every report is made from this and from the outputs that it
//! refers to.

use std::collections::BTreeSet;

use super::{CaseRecord, Origin, TargetRecord, group_of};
use crate::base::digest::Digest;
use crate::model::policy::Policy;
use crate::model::problem::Problem;
use crate::model::shard::Shard;

/// The version of `run.json`. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

/// The names under which a configuration is found without `-c`.
pub const DEFAULT_NAMES: [&str; 2] = ["samebits.yaml", "samebits.yml"];

pub struct Run {
    pub format: u32,
    /// The version of samebits that recorded it.
    pub samebits: String,
    /// In RFC 3339 form.
    pub started: String,
    pub milliseconds: u64,
    /// The configuration's path as the user gave it.
    pub config: String,
    /// The same from the repository's root.
    pub config_in_repository: Option<String>,
    pub config_sha256: Digest,
    pub commit: Option<String>,
    pub origin: Option<Origin>,
    /// The folder of its logs, spelled as in the paths that `findings` hold.
    pub logs: Option<String>,
    /// A filter, `--target` or `--shard` left something out.
    pub partial: bool,
    /// `None` in a run from before this was recorded.
    pub selection: Option<Selection>,
    /// Which findings the configuration accepted.
    pub policy: Policy,
    /// The first is the reference, with which the others are compared.
    pub targets: Vec<TargetRecord>,
    /// Problems outside any one case.
    pub findings: Vec<Problem>,
    pub cases: Vec<CaseRecord>,
}

/// What a run's cases and targets were chosen from, so that `merge`, which joins partial runs,
/// knows what is missing.
#[derive(Clone, Default)]
pub struct Selection {
    /// Every case's id; empty if the run has them all.
    pub cases: Vec<String>,
    /// Every target of the configuration.
    pub targets: Vec<String>,
    pub shard: Option<Shard>,
    /// A hash of the tests, the corpus, the goldens and any uncommitted changes.
    pub sources: Option<Digest>,
    /// The pipelines and suites whose cases come from the built tools, and so may differ between
    /// targets.
    pub discovered: Vec<String>,
}

impl Run {
    pub fn has_every_case(&self) -> bool {
        match &self.selection {
            Some(selection) => selection.cases.is_empty(),
            None => !self.partial,
        }
    }

    /// The configuration's path, unless it is found without `-c`.
    pub fn config_to_name(&self) -> Option<&str> {
        let name = self.config.trim_start_matches("../");
        (!DEFAULT_NAMES.contains(&name)).then_some(&self.config)
    }

    pub fn is_a_shard(&self) -> bool {
        let shard = self
            .selection
            .as_ref()
            .and_then(|selection| selection.shard);
        self.partial && shard.is_some()
    }

    /// The ids of the cases that it was chosen from, whether or not it has them.
    pub fn all_cases(&self) -> Vec<&str> {
        match &self.selection {
            Some(selection) if !selection.cases.is_empty() => {
                selection.cases.iter().map(String::as_str).collect()
            }
            _ => self.cases.iter().map(|case| case.id.as_str()).collect(),
        }
    }

    /// Whether the case `id` comes from the built tools.
    pub fn is_discovered(&self, id: &str) -> bool {
        let Some(selection) = &self.selection else {
            return false;
        };
        selection
            .discovered
            .iter()
            .any(|group| group == group_of(id))
    }

    /// Every output and golden that the run refers to.
    pub fn digests(&self) -> BTreeSet<Digest> {
        let mut digests = BTreeSet::new();
        for case in &self.cases {
            for outcome in case.outcomes.values().chain(case.differing_reruns()) {
                digests.extend(outcome.digests());
            }
            digests.extend(case.goldens.iter().flatten().map(|golden| golden.sha256));
        }
        digests
    }
}
