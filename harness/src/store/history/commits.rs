//! The project's commits, as far as its stored runs recorded them. The dashboard and the check have
//! no repository to ask.

use foldhash::{HashMap, HashSet};

use crate::model::record::{Commit, CommitKey};

#[derive(Default)]
pub struct Commits {
    parents: HashMap<CommitKey, Vec<CommitKey>>,
}

/// Where a walk back from a commit ended.
#[derive(Default)]
pub struct Frontier {
    /// The first wanted commit on each path, in the order of the parents.
    pub found: Vec<CommitKey>,
    /// Some path came to a commit whose parents no run recorded.
    pub is_cut_short: bool,
}

impl Commits {
    /// Returns whether the commit is new.
    pub fn insert(&mut self, commit: Commit) -> bool {
        let is_new = !self.has(commit.key);
        if is_new {
            self.parents.insert(commit.key, commit.parents);
        }
        is_new
    }

    pub fn has(&self, commit: CommitKey) -> bool {
        self.parents.contains_key(&commit)
    }

    fn parents_of(&self, commit: CommitKey) -> &[CommitKey] {
        self.parents.get(&commit).map_or(&[], Vec::as_slice)
    }

    pub fn frontier(&self, start: CommitKey, wanted: impl Fn(CommitKey) -> bool) -> Frontier {
        let mut frontier = Frontier::default();
        let mut seen = HashSet::from_iter([start]);
        let mut to_visit = Vec::from_iter(self.parents_of(start).iter().rev().copied());
        while let Some(commit) = to_visit.pop() {
            if !seen.insert(commit) {
                continue;
            }
            if wanted(commit) {
                frontier.found.push(commit);
            } else {
                frontier.is_cut_short |= !self.has(commit);
                to_visit.extend(self.parents_of(commit).iter().rev());
            }
        }
        frontier
    }

    /// The nearest wanted commit that is reached through first parents alone.
    pub fn along_first_parents(
        &self,
        start: CommitKey,
        wanted: impl Fn(CommitKey) -> bool,
    ) -> Option<CommitKey> {
        let first_parent = |commit: &CommitKey| self.parents_of(*commit).first().copied();
        // An imported run can claim any ancestry, even a circle.
        std::iter::successors(first_parent(&start), first_parent)
            .take(self.parents.len())
            .find(|commit| wanted(*commit))
    }

    /// `starts` and their ancestors, without `excluded` and whatever only that leads to.
    pub fn reachable(
        &self,
        starts: impl IntoIterator<Item = CommitKey>,
        excluded: &HashSet<CommitKey>,
    ) -> HashSet<CommitKey> {
        let mut seen = HashSet::default();
        let mut to_visit = Vec::from_iter(starts);
        while let Some(commit) = to_visit.pop() {
            if !excluded.contains(&commit) && seen.insert(commit) {
                to_visit.extend(self.parents_of(commit));
            }
        }
        seen
    }

    pub fn have_common_ancestor(&self, one: CommitKey, other: CommitKey) -> bool {
        let [one, other] = [one, other].map(|start| self.reachable([start], &HashSet::default()));
        !one.is_disjoint(&other)
    }
}
