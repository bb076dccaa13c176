//! The failures that each stored run inherits from its ancestors. Only those cases and its own
//! failing ones can have changed in it, so a page need not look at thousands that always pass.

use super::entry::Entry;
use super::timeline::Timeline;

/// A case's number, and an index into `Timeline::targets`.
type CaseOnTarget = (usize, usize);

#[derive(Default)]
pub struct Inherited {
    /// Each is sorted.
    by_run: Vec<Vec<CaseOnTarget>>,
}

impl Inherited {
    pub fn of(timeline: &Timeline) -> Self {
        let mut by_run = vec![Vec::new(); timeline.entries.len()];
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
            failures.sort_unstable();
            failures.dedup();
            by_run[number] = failures;
        }
        Self { by_run }
    }
}

impl Timeline {
    pub(super) fn inherits_failure(&self, run: &Entry, case: usize, target: &str) -> bool {
        let inherited = &self.inherited.by_run[run.number()];
        let of_case = inherited[inherited.partition_point(|(other, _)| *other < case)..].iter();
        of_case
            .take_while(|(other, _)| *other == case)
            .any(|(_, other)| self.targets[*other] == target)
    }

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
