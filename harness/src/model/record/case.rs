//! What a run recorded of one case, on all its targets.
//!
//! A case is one test of a suite, or one input of a pipeline, which is a shell command that runs on
//! each file of a corpus. A target is one build of the compiler.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Explanation, Observation, Outcome, Rerun, TestResult};
use crate::base::digest::Digest;
use crate::base::text::saved::Form;

#[derive(Default)]
pub struct CaseRecord {
    /// `PIPELINE::FILE`, `PIPELINE=PASS::FILE` or `SUITE::FILE`.
    pub id: String,
    /// The corpus file or the test, relative to the configuration.
    pub file: String,
    /// The case is an input of a pipeline, and not a suite's test.
    pub is_pipeline: bool,
    /// For a pipeline that tries each pass which the tool registers: this case's pass. It is the
    /// empty string for the case that runs the pipeline without one.
    pub pass: Option<String>,
    pub timeout_seconds: f64,
    /// By target. A target that could not be prepared has no entry.
    pub outcomes: IndexMap<String, Outcome>,
    /// Each target's further runs.
    pub reruns: BTreeMap<String, Vec<Rerun>>,
    /// The expected outputs as they were during the run; `None` for a case that takes none.
    pub goldens: Option<Vec<Golden>>,
    /// Its targets ran in separate runs, and were first seen to disagree in `merge`. So it was not
    /// run again to rule out flakiness.
    pub differs_only_when_merged: bool,
    /// What `why` found.
    pub explanations: Vec<Explanation>,
    /// What is unusual about how its file was saved, such as CRLF line endings, if it failed or did
    /// not match its golden.
    pub saved_as: Option<Form>,
}

/// An expected output, as `bless` saved it.
pub struct Golden {
    /// Relative to the configuration.
    pub path: String,
    /// The targets that it is for; empty if it is for every target.
    pub targets: Vec<String>,
    pub sha256: Digest,
}

/// Targets on which a case has the same transcript.
pub struct Group<'a> {
    pub targets: Vec<String>,
    pub outcome: &'a Outcome,
    pub observed: &'a Observation,
}

impl CaseRecord {
    /// Whether every target that has its pass rejects its input with one diagnostic, every time.
    pub fn is_not_applicable(&self) -> bool {
        let ran = self
            .outcomes
            .values()
            .filter(|outcome| outcome.result != TestResult::Unsupported);
        let rejections = ran.map(|outcome| (outcome.rejection.as_deref(), outcome.sha256));
        is_one_rejection(rejections)
            && self
                .outcomes
                .keys()
                .all(|target| self.is_repeatable_on(target))
    }

    /// Whether every rerun on `target` agrees with the first run, apart from standard error.
    fn is_repeatable_on(&self, target: &String) -> bool {
        let reruns = self.reruns.get(target).into_iter().flatten();
        let mut outcomes = reruns.filter_map(|rerun| rerun.differently.as_deref());
        outcomes.all(|rerun| rerun.agrees_with(&self.outcomes[target]))
    }

    /// The outcomes of those reruns, on any target, that did not repeat the first.
    pub fn differing_reruns(&self) -> impl Iterator<Item = &Outcome> {
        let reruns = self.reruns.values().flatten();
        reruns.filter_map(|rerun| rerun.differently.as_deref())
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

    /// The targets that have something to compare, grouped by transcript, in the run's order.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: IndexMap<Option<Digest>, Group<'_>> = IndexMap::new();
        for (target, outcome) in &self.outcomes {
            let Some(observed) = outcome.finished() else {
                continue;
            };
            let group = groups.entry(outcome.sha256).or_insert_with(|| Group {
                targets: Vec::new(),
                outcome,
                observed,
            });
            group.targets.push(target.clone());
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

/// The pipeline or suite of the case `id`.
pub fn group_of(id: &str) -> &str {
    id.split([':', '=']).next().unwrap_or(id)
}
