//! A run as it is stored: an immutable folder from which every report is rendered.

mod dependency;
pub mod folder;
mod outcome;
mod rerun;
mod store;
mod transcript;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::config::{Policy, Target};
use crate::finding::RunFinding;
pub use dependency::Dependency;
pub use outcome::*;
pub use rerun::{Rerun, Variation};
pub use store::{Blobs, Digest, Store};
pub use transcript::transcript;

/// The version of `run.json`. Fields may be added without raising it.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    pub samebits: String,
    pub started: String,
    pub milliseconds: u64,
    /// The configuration's path as the user gave it.
    pub config: String,
    pub config_sha256: Digest,
    pub commit: Option<String>,
    /// Whether a filter or `--target` left something out.
    pub partial: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    pub policy: Policy,
    /// The reference comes first.
    pub targets: Vec<TargetRecord>,
    pub findings: Vec<RunFinding>,
    pub cases: Vec<CaseRecord>,
}

/// What the run's cases and targets were chosen from.
#[derive(Clone, Serialize, Deserialize)]
pub struct Selection {
    pub all_cases: usize,
    pub all_targets: Vec<String>,
}

impl Run {
    pub fn has_every_case(&self) -> bool {
        self.selection.as_ref().map_or(!self.partial, |selection| selection.all_cases == self.cases.len())
    }
}

/// What was used for one target.
#[derive(Clone, Serialize, Deserialize)]
pub struct TargetRecord {
    pub name: String,
    pub processor: String,
    pub big_endian: bool,
    pub emulated: bool,
    pub compiler: Option<String>,
    pub qemu: Option<String>,
    pub packages: BTreeMap<String, String>,
    /// Those of `packages` that the configuration names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub named_packages: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<Dependency>,
    /// The programs and libraries that a CMake project builds for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub products: Vec<String>,
}

impl TargetRecord {
    pub fn of(target: &Target) -> Self {
        Self {
            name: target.name.clone(),
            processor: target.processor.clone(),
            big_endian: target.elf.endian == crate::config::target::Endian::Big,
            emulated: target.qemu.is_some(),
            compiler: None,
            qemu: None,
            packages: BTreeMap::new(),
            named_packages: target
                .packages
                .iter()
                .filter_map(|package| package.split('=').next())
                .map(str::to_owned)
                .collect(),
            dependencies: Vec::new(),
            products: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct CaseRecord {
    pub id: String,
    /// The corpus file or the test, relative to the configuration.
    pub file: String,
    pub is_pipeline: bool,
    pub timeout_seconds: f64,
    pub outcomes: IndexMap<String, Outcome>,
    /// Each target's further runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reruns: BTreeMap<String, Vec<Rerun>>,
    /// The goldens as they were during the run; `None` where none apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goldens: Option<Vec<Golden>>,
}

#[derive(Serialize, Deserialize)]
pub struct Golden {
    /// Relative to the configuration.
    pub path: String,
    /// The group that it is for; empty if it is for every target.
    pub targets: Vec<String>,
    pub sha256: Digest,
}

impl CaseRecord {
    /// The targets that have something to compare, grouped by agreement, in the run's order.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: IndexMap<Option<Digest>, Group<'_>> = IndexMap::new();
        for (target, outcome) in &self.outcomes {
            if let Some(observed) = outcome.finished() {
                let new = || Group { targets: Vec::new(), outcome, observed };
                groups.entry(outcome.sha256).or_insert_with(new).targets.push(target.clone());
            }
        }
        groups.into_values().collect()
    }
}

/// Targets on which a case did exactly the same.
pub struct Group<'a> {
    pub targets: Vec<String>,
    pub outcome: &'a Outcome,
    pub observed: &'a Observation,
}
