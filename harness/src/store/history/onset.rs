//! Where a failure began: its first bad run, the last good one, and the commits between them that
//! nobody ran.

use foldhash::HashSet;

use super::bisection::Bisection;
use super::entry::Entry;
use super::lineage::Basis;
use super::novelty::Cell;
use super::timeline::Timeline;
use crate::model::kind::Kind;
use crate::model::record::CommitKey;

pub struct Onset<'t> {
    /// It has the failure, and none of its nearest deciding ancestors has.
    pub first_bad: &'t Entry,
    /// The nearest ancestor of that in which nothing was wrong. `None` if the history does not go
    /// so far back.
    pub last_good: Option<&'t Entry>,
    /// The nearest ancestors of `first_bad` that would have shown the failure, or did not have the case.
    without: Vec<&'t Entry>,
}

/// What is known of the commit that brought a failure.
pub enum Culprit<'t> {
    /// It is the commit of the first bad run, or there is no telling.
    NothingToAdd,
    Bisected(&'t Bisection),
    /// It is that of the first bad run, or one after `good` that had no deciding run.
    Among {
        /// `None` if the runs' ancestry was not recorded.
        commits_without_run: Option<usize>,
        good: Vec<&'t str>,
        bad: &'t str,
    },
}

impl PartialEq for Onset<'_> {
    fn eq(&self, other: &Self) -> bool {
        let runs = |onset: &Self| (onset.first_bad.number(), onset.last_good.map(Entry::number));
        runs(self) == runs(other)
    }
}

impl<'t> Onset<'t> {
    /// Walks back from `failing` through the runs that have the failure, into a merged branch too.
    pub fn find(
        timeline: &'t Timeline,
        cell: Cell<'t>,
        failing: &'t Entry,
        has_failure: impl Fn(&Entry) -> bool,
    ) -> Self {
        let state = |run: &Entry| run.state(cell.case, cell.target);
        let mut first_bad = failing;
        while let Some(earlier) = timeline
            .nearest(first_bad, |run| state(run).is_decided())
            .into_iter()
            .find(|run| has_failure(run))
        {
            first_bad = earlier;
        }
        let could_show = |run: &Entry| state(run).is_decided() && cell.could_show(run, first_bad);
        let good = timeline.nearest(first_bad, |run| could_show(run) && state(run).is_sound());
        Self {
            first_bad,
            last_good: good.first().copied(),
            without: timeline.nearest(first_bad, |run| {
                could_show(run) || run.leaves_out(cell.case, cell.target)
            }),
        }
    }

    /// Whether the history has no earlier run that would have shown the failure.
    pub fn may_be_older(&self) -> bool {
        self.without.is_empty()
    }

    /// Whether the case had some finding already, before this one came.
    pub fn had_other_finding(&self, case: usize) -> bool {
        self.without.iter().any(|run| run.has_findings(case))
    }

    pub fn culprit(
        &self,
        timeline: &'t Timeline,
        case: usize,
        kind: Kind,
        targets: &[&str],
    ) -> Culprit<'t> {
        let Some(bad) = hash_of(self.first_bad) else {
            return Culprit::NothingToAdd;
        };
        // Uncommitted changes, or other versions of the tools, are in no commit.
        let is_in_no_commit = self.first_bad.head.is_dirty
            || self
                .without
                .iter()
                .any(|run| run.has_commit_of(self.first_bad));
        if is_in_no_commit {
            return Culprit::NothingToAdd;
        }
        let good = self.without.iter().filter_map(|run| run.commit_key());
        let cleared = timeline.commits.reachable(good, &HashSet::default());
        let suspects = timeline
            .commits
            .reachable(self.first_bad.commit_key(), &cleared);
        let bisection = timeline.bisections.iter().rfind(|bisection| {
            let is_suspect =
                CommitKey::of(&bisection.first_bad).is_some_and(|key| suspects.contains(&key));
            bisection.case == timeline.cases[case]
                && bisection.kind == kind
                && bisection
                    .targets
                    .iter()
                    .any(|target| targets.contains(&target.as_str()))
                && (is_suspect
                    || (timeline.basis(self.first_bad) == Basis::Time && bisection.bad == bad))
        });
        if let Some(bisection) = bisection {
            return Culprit::Bisected(bisection);
        }
        let good = Vec::from_iter(self.without.iter().filter_map(|run| hash_of(run)));
        let commits_without_run = match timeline.basis(self.first_bad) {
            Basis::Ancestry => Some(suspects.len().saturating_sub(1)),
            Basis::Time => None,
        };
        if good.is_empty() || commits_without_run == Some(0) {
            return Culprit::NothingToAdd;
        }
        Culprit::Among {
            commits_without_run,
            good,
            bad,
        }
    }
}

/// People paste it into a shell, and an imported run can name anything as its commit.
fn hash_of(run: &Entry) -> Option<&str> {
    let commit = run.head.commit.as_deref();
    commit.filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
