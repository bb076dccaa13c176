//! Decides what to run again. QEMU fixes a guest's addresses, so a flaky compiler looks like an
//! architecture difference until a target is compared with itself. And only a first run is warm:
//! a cold one takes its place wherever there is something to report.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::trust::{self, Agreeing, Fault, WarmRun};
use super::{Job, Role, Trial};
use crate::base::digest::Digest;
use crate::model::record::{Expects, Outcome, TestResult, Variation};

/// A pass seeded by `time(0)` agrees with itself within one second.
const APART: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Repeats {
    /// How often each case runs on every target; without it, twice natively and once emulated.
    pub count: Option<usize>,
    pub shake: bool,
    /// No run starts warm.
    pub is_cold: bool,
}

impl Repeats {
    /// Repeats and shakes ask what fresh processes do.
    pub fn may_start_warm(self) -> bool {
        !self.is_cold && !self.shake && self.count.is_none_or(|count| count == 1)
    }

    /// How often each case runs on a target.
    pub fn times(self, is_emulated: bool) -> usize {
        self.count.unwrap_or(if is_emulated { 1 } else { 2 })
    }
}

/// What is known of a case before it runs.
pub struct Expected {
    pub id: String,
    pub goldens: Vec<Digest>,
    /// It is under `known:`, so that even agreement is reported.
    pub is_known: bool,
}

#[derive(Clone, Default)]
struct Cell {
    /// The first outcome's result and hash, if it ran to its end.
    first: Option<(TestResult, Digest)>,
    /// When it last ended.
    ended: Option<Instant>,
    is_unstable: bool,
    has_crashed: bool,
    rejection: Option<String>,
    /// The first outcome, while no cold one has taken its place.
    warm: Option<WarmRun>,
    /// The tools that may have made a warm run differ from the cold one, until that is explained.
    suspects: Vec<String>,
    contrast: String,
    /// What has run since the repeats.
    followed_by: Vec<Trial>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    First,
    Repeat(usize),
    /// Rounds of whatever the outcomes so far call for, until they call for nothing.
    Settle(u32),
    Shake,
}

pub struct Rounds {
    repeats: Repeats,
    emulated: Vec<bool>,
    expected: Vec<Expected>,
    cells: Vec<Vec<Cell>>,
    /// That of the jobs last handed out.
    stage: Option<Stage>,
    audits: HashSet<(usize, usize)>,
    pub faults: Vec<Fault>,
}

impl Rounds {
    pub fn new(repeats: Repeats, emulated: Vec<bool>, expected: Vec<Expected>) -> Self {
        let cells = vec![vec![Cell::default(); emulated.len()]; expected.len()];
        Self {
            cells,
            repeats,
            emulated,
            expected,
            stage: None,
            audits: HashSet::new(),
            faults: Vec::new(),
        }
    }

    /// The next jobs; `None` when the run is over.
    pub fn next(&mut self) -> Option<Vec<Job>> {
        let mut stage = match self.stage {
            None => Stage::First,
            Some(Stage::First) => Stage::Repeat(2),
            Some(Stage::Repeat(time)) => Stage::Repeat(time + 1),
            Some(Stage::Settle(round)) => Stage::Settle(round + 1),
            Some(Stage::Shake) => return None,
        };
        loop {
            self.stage = Some(stage);
            let jobs = self.plan(stage);
            stage = match stage {
                _ if !jobs.is_empty() => return Some(jobs),
                Stage::Repeat(_) => Stage::Settle(0),
                Stage::Settle(_) if self.repeats.shake => Stage::Shake,
                _ => return None,
            };
        }
    }

    fn plan(&mut self, stage: Stage) -> Vec<Job> {
        let has_run =
            |rounds: &Self, case: usize, target: usize| rounds.cells[case][target].first.is_some();
        match stage {
            Stage::First => self.jobs(|_, _| vec![Trial::First]),
            Stage::Repeat(time) => self.jobs(|case, target| {
                let times = self.repeats.times(self.emulated[target]);
                Vec::from_iter(
                    (time <= times && has_run(self, case, target)).then_some(Trial::Again),
                )
            }),
            Stage::Settle(round) => {
                if round == 0 {
                    self.audits = self.choose_audits();
                }
                self.close_doubts();
                // Few at first: one fault of the launcher explains all the others of its tool.
                let in_doubt = self
                    .positions()
                    .filter(|(case, target)| !self.cells[*case][*target].suspects.is_empty());
                let probed: HashSet<_> = in_doubt.take(1 << round.min(20)).collect();
                self.jobs(|case, target| {
                    self.follow_up(case, target, probed.contains(&(case, target)))
                })
            }
            // Twice held still: only if those agree can a change be put down to one thing.
            Stage::Shake => self.jobs(|case, target| {
                let variations = [Variation::Steady].into_iter().chain(Variation::ALL);
                variations
                    .filter(|_| has_run(self, case, target))
                    .map(Trial::Shaken)
                    .collect()
            }),
        }
    }

