//! Which stored runs descend from which. It is the graph of commits, cut down to those that were run.
//!
//! Only a whole run of a clean commit speaks for that commit. Any other hangs beside it, and no
//! run that speaks for a commit descends from it.

mod links;

use fixedbitset::FixedBitSet;

use super::commits::Commits;
use super::entry::Entry;
pub use links::Basis;
use links::Links;

/// Runs are indexes into the timeline's entries.
#[derive(Default)]
pub struct Lineage {
    links: Vec<Links>,
    /// Every run, each after all that it descends from.
    order: Vec<usize>,
    ancestors: Vec<FixedBitSet>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Begun,
    Done,
}

impl Lineage {
    /// With `pair`, its second run follows its first, which follows nothing.
    pub fn of(entries: &[Entry], commits: &Commits, pair: Option<[usize; 2]>) -> Self {
        let mut lineage = Self {
            links: links::of_all(entries, commits),
            order: Vec::new(),
            ancestors: vec![FixedBitSet::with_capacity(entries.len()); entries.len()],
        };
        if let Some([before, after]) = pair {
            lineage.links[before] = Links::to_one(None, Basis::Time);
            lineage.links[after] = Links::to_one(Some(before), Basis::Time);
        }
        // Where time and ancestry contradict each other, this order drops the link by time.
        let mut starts = Vec::from_iter(0..entries.len());
        starts.sort_by_key(|run| lineage.links[*run].basis == Basis::Time);
        let mut visits = vec![Visit::NotYet; entries.len()];
        for start in starts {
            lineage.add_to_order(start, &mut visits);
        }
        lineage
    }

    /// Adds `start` after its ancestors, and drops any link that would close a circle.
    fn add_to_order(&mut self, start: usize, visits: &mut [Visit]) {
        let mut path = vec![start];
        while let Some(&run) = path.last().filter(|run| visits[**run] != Visit::Done) {
            visits[run] = Visit::Begun;
            let links = &mut self.links[run];
            links.earlier.retain(|other| visits[*other] != Visit::Begun);
            links
                .first_parent
                .take_if(|other| visits[*other] == Visit::Begun);
            if let Some(next) = links
                .earlier
                .iter()
                .find(|other| visits[**other] == Visit::NotYet)
            {
                path.push(*next);
                continue;
            }
            let mut ancestors = std::mem::take(&mut self.ancestors[run]);
            for other in &links.earlier {
                ancestors.insert(*other);
                ancestors.union_with(&self.ancestors[*other]);
            }
            self.ancestors[run] = ancestors;
            self.order.push(run);
            visits[run] = Visit::Done;
            path.pop();
        }
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn basis(&self, run: usize) -> Basis {
        self.links[run].basis
    }

    pub fn just_before(&self, run: usize) -> &[usize] {
        &self.links[run].earlier
    }

    /// The run just before, on the side that others were merged into if that has one.
    pub fn previous(&self, run: usize) -> Option<usize> {
        let links = &self.links[run];
        links.first_parent.or(links.earlier.first().copied())
    }

    pub fn is_ancestor(&self, ancestor: usize, run: usize) -> bool {
        self.ancestors[run].contains(ancestor)
    }

    pub fn count_ancestors(&self, run: usize) -> usize {
        self.ancestors[run].count_ones(..)
    }

    pub fn along_first_parents(&self, run: usize, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let first_parent = |run: &usize| self.links[*run].first_parent;
        std::iter::successors(first_parent(&run), first_parent).find(|run| wanted(*run))
    }

    /// The first wanted run on each path back from `run`, in the order of the parents.
    pub fn frontier(&self, mut run: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        // Most walks end before a merge, and need not remember where they have been.
        while let [only] = *self.just_before(run) {
            if wanted(only) {
                return vec![only];
            }
            run = only;
        }
        let mut found = Vec::new();
        let mut seen = FixedBitSet::with_capacity(self.links.len());
        let mut to_visit = Vec::from_iter(self.just_before(run).iter().rev().copied());
        while let Some(other) = to_visit.pop() {
            if seen.put(other) {
                continue;
            }
            if wanted(other) {
                found.push(other);
            } else {
                to_visit.extend(self.just_before(other).iter().rev());
            }
        }
        found
    }

    /// Those of `runs` from which none of the others descends.
    pub fn newest_of(&self, runs: Vec<usize>) -> impl Iterator<Item = usize> {
        (0..runs.len()).filter_map(move |index| {
            let run = runs[index];
            let is_overtaken = runs.iter().any(|other| self.is_ancestor(run, *other));
            (!is_overtaken).then_some(run)
        })
    }
}
