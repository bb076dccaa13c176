//! The failures that each stored run inherits from its ancestors. Only those cases and its own
//! failing ones can have changed in it, so a page need not look at thousands that always pass.

use std::collections::BTreeSet;

use super::entry::Entry;
use super::timeline::Timeline;

/// A case's number, and an index into `Timeline::targets`.
type CaseOnTarget = (usize, usize);

#[derive(Default)]
pub struct Inherited {
    by_run: Vec<BTreeSet<CaseOnTarget>>,
}

impl Inherited {
    pub fn of(timeline: &Timeline) -> Self {
        let mut by_run = vec![BTreeSet::new(); timeline.entries.len()];
        for &number in timeline.lineage.order() {
            let mut failures = Vec::new();
            for &before in timeline.lineage.just_before(number) {
                let earlier = &timeline.entries[before];
                let is_repeated = earlier.has_commit_of(&timeline.entries[number]);
                let is_left_open = |(case, target): &&CaseOnTarget| {
                    is_repeated
                        || !earlier
                            .state(*case, &timeline.targets[*target])
                            .is_decided()
                };
                failures.extend(by_run[before].iter().filter(is_left_open));
                failures.extend(failures_in(timeline, earlier));
            }
            by_run[number] = BTreeSet::from_iter(failures);
        }
        Self { by_run }
    }
}

impl Timeline {
    /// The cases that fail in a run which `run` may be held against.
    pub fn inherited_cases(&self, run: &Entry) -> impl Iterator<Item = usize> {
        self.inherited.by_run[run.number()]
            .iter()
            .map(|(case, _)| *case)
    }
}

fn failures_in(timeline: &Timeline, run: &Entry) -> Vec<CaseOnTarget> {
    let mut failures = Vec::new();
    for &case in &run.troubled {
        for (target, _) in run.states(case).filter(|(_, state)| state.is_bad()) {
            failures.extend(
                timeline
                    .targets
                    .get_index_of(target)
                    .map(|target| (case, target)),
            );
        }
    }
    failures
}
