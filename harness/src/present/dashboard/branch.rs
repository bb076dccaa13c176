//! One branch as the dashboard shows it: the run that gives its verdict, and the order of its runs.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use super::address::key_of;
use crate::store::history::entry::Entry;
use crate::store::history::timeline::Timeline;

/// Runs are indexes into the timeline's entries.
pub struct Branch {
    pub name: String,
    /// It stands for the name in addresses.
    pub key: String,
    pub is_default: bool,
    /// `None` only for a default branch that has not been run.
    pub tip: Option<usize>,
    /// The runs that lead up to `tip`, on whatever branch, and all of this branch's own, each after
    /// the one that it branched off. The oldest is first.
    pub runs: Vec<usize>,
    notable_cases: OnceLock<BTreeSet<usize>>,
}

impl Branch {
    pub fn new(timeline: &Timeline, name: &str) -> Self {
        let tip = timeline.tip(name);
        let own = timeline.runs_on(name);
        let line = tip.map(|tip| timeline.line_to(tip)).unwrap_or_default();
        let places: HashMap<usize, usize> = line.iter().map(|run| run.number()).zip(1..).collect();
        let mut runs = line;
        runs.extend(own.iter().filter(|run| !places.contains_key(&run.number())));
        runs.sort_by_cached_key(|run| {
            let mut ancestors = std::iter::successors(Some(*run), |run| timeline.previous(run));
            let place = ancestors.find_map(|ancestor| places.get(&ancestor.number()));
            (
                place.copied(),
                !places.contains_key(&run.number()),
                run.number(),
            )
        });
        Self {
            name: name.to_owned(),
            key: key_of(name),
            is_default: timeline.default_branch.as_deref() == Some(name),
            tip: tip.map(Entry::number),
            runs: runs.into_iter().map(Entry::number).collect(),
            notable_cases: OnceLock::new(),
        }
    }

    /// The cases that have flaked, or have a finding in one of the branch's own runs or in a base of one.
    pub fn notable_cases(&self, timeline: &Timeline) -> &BTreeSet<usize> {
        self.notable_cases.get_or_init(|| {
            let mut cases = BTreeSet::from_iter(timeline.flakes().map(|(case, _)| case));
            for run in timeline.runs_on(&self.name) {
                cases.extend(run.evidence.keys());
                cases.extend(timeline.inherited_cases(run));
            }
            cases
        })
    }
}