    fn positions(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let targets = self.emulated.len();
        (0..self.cells.len()).flat_map(move |case| (0..targets).map(move |target| (case, target)))
    }

    fn jobs(&self, trials: impl Fn(usize, usize) -> Vec<Trial>) -> Vec<Job> {
        let jobs = self.positions().flat_map(|(case, target)| {
            let ended = self.cells[case][target]
                .ended
                .filter(|_| self.stage != Some(Stage::Shake));
            trials(case, target).into_iter().map(move |trial| {
                // This one only takes the first run's place, and any repeat comes after it.
                let not_before = ended
                    .filter(|_| trial != Trial::Cold { is_traced: false })
                    .map(|ended| ended + APART);
                let is_audit =
                    matches!(trial, Trial::Cold { .. }) && !self.is_reported(case, target);
                let warm = self.cells[case][target].warm.as_ref().filter(|_| is_audit);
                Job {
                    case,
                    target,
                    trial,
                    not_before,
                    least_limit: warm.map_or(Duration::ZERO, WarmRun::audit_limit),
                }
            })
        });
        jobs.collect()
    }

    fn firsts(&self, case: usize) -> impl Iterator<Item = (TestResult, Digest)> {
        self.cells[case].iter().filter_map(|cell| cell.first)
    }

    fn has_failed(&self, case: usize) -> bool {
        let mut rejections = self.cells[case]
            .iter()
            .filter(|cell| cell.first.is_some())
            .map(|cell| &cell.rejection);
        let is_not_applicable = rejections
            .next()
            .is_some_and(|first| first.is_some() && rejections.all(|other| other == first));
        !is_not_applicable && self.firsts(case).any(|(result, _)| result.is_failure())
    }

    fn is_unstable(&self, case: usize) -> bool {
        self.cells[case].iter().any(|cell| cell.is_unstable)
    }

    /// Whether its outputs would be reported as they stand.
    fn needs_confirming(&self, case: usize) -> bool {
        let goldens = &self.expected[case].goldens;
        let differ = self
            .firsts(case)
            .any(|(_, hash)| self.firsts(case).any(|(_, other)| other != hash));
        let strayed =
            !goldens.is_empty() && self.firsts(case).any(|(_, hash)| !goldens.contains(&hash));
        differ || strayed || self.has_failed(case) || self.is_unstable(case)
    }

    /// Whether anything else would be reported of it on `target`.
    fn stands_out(&self, case: usize, target: usize) -> bool {
        let cell = &self.cells[case][target];
        cell.first.is_none() || cell.has_crashed || self.expected[case].is_known
    }

    fn is_reported(&self, case: usize, target: usize) -> bool {
        self.needs_confirming(case) || self.stands_out(case, target)
    }

    fn choose_audits(&self) -> HashSet<(usize, usize)> {
        let quiet = self
            .positions()
            .filter(|&(case, target)| !self.is_reported(case, target));
        let agreeing = quiet.filter_map(|(case, target)| {
            let cell = &self.cells[case][target];
            let (tools, id) = (&cell.warm.as_ref()?.tools, &self.expected[case].id);
            Some(Agreeing {
                cell: (case, target),
                id,
                hash: cell.first?.1,
                tools,
            })
        });
        trust::audits(agreeing.collect())
    }

    fn is_distrusted(&self, tool: &String) -> bool {
        self.faults.iter().any(|fault| fault.tools.contains(tool))
    }

