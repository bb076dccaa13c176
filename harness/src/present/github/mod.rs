//! Publishes a judged run to GitHub: check runs, annotations and the job summary.
//!
//! The run may come from a fork. Nothing in it chooses the repository, the commit or the server,
//! and all of its text goes through `markdown` or `commands`.

mod annotations;
pub mod checks;
pub mod client;
pub mod commands;
pub mod context;
mod entries;
mod markdown;
mod summary;

use std::collections::BTreeSet;

use crate::analysis::judge::baseline::{Age, Baseline};
use crate::base::digest::Digest;
use crate::model::report::{Report, Verdict};
pub use annotations::Annotation;
use entries::Entry;

/// GitHub's limit on a check's summary, in bytes.
const LARGEST_SUMMARY: usize = 65_535;
const MOST_TARGET_CHECKS: usize = 32;

/// One check run, as it should end up.
pub struct Check {
    pub name: String,
    pub passes: bool,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

impl Check {
    /// "Could not test" is a failure: `neutral` and `skipped` would let a merge through.
    pub fn conclusion(&self) -> &'static str {
        if self.passes { "success" } else { "failure" }
    }

    /// Equal for checks that say the same, which is how a second publication finds the first.
    pub fn fingerprint(&self) -> String {
        let content = serde_json::json!([
            self.name,
            self.passes,
            self.title,
            self.summary,
            self.annotations
        ]);
        format!(
            "samebits-{}",
            &Digest::of(content.to_string().as_bytes()).to_string()[..32]
        )
    }
}

/// What is to be published, and how.
pub struct Publication<'a> {
    pub report: &'a Report,
    pub baseline: Option<&'a Baseline<'a>>,
    pub fails_only_on_new: bool,
    pub name: &'a str,
    /// The configuration's path from the repository's root.
    pub config: &'a str,
    /// Targets that the configuration has, whether or not the run does.
    pub targets: Vec<&'a str>,
    pub most_annotations: usize,
    /// Plain sentences for under the verdict.
    pub remarks: Vec<String>,
    /// The workflow run's page.
    pub link: Option<String>,
}

impl Publication<'_> {
    /// The overall check, then one for each target.
    pub fn checks(&self) -> Vec<Check> {
        // Annotations go on one check only; a pull request's diff shows those of every check.
        let (annotations, left_out) = annotations::of(self, &entries::of(self, None));
        let overall = Check {
            annotations,
            ..self.check(None, LARGEST_SUMMARY - summary::ROOM_FOR_A_REMARK, left_out)
        };
        let is_a_name = |target: &&&str| crate::base::text::is_name(target);
        let mut seen = BTreeSet::new();
        let targets = self
            .targets
            .iter()
            .filter(is_a_name)
            .filter(|target| seen.insert(**target))
            .take(MOST_TARGET_CHECKS);
        [overall]
            .into_iter()
            .chain(targets.map(|target| self.check(Some(target), LARGEST_SUMMARY, 0)))
            .collect()
    }

    pub fn job_summary(&self, room: usize) -> String {
        self.check(None, room, 0).summary
    }

    fn check(&self, target: Option<&str>, room: usize, annotations_left_out: usize) -> Check {
        let entries = entries::of(self, target);
        let verdict = self.verdict(target, &entries);
        let title = summary::title(self, target, verdict, &entries);
        Check {
            name: target.map_or(self.name.to_owned(), |target| {
                format!("{} ({target})", self.name)
            }),
            passes: verdict == Verdict::Pass,
            summary: summary::render(self, target, &title, &entries, room, annotations_left_out),
            title,
            annotations: Vec::new(),
        }
    }

    fn verdict(&self, target: Option<&str>, entries: &[Entry<'_>]) -> Verdict {
        let is_undecided = match target {
            None => self.report.verdict == Verdict::Incomplete,
            Some(target) => {
                let is_decided = |case: &crate::model::report::CaseReport| {
                    case.targets
                        .get(target)
                        .is_some_and(|on| !on.result.is_undecided())
                };
                self.report.cases.is_empty()
                    || !self.report.cases.iter().all(is_decided)
                    || entries.iter().any(Entry::stopped_the_run)
            }
        };
        match () {
            () if is_undecided => Verdict::Incomplete,
            () if entries.iter().any(|entry| self.is_failed_by(entry)) => Verdict::Fail,
            () => Verdict::Pass,
        }
    }

    fn is_failed_by(&self, entry: &Entry<'_>) -> bool {
        entry.is_failing() && !(self.fails_only_on_new && entry.age == Some(Age::Existing))
    }
}
