//! The branches of a history: which is the default, and which run stands for each.

use indexmap::IndexSet;

use super::entry::Entry;
use super::timeline::Timeline;
use crate::project::repository::USUAL_DEFAULT_BRANCHES;

/// Ends the name under which a branch's local runs are shown, if it has runs from CI too.
pub const LOCAL_SUFFIX: &str = " (local)";

/// The run's branch as git calls it.
pub fn in_git(run: &Entry) -> &str {
    let shown = &run.head.branch;
    shown.strip_suffix(LOCAL_SUFFIX).unwrap_or(shown)
}

/// What the newest run recorded, with CI's word before a developer's. Failing that it is a usual
/// name, or the branch that ran first. `runs` has the oldest first.
pub fn default_of(runs: &[Entry]) -> Option<String> {
    let telling = runs.iter().filter(|run| run.head.default_branch.is_some());
    if let Some(run) = telling.max_by_key(|run| run.head.is_from_ci) {
        return run.head.default_branch.clone();
    }
    let usual = runs
        .iter()
        .rfind(|run| USUAL_DEFAULT_BRANCHES.contains(&in_git(run)));
    usual.or(runs.first()).map(|run| in_git(run).to_owned())
}

impl Timeline {
    /// The default branch, then the others from the most recently run.
    pub fn branches(&self) -> Vec<&str> {
        let newest_first = self
            .entries
            .iter()
            .rev()
            .map(|run| run.head.branch.as_str());
        let default = self.default_branch.as_deref().into_iter();
        Vec::from_iter(default.chain(newest_first).collect::<IndexSet<_>>())
    }

    /// A branch's runs, the oldest first.
    pub fn runs_on(&self, branch: &str) -> Vec<&Entry> {
        let runs = self.entries.iter();
        runs.filter(|run| run.head.branch == branch).collect()
    }

    /// The run that gives the branch its verdict. Only if no run speaks for a commit is it one with
    /// uncommitted changes, or at last a partial one.
    pub fn tip(&self, branch: &str) -> Option<&Entry> {
        let mut runs = self.runs_on(branch);
        let rank = |run: &Entry| (run.speaks_for_commit(), !run.head.partial);
        let best = runs.iter().map(|run| rank(run)).max()?;
        runs.retain(|run| rank(run) == best);
        let newest = *runs.last()?;
        if !newest.head.is_from_ci {
            // The branch was at that commit then, even if it had been moved back.
            return Some(newest);
        }
        // A job may be late, or be run again, so the time at which it started says nothing.
        let last_push = runs.iter().map(|run| run.head.workflow_run).max()?;
        runs.retain(|run| run.head.workflow_run == last_push);
        let is_last = |run: &&Entry| !runs.iter().any(|other| self.is_ancestor(run, other));
        runs.iter().copied().rfind(is_last)
    }

    /// The partial runs and those with uncommitted changes that came after `tip`, or are of its
    /// commit. The newest is first.
    pub fn beside(&self, tip: &Entry) -> Vec<&Entry> {
        let mut runs = self.runs_on(&tip.head.branch);
        runs.retain(|run| {
            !run.speaks_for_commit()
                && (tip.started_before(run)
                    || (tip.speaks_for_commit()
                        && run.head.partial
                        && !run.head.is_dirty
                        && run.has_commit_of(tip)))
        });
        runs.reverse();
        runs
    }
}
