//! A whole history (a project's stored runs) in memory, and which earlier runs each is held against.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::bisection::Bisection;
use super::branches::{self, LOCAL_SUFFIX};
use super::commits::Commits;
use super::entry::Entry;
use super::flakes::Flakes;
use super::inherited::Inherited;
use super::lineage::{Basis, Lineage};
use super::summary::Summary;
use crate::model::record::Commit;
use crate::model::report::Verdict;

#[derive(Default)]
pub struct Timeline {
    /// The id of every case of any run. A case's number is its index here.
    pub cases: IndexSet<String>,
    /// The oldest first.
    pub entries: Vec<Entry>,
    /// Why some runs are left out.
    pub problems: Vec<String>,
    pub bisections: Vec<Bisection>,
    pub(super) commits: Commits,

    // `arrange` works out the rest.
    /// It may have no run.
    pub default_branch: Option<String>,
    /// Those of any run.
    pub(super) targets: IndexSet<String>,
    pub(super) lineage: Lineage,
    pub(super) inherited: Inherited,
    pub(super) flakes: Flakes,
}

impl Timeline {
    /// Adds a run in memory only, unless it is there, and returns its id.
    pub fn add(&mut self, summary: Summary) -> String {
        let id = summary.head.id.clone();
        if self.get(&id).is_none() {
            self.insert(summary);
            self.arrange();
        }
        id
    }

    /// Returns the commits that are new. `arrange` has to follow.
    pub(super) fn insert(&mut self, summary: Summary) -> Vec<Commit> {
        let commits = summary
            .ancestry
            .iter()
            .filter_map(|line| Commit::parse(line));
        let new_commits = commits
            .filter(|commit| self.commits.insert(commit.clone()))
            .collect();
        self.entries.push(Entry::of(summary, &mut self.cases));
        new_commits
    }

    pub fn retain(&mut self, keeps: impl FnMut(&Entry) -> bool) {
        self.entries.retain(keeps);
        self.arrange();
    }

    /// Where a branch has runs from CI, the local ones move to `BRANCH (local)`.
    pub(super) fn arrange(&mut self) {
        let from_ci = self.entries.iter().filter(|run| run.head.is_from_ci);
        let branches_in_ci: HashSet<String> = from_ci.map(|run| run.head.branch.clone()).collect();
        self.entries
            .sort_by(|a, b| (a.head.position, &a.head.id).cmp(&(b.head.position, &b.head.id)));
        for (number, run) in self.entries.iter_mut().enumerate() {
            run.number = number;
            if !run.head.is_from_ci && branches_in_ci.contains(&run.head.branch) {
                run.head.branch += LOCAL_SUFFIX;
            }
            self.targets.extend(run.head.targets.iter().cloned());
        }
        self.default_branch = branches::default_of(&self.entries);
        self.link(None);
    }

    /// For two runs that are compared although nothing is known to lead from one to the other.
    pub fn link_pair(&mut self, before: usize, after: usize) {
        self.link(Some([before, after]));
    }

    fn link(&mut self, pair: Option<[usize; 2]>) {
        self.lineage = Lineage::of(&self.entries, &self.commits, pair);
        self.inherited = Inherited::of(self);
        self.flakes = Flakes::of(self);
    }

    pub fn get(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().find(|run| run.head.id == id)
    }

    /// How the runs before `run` were found.
    pub fn basis(&self, run: &Entry) -> Basis {
        self.lineage.basis(run.number)
    }

    pub fn is_ancestor(&self, ancestor: &Entry, run: &Entry) -> bool {
        self.lineage.is_ancestor(ancestor.number, run.number)
    }

    /// A key that sorts each run after its ancestors, whenever they ran.
    pub fn recency(&self, run: &Entry) -> impl Ord + use<> {
        (self.lineage.count_ancestors(run.number), run.number)
    }

    pub fn previous(&self, run: &Entry) -> Option<&Entry> {
        Some(&self.entries[self.lineage.previous(run.number)?])
    }

    /// The runs that lead up to `last`, without those that a merge brought in, and then `last`.
    pub fn line_to<'t>(&'t self, last: &'t Entry) -> Vec<&'t Entry> {
        let mut line = Vec::from_iter(std::iter::successors(Some(last), |run| self.previous(run)));
        line.reverse();
        line
    }

    /// The nearest wanted ancestors of `run`. After a merge, there may be one for each parent.
    pub fn nearest(&self, run: &Entry, wanted: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
        let frontier = self
            .lineage
            .frontier(run.number, |other| wanted(&self.entries[other]));
        self.newest_of(frontier)
    }

    /// The nearest wanted ancestors whose failures count as there before `run`.
    ///
    /// What a merge brings in is new to the branch that takes it, unless it comes from that branch
    /// itself or from the default branch. Otherwise a pull request's own run would excuse it.
    pub fn bases(&self, run: &Entry, wanted: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
        let wanted = |other: usize| wanted(&self.entries[other]);
        let first_parent = self.lineage.along_first_parents(run.number, wanted);
        let mut found = self.lineage.frontier(run.number, wanted);
        found.retain(|other| {
            let branch = branches::in_git(&self.entries[*other]);
            Some(*other) == first_parent
                || branch == branches::in_git(run)
                || Some(branch) == self.default_branch.as_deref()
        });
        self.newest_of(found)
    }

    /// Whether `other` only ran the commit of `run` before it. Running a commit again must not make
    /// its failures old.
    pub fn is_earlier_attempt(&self, other: &Entry, run: &Entry) -> bool {
        run.speaks_for_commit() && self.basis(run) == Basis::Ancestry && other.has_commit_of(run)
    }

    /// The base of `run` as a whole: the nearest that tested everything.
    pub fn complete_base(&self, run: &Entry) -> Option<&Entry> {
        let is_possible = |other: &Entry| {
            other.head.verdict != Verdict::Incomplete && !self.is_earlier_attempt(other, run)
        };
        self.bases(run, is_possible).first().copied()
    }

    /// Whether the recorded ancestry of `run` goes back to the first commit.
    pub fn knows_every_ancestor(&self, run: &Entry) -> bool {
        let commit = run.commit_key().filter(|commit| self.commits.has(*commit));
        commit.is_some_and(|commit| !self.commits.frontier(commit, |_| false).is_cut_short)
    }

    /// Whether the recorded ancestries of the two runs meet.
    pub fn have_common_ancestor(&self, one: &Entry, other: &Entry) -> bool {
        let commits = one.commit_key().zip(other.commit_key());
        commits.is_some_and(|(one, other)| self.commits.have_common_ancestor(one, other))
    }

    fn newest_of(&self, runs: Vec<usize>) -> Vec<&Entry> {
        let newest = self.lineage.newest_of(runs);
        newest.map(|run| &self.entries[run]).collect()
    }
}
