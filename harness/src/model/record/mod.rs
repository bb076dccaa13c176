//! A run as it is stored: an immutable folder from which every report is rendered.

mod blobs;
mod dependency;
mod explanation;
mod origin;
mod outcome;
mod rerun;
pub mod transcript;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::base::digest::Digest;
use crate::base::text::saved::Form;
use crate::model::policy::Policy;
use crate::model::problem::Problem;
use crate::model::shard::Shard;
pub use blobs::Blobs;
pub use dependency::Dependency;
pub use explanation::{Explanation, Mistake, Reduction, Sign, SourceLine};
pub use origin::Origin;
pub use outcome::*;
pub use rerun::{Rerun, Variation};
pub use transcript::transcript;

/// The version of `run.json`. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

pub struct Run {
    pub format: u32,
    pub samebits: String,
    pub started: String,
    pub milliseconds: u64,
    /// The configuration's path as the user gave it.
    pub config: String,
    pub config_in_repository: Option<String>,
    pub config_sha256: Digest,
    pub commit: Option<String>,
    pub origin: Option<Origin>,
    /// Where its logs were written, as its findings name them.
    pub logs: Option<String>,
    /// Whether a filter, `--target` or `--shard` left something out.
    pub partial: bool,
    pub selection: Option<Selection>,
    pub policy: Policy,
    /// The reference comes first.
    pub targets: Vec<TargetRecord>,
    pub findings: Vec<Problem>,
    pub cases: Vec<CaseRecord>,
}

/// What a run's cases and targets were chosen from, so that `merge` knows what is missing.
#[derive(Clone, Default)]
pub struct Selection {
    /// Every case's id; empty if the run has them all.
    pub cases: Vec<String>,
    pub targets: Vec<String>,
    pub shard: Option<Shard>,
    /// A hash of the files that it read.
    pub sources: Option<Digest>,
    /// The pipelines and suites whose cases the built tools told of. Each target may have others.
    pub discovered: Vec<String>,
}

impl Run {
    pub fn has_every_case(&self) -> bool {
        self.selection
            .as_ref()
            .map_or(!self.partial, |selection| selection.cases.is_empty())
    }

    pub fn is_a_shard(&self) -> bool {
        self.partial
            && self
                .selection
                .as_ref()
                .is_some_and(|selection| selection.shard.is_some())
    }

    pub fn all_cases(&self) -> Vec<&str> {
        match self
            .selection
            .as_ref()
            .filter(|selection| !selection.cases.is_empty())
        {
            Some(selection) => selection.cases.iter().map(String::as_str).collect(),
            None => self.cases.iter().map(|case| case.id.as_str()).collect(),
        }
    }

    pub fn is_discovered(&self, id: &str) -> bool {
        self.selection
            .iter()
            .flat_map(|selection| &selection.discovered)
            .any(|group| group == group_of(id))
    }

    /// Every object that the run refers to.
    pub fn digests(&self) -> BTreeSet<Digest> {
        let mut digests = BTreeSet::new();
        for case in &self.cases {
            let again = case
                .reruns
                .values()
                .flatten()
                .filter_map(|rerun| rerun.differently.as_deref());
            for observed in case
                .outcomes
                .values()
                .chain(again)
                .filter_map(|outcome| outcome.observation.as_ref())
            {
                digests.extend(
                    [observed.stdout, observed.stderr]
                        .iter()
                        .chain(observed.files.values()),
                );
                digests.extend(
                    observed
                        .steps
                        .iter()
                        .flat_map(|step| [step.stdin, step.stdout, step.stderr]),
                );
            }
            digests.extend(case.goldens.iter().flatten().map(|golden| golden.sha256));
        }
        digests
    }
}

/// What was used for one target.
#[derive(Clone, Default)]
pub struct TargetRecord {
    pub name: String,
    pub processor: String,
    pub big_endian: bool,
    pub emulated: bool,
    pub compiler: Option<String>,
    /// The version of its LLVM, if it has a sysroot with one, or one of its own.
    pub llvm: Option<String>,
    pub qemu: Option<String>,
    pub packages: BTreeMap<String, String>,
    /// Those of `packages` that the configuration names.
    pub named_packages: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// The programs and libraries that a CMake project builds for it.
    pub products: Vec<String>,
}

