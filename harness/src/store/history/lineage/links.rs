//! Links each stored run to those that come just before it: by git's ancestry where that was
//! recorded, and otherwise by time within its branch.

use foldhash::HashMap;

use crate::model::record::CommitKey;
use crate::store::history::commits::Commits;
use crate::store::history::entry::Entry;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    #[default]
    Ancestry,
    /// No recorded ancestry leads from the run to another.
    Time,
}

/// Runs are indexes into the timeline's entries.
#[derive(Clone, Default)]
pub struct Links {
    pub basis: Basis,
    /// The nearest run on each path back.
    pub earlier: Vec<usize>,
    /// The one among them that no merge brought in.
    pub first_parent: Option<usize>,
}

impl Links {
    pub fn to_one(run: Option<usize>, basis: Basis) -> Self {
        Self {
            basis,
            earlier: Vec::from_iter(run),
            first_parent: run,
        }
    }
}

/// `entries` are in the order of time.
pub fn of_all(entries: &[Entry], commits: &Commits) -> Vec<Links> {
    let mut runs_at: HashMap<CommitKey, Vec<&Entry>> = HashMap::default();
    for run in entries.iter().filter(|run| run.speaks_for_commit()) {
        if let Some(commit) = run.commit_key() {
            runs_at.entry(commit).or_default().push(run);
        }
    }
    // A link leads only to a run before it in this order, so CI's runs never lead to local ones.
    for runs in runs_at.values_mut() {
        runs.sort_by_key(|run| !run.head.is_from_ci);
    }
    let linker = Linker {
        entries,
        commits,
        runs_at,
    };
    entries.iter().map(|run| linker.links_of(run)).collect()
}

struct Linker<'t> {
    entries: &'t [Entry],
    commits: &'t Commits,
    /// The runs that speak for each commit.
    runs_at: HashMap<CommitKey, Vec<&'t Entry>>,
}

impl Linker<'_> {
    fn links_of(&self, run: &Entry) -> Links {
        let Some(commit) = run.commit_key().filter(|key| self.commits.has(*key)) else {
            return Links::to_one(self.previous_in_time(run).map(Entry::number), Basis::Time);
        };
        if let Some(earlier) = self.run_at(commit, run) {
            return Links::to_one(Some(earlier), Basis::Ancestry);
        }
        let has_run = |commit| self.run_at(commit, run).is_some();
        let frontier = self.commits.frontier(commit, has_run);
        if frontier.found.is_empty()
            && let Some(previous) = self.previous_in_time(run)
        {
            // Someone who only ever runs uncommitted changes still wants to know what has changed.
            let are_both_beside = !run.speaks_for_commit() && !previous.speaks_for_commit();
            let is_on_other_line = previous
                .commit_key()
                .is_some_and(|other| self.commits.have_common_ancestor(commit, other));
            if are_both_beside
                || previous.commit_key().is_none()
                || (frontier.is_cut_short && !is_on_other_line)
            {
                return Links::to_one(Some(previous.number()), Basis::Time);
            }
        }
        let first_parent = self.commits.along_first_parents(commit, has_run);
        let found = frontier.found.iter();
        Links {
            basis: Basis::Ancestry,
            earlier: found.filter_map(|found| self.run_at(*found, run)).collect(),
            first_parent: first_parent.and_then(|found| self.run_at(found, run)),
        }
    }

    /// The last run of `commit` that `seeker` may follow. A developer's experiments must not show
    /// as changes between CI's runs.
    fn run_at(&self, commit: CommitKey, seeker: &Entry) -> Option<usize> {
        let runs = self.runs_at.get(&commit)?.iter();
        runs.take_while(|run| run.number() != seeker.number())
            .filter(|run| run.head.is_from_ci || !seeker.head.is_from_ci)
            .last()
            .map(|run| run.number())
    }

    /// A whole run follows no partial one, and a run of a commit none with uncommitted changes.
    fn previous_in_time(&self, run: &Entry) -> Option<&Entry> {
        self.entries[..run.number()].iter().rfind(|other| {
            other.head.branch == run.head.branch
                && (run.head.partial || !other.head.partial)
                && (run.head.is_dirty || !other.head.is_dirty)
        })
    }
}
