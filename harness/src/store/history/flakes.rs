//! Finds the test cases whose results come and go, and says for how long they count as flaky.
//!
//! A case flakes in either of two ways. It is *unstable*: within one run, running it again gave
//! another output. Or it fails where an earlier run with the same inputs passed, or the reverse.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::entry::Entry;
use super::novelty::Cell;
use super::state::State;
use super::timeline::Timeline;
use crate::base::digest::Digest;
use crate::model::kind::Kind;

/// In how many whole runs a flaky case has to be steady before it is trusted again.
pub const STEADY_RUNS: usize = 5;

/// One case's flaking in one run. Runs are indexes into the timeline's entries.
pub struct Flake {
    pub run: usize,
    /// The run that has the finding: this one, or the one that it contradicts.
    pub failing_run: usize,
    pub kind: Kind,
    pub targets: Vec<String>,
    /// The configuration accepts it.
    pub is_accepted: bool,
}

impl Flake {
    /// Whether a finding of this kind is put down to the flake. No golden can pin an output that varies.
    pub fn explains(&self, kind: Kind) -> bool {
        kind == self.kind
            || kind == Kind::Unstable
            || (kind == Kind::Golden && self.kind == Kind::Unstable)
    }
}

/// Whether a finding of `kind` may come and go with one of the kind `gravest`, in the same run.
pub fn comes_with(gravest: Kind, kind: Kind) -> bool {
    let follows_order = kind.is_order() || matches!(kind, Kind::Check | Kind::Golden);
    kind == gravest || (gravest == Kind::Unstable && follows_order)
}

#[derive(Default)]
pub struct Flakes {
    /// By the case's number, with each run after its ancestors.
    by_case: BTreeMap<usize, Vec<Flake>>,
}

/// A case that still counts as flaky.
#[derive(Clone, Copy)]
pub struct Flaky<'t> {
    /// The last one.
    pub flake: &'t Flake,
    /// The whole runs since then that decided the case.
    pub steady_runs: usize,
}

impl Flakes {
    pub fn of(timeline: &Timeline) -> Self {
        let mut by_inputs: HashMap<Digest, Vec<&Entry>> = HashMap::new();
        for run in &timeline.entries {
            if let Some(inputs) = run.head.inputs {
                by_inputs.entry(inputs).or_default().push(run);
            }
        }
        let mut by_case: BTreeMap<usize, Vec<Flake>> = BTreeMap::new();
        for &number in timeline.lineage.order() {
            let run = &timeline.entries[number];
            let mut twins = run
                .head
                .inputs
                .map_or(Vec::new(), |inputs| by_inputs[&inputs].clone());
            twins.retain(|twin| {
                twin.number() < number && (twin.speaks_for_commit() || !run.speaks_for_commit())
            });
            let troubled = twins.iter().chain([&run]).flat_map(|run| &run.troubled);
            for &case in BTreeSet::from_iter(troubled) {
                if let Some(flake) =
                    instability(run, case).or_else(|| contradiction(run, &twins, case))
                {
                    by_case.entry(case).or_default().push(flake);
                }
            }
        }
        Self { by_case }
    }

    pub fn has(&self, case: usize) -> bool {
        self.by_case.contains_key(&case)
    }

    pub fn cases(&self) -> impl Iterator<Item = usize> {
        self.by_case.keys().copied()
    }
}

fn instability(run: &Entry, case: usize) -> Option<Flake> {
    let unstable_on = |target| {
        let mut findings = run.findings(case, target).into_iter();
        Some((target, findings.find(|state| state.shows(Kind::Unstable))?))
    };
    let unstable = Vec::from_iter(run.targets().filter_map(unstable_on));
    let (_, state) = unstable.first()?;
    Some(Flake {
        run: run.number(),
        failing_run: run.number(),
        kind: Kind::Unstable,
        targets: unstable
            .iter()
            .map(|(target, _)| (*target).to_owned())
            .collect(),
        is_accepted: state.is_accepted(),
    })
}

/// `twins` are the earlier runs with the same inputs.
fn contradiction(run: &Entry, twins: &[&Entry], case: usize) -> Option<Flake> {
    let mut flake: Option<Flake> = None;
    for (target, now) in run.states(case) {
        let cell = Cell { case, target };
        let found = twins
            .iter()
            .rev()
            .find_map(|twin| match (now, twin.state(case, target)) {
                (State::Bad(kind), State::Good) if cell.could_show(twin, run) => Some((run, kind)),
                (State::Good, State::Bad(kind)) if cell.could_show(run, twin) => {
                    Some((*twin, kind))
                }
                _ => None,
            });
        if let Some((failing, kind)) = found {
            let flake = flake.get_or_insert(Flake {
                run: run.number(),
                failing_run: failing.number(),
                kind,
                targets: Vec::new(),
                is_accepted: false,
            });
            flake.targets.push(target.to_owned());
        }
    }
    flake
}

impl Timeline {
    /// Each case that has ever flaked, with every time that it did.
    pub fn flakes(&self) -> impl Iterator<Item = (usize, &[Flake])> {
        let cases = self.flakes.by_case.iter();
        cases.map(|(case, flakes)| (*case, flakes.as_slice()))
    }

    /// A case stays flaky from commit to commit, until it has been steady in `STEADY_RUNS` runs.
    pub fn flaky(&self, run: &Entry, case: usize) -> Option<Flaky<'_>> {
        let mut outlived: Vec<&Entry> = Vec::new();
        for flake in self.flakes.by_case.get(&case)?.iter().rev() {
            let flaked = &self.entries[flake.run];
            if !self.is_known_to(flaked, run)
                || outlived.iter().any(|later| self.came_after(later, flaked))
            {
                continue;
            }
            let steady = self.entries.iter().filter(|other| {
                self.came_after(other, flaked)
                    && !other.head.partial
                    && self.is_known_to(other, run)
                    && other.decides(case)
            });
            let steady_runs = steady.take(STEADY_RUNS).count();
            if steady_runs < STEADY_RUNS {
                return Some(Flaky { flake, steady_runs });
            }
            outlived.push(flaked);
        }
        None
    }

    /// A run that speaks for a commit knows only its ancestors. Any other also knows the earlier
    /// runs beside them, so that what `--repeat` or `why` found is not forgotten.
    fn is_known_to(&self, earlier: &Entry, run: &Entry) -> bool {
        if earlier.number() == run.number() || self.is_ancestor(earlier, run) {
            return true;
        }
        if run.speaks_for_commit() || earlier.speaks_for_commit() || !earlier.started_before(run) {
            return false;
        }
        let is_beside_ancestor = self
            .previous(earlier)
            .is_some_and(|own| own.has_commit_of(earlier) && self.is_ancestor(own, run));
        is_beside_ancestor || earlier.has_commit_of(run) || earlier.head.branch == run.head.branch
    }

    fn came_after(&self, run: &Entry, earlier: &Entry) -> bool {
        if earlier.speaks_for_commit() {
            self.is_ancestor(earlier, run)
        } else {
            earlier.started_before(run)
        }
    }
}