impl TargetRecord {
    /// Advice about C++ would mislead its maintainers.
    pub fn is_rust(&self) -> bool {
        self.compiler
            .as_ref()
            .is_some_and(|version| version.starts_with("rustc"))
    }
}

#[derive(Default)]
pub struct CaseRecord {
    pub id: String,
    /// The corpus file or the test, relative to the configuration.
    pub file: String,
    pub is_pipeline: bool,
    /// The registered pass that it runs; empty for the same pipeline without one.
    pub pass: Option<String>,
    pub timeout_seconds: f64,
    pub outcomes: IndexMap<String, Outcome>,
    /// Each target's further runs.
    pub reruns: BTreeMap<String, Vec<Rerun>>,
    /// The goldens as they were during the run; `None` where none apply.
    pub goldens: Option<Vec<Golden>>,
    /// No one run saw its targets disagree, so none ran it again to make sure.
    pub differs_only_when_merged: bool,
    pub explanations: Vec<Explanation>,
    /// What is unusual about its file, if it failed or strayed from its golden.
    pub saved_as: Option<Form>,
}

pub struct Golden {
    /// Relative to the configuration.
    pub path: String,
    /// The group that it is for; empty if it is for every target.
    pub targets: Vec<String>,
    pub sha256: Digest,
}

impl CaseRecord {
    /// Whether every target that has its pass rejects its input with one diagnostic, every time.
    pub fn is_not_applicable(&self) -> bool {
        let ran = self
            .outcomes
            .values()
            .filter(|outcome| outcome.result != TestResult::Unsupported);
        let is_stable = self
            .reruns
            .values()
            .flatten()
            .all(|rerun| rerun.differently.is_none());
        is_stable
            && is_one_rejection(ran.map(|outcome| (outcome.rejection.as_deref(), outcome.sha256)))
    }

    /// Its pipeline, its pipeline and pass, or its suite.
    pub fn id_before_file(&self) -> &str {
        self.id
            .split_once("::")
            .map_or(&self.id, |(before, _)| before)
    }

    /// The golden of `target`'s own group, or else the one for every target.
    pub fn golden_for(&self, target: &String) -> Option<&Golden> {
        let goldens = self.goldens.as_ref()?;
        let own = goldens
            .iter()
            .find(|golden| golden.targets.contains(target));
        own.or_else(|| goldens.iter().find(|golden| golden.targets.is_empty()))
    }

    /// The targets that have something to compare, grouped by agreement, in the run's order.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: IndexMap<Option<Digest>, Group<'_>> = IndexMap::new();
        for (target, outcome) in &self.outcomes {
            if let Some(observed) = outcome.finished() {
                let new = || Group {
                    targets: Vec::new(),
                    outcome,
                    observed,
                };
                groups
                    .entry(outcome.sha256)
                    .or_insert_with(new)
                    .targets
                    .push(target.clone());
            }
        }
        groups.into_values().collect()
    }
}

/// The rule for `not-applicable`: there are runs, and all turned the input down alike.
///
/// Each item is one target's rejection and the hash of its outputs.
pub fn is_one_rejection<'a>(
    runs: impl IntoIterator<Item = (Option<&'a str>, Option<Digest>)>,
) -> bool {
    let mut runs = runs.into_iter();
    match runs.next() {
        Some(first @ (Some(_), _)) => runs.all(|other| other == first),
        _ => false,
    }
}

/// Targets on which a case did exactly the same.
pub struct Group<'a> {
    pub targets: Vec<String>,
    pub outcome: &'a Outcome,
    pub observed: &'a Observation,
}

/// The pipeline or suite that a case is of.
pub fn group_of(id: &str) -> &str {
    id.split([':', '=']).next().unwrap_or(id)
}

/// The names under which a configuration is found without `-c`.
pub const DEFAULT_NAMES: [&str; 2] = ["samebits.yaml", "samebits.yml"];
