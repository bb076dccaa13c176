//! Turns a report into the checks that GitHub should show: one for the whole run, and one for each
//! target.

use indexmap::IndexSet;
use serde_json::json;

use super::annotations::{self, Annotation};
use super::entries::{self, Entry, Tier};
use super::past::Past;
use super::summary::{ROOM_FOR_A_REMARK, Summary};
use crate::analysis::judge::baseline::Baseline;
use crate::base::digest::Digest;
use crate::base::text::is_name;
use crate::model::report::{CaseReport, Report, Verdict};

/// GitHub's limit on a check's summary, in bytes.
const LARGEST_SUMMARY: usize = 65_535;
/// How many targets get a check, and a row in a summary's table.
pub(super) const MOST_TARGETS: usize = 32;

/// One check run, as it should end up.
pub struct Check {
    pub name: String,
    pub title: String,
    pub annotations: Vec<Annotation>,
    pub(super) summary: String,
    passes: bool,
}

impl Check {
    /// "Could not test" is a failure: `neutral` and `skipped` would let a merge through.
    pub fn conclusion(&self) -> &'static str {
        if self.passes { "success" } else { "failure" }
    }

    /// Equal for checks that say the same, which is how a second publication finds the first.
    pub(super) fn fingerprint(&self) -> String {
        let content = json!([
            self.name,
            self.passes,
            self.title,
            self.summary,
            self.annotations
        ]);
        let hash = Digest::of(content.to_string().as_bytes()).to_string();
        format!("samebits-{}", &hash[..32])
    }
}

/// What is to be published, and how.
pub struct Publication<'a> {
    pub report: &'a Report,
    /// The run that tells new findings from existing ones.
    pub baseline: Option<&'a Baseline<'a>>,
    pub past: &'a Past,
    /// A failure that `baseline` has too does not turn a check red.
    pub fails_only_on_new: bool,
    /// The overall check's name.
    pub name: &'a str,
    /// The configuration's path from the repository's root.
    pub config: &'a str,
    /// The names of the configuration's targets, even those that the run lacks.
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
        let mut checks = vec![self.overall_check()];
        // A target's name becomes part of a check's, and a run from a fork can call a target
        // anything.
        let mut targets: IndexSet<&str> = self.targets.iter().copied().collect();
        targets.retain(|target| is_name(target));
        for target in targets.into_iter().take(MOST_TARGETS) {
            checks.push(self.target_check(target));
        }
        checks
    }

    /// The overall check's summary, in at most `room` bytes.
    pub fn job_summary(&self, room: usize) -> String {
        self.summary(None).render(room)
    }

    /// Whether the entry's findings are failures that turn a check red.
    pub(super) fn is_failed_by(&self, entry: &Entry<'_>) -> bool {
        match entry.tier() {
            Tier::NewFailure => true,
            Tier::ExistingFailure => !self.fails_only_on_new,
            _ => false,
        }
    }

    /// Only this check has annotations, because a pull request's diff shows those of every check.
    fn overall_check(&self) -> Check {
        let mut summary = self.summary(None);
        let selection = annotations::select(self, &summary.entries);
        summary.unannotated = selection.left_out;
        Check {
            name: self.name.to_owned(),
            title: summary.title(),
            annotations: selection.annotations,
            summary: summary.render(LARGEST_SUMMARY - ROOM_FOR_A_REMARK),
            passes: summary.verdict == Verdict::Pass,
        }
    }

    fn target_check(&self, target: &str) -> Check {
        let summary = self.summary(Some(target));
        Check {
            name: format!("{} ({target})", self.name),
            title: summary.title(),
            annotations: Vec::new(),
            summary: summary.render(LARGEST_SUMMARY),
            passes: summary.verdict == Verdict::Pass,
        }
    }

    /// The summary of one target, or for `None` of the whole run.
    fn summary<'s>(&'s self, target: Option<&'s str>) -> Summary<'s> {
        let entries = entries::collect(self.report, self.baseline, target);
        let is_incomplete = match target {
            None => self.report.verdict == Verdict::Incomplete,
            Some(target) => !self.is_fully_tested(target) || entries.iter().any(Entry::is_error),
        };
        let verdict = if is_incomplete {
            Verdict::Incomplete
        } else if entries.iter().any(|entry| self.is_failed_by(entry)) {
            Verdict::Fail
        } else {
            Verdict::Pass
        };
        Summary {
            publication: self,
            target,
            verdict,
            entries,
            unannotated: 0,
        }
    }

    /// Whether there are test cases, and each of them reached a result on `target`.
    fn is_fully_tested(&self, target: &str) -> bool {
        let is_decided = |case: &CaseReport| {
            let on_target = case.targets.get(target);
            on_target.is_some_and(|on_target| !on_target.result.is_undecided())
        };
        !self.report.cases.is_empty() && self.report.cases.iter().all(is_decided)
    }
}