    /// Puts each disagreement between warm and cold down to the case or to the launcher, once it can.
    fn close_doubts(&mut self) {
        for (case, target) in self.positions() {
            let cell = &self.cells[case][target];
            let is_explained =
                self.is_unstable(case) || cell.suspects.iter().all(|tool| self.is_distrusted(tool));
            let is_exhausted = cell.first.is_none() || cell.followed_by.contains(&Trial::PROBES[2]);
            if is_explained || is_exhausted {
                let tools = std::mem::take(&mut self.cells[case][target].suspects);
                let contrast = std::mem::take(&mut self.cells[case][target].contrast);
                self.faults.extend((!is_explained).then_some(Fault {
                    case,
                    target,
                    tools,
                    contrast,
                }));
            }
        }
    }

    fn follow_up(&self, case: usize, target: usize, is_probed: bool) -> Vec<Trial> {
        let (cell, needs_confirming) = (&self.cells[case][target], self.needs_confirming(case));
        if let Some(warm) = &cell.warm {
            return Vec::from_iter(match () {
                () if warm.tools.iter().any(|tool| self.is_distrusted(tool)) => Some(Trial::First),
                () if needs_confirming => Some(Trial::Cold {
                    is_traced: self.emulated[target] && cell.first.is_some(),
                }),
                () if self.stands_out(case, target) || self.audits.contains(&(case, target)) => {
                    Some(Trial::Cold { is_traced: false })
                }
                () => None,
            });
        }
        let mut wanted: Vec<&[Trial]> = Vec::new();
        if needs_confirming && !self.emulated[target] {
            wanted.push(&[Trial::Again]);
        } else if needs_confirming {
            wanted.push(&[Trial::Traced]);
            // With no native run, nothing else would ever move an address.
            let mut natives = self.cells[case]
                .iter()
                .zip(&self.emulated)
                .filter(|(_, emulated)| !**emulated);
            if natives.all(|(cell, _)| cell.first.is_none()) && !self.has_failed(case) {
                wanted.push(&[Trial::MovedHeap]);
            }
        }
        if is_probed {
            // A plain repeat first, or the clock would pass for addresses.
            wanted.extend([
                if needs_confirming {
                    &[][..]
                } else {
                    &[Trial::Again]
                },
                &Trial::PROBES,
            ]);
        }
        let missing = |trials: &[Trial]| {
            trials
                .iter()
                .copied()
                .filter(|trial| !cell.followed_by.contains(trial))
                .collect()
        };
        let next = wanted
            .into_iter()
            .map(missing)
            .find(|trials: &Vec<Trial>| !trials.is_empty());
        next.filter(|_| cell.first.is_some() && !cell.is_unstable)
            .unwrap_or_default()
    }

    pub fn observe(&mut self, job: &Job, outcome: &Outcome) -> Role {
        let is_only_audited = !job.least_limit.is_zero();
        let cell = &mut self.cells[job.case][job.target];
        cell.ended = Some(Instant::now());
        // Waiting out a time limit again would only double the wait.
        let finished = outcome
            .finished()
            .and(outcome.sha256)
            .map(|hash| (outcome.result, hash));
        match job.trial {
            Trial::First => {}
            Trial::Cold { is_traced } => {
                let agrees = cell.first == finished && cell.rejection == outcome.rejection;
                // Only a traced run can see a refused `exec`.
                let can_tell = finished.is_some()
                    || is_only_audited
                    || (!is_traced && outcome.obstacle.is_some());
                let warm = cell.warm.take().filter(|_| !agrees && can_tell);
                cell.contrast = warm
                    .as_ref()
                    .map_or(String::new(), |warm| warm.contrast(outcome));
                cell.suspects = warm.map_or(Vec::new(), |warm| warm.suspects(outcome));
                cell.followed_by
                    .extend((agrees && is_traced).then_some(Trial::Traced));
            }
            trial => {
                match trial {
                    _ if outcome.obstacle.is_some() => {
                        (cell.first, cell.suspects) = (None, Vec::new())
                    }
                    Trial::Shaken(_) => {}
                    _ => cell.is_unstable |= cell.first.map(|(_, hash)| hash) != outcome.sha256,
                }
                cell.followed_by
                    .extend(matches!(self.stage, Some(Stage::Settle(_))).then_some(trial));
                // An obstacle on any run means that the first one cannot be trusted either.
                return if outcome.obstacle.is_some() {
                    Role::First
                } else {
                    Role::Rerun
                };
            }
        }
        (cell.first, cell.rejection) = (finished, outcome.rejection.clone());
        cell.warm = WarmRun::of(outcome);
        cell.has_crashed = outcome
            .steps()
            .iter()
            .any(|step| step.crashed() && step.expects != Expects::Crash);
        Role::First
    }
}
