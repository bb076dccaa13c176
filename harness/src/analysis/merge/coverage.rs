//! Works out which cases and targets the pieces of a split run should cover together, and which
//! none of them does.
//!
//! A piece is what one CI job recorded: a shard of the cases, or some of the targets. Without this
//! check, a merge that lacks a job's piece could pass.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::{is_about_a_piece, is_placeholder};
use crate::base::text::{count, list};
use crate::model::piece::PieceProblem;
use crate::model::problem::Problem;
use crate::model::record::{CaseRecord, Outcome, Run, Skip, TestResult};
use crate::model::shard::Shard;

pub struct Coverage {
    /// Every case of the whole run.
    pub ids: IndexSet<String>,
    pub targets: IndexSet<String>,
    /// Into how many shards the run was split, if the pieces agree on that.
    shards: Option<u64>,
    /// Keyed by name, with an entry for each target that some piece has.
    by_target: IndexMap<String, TargetCoverage>,
}

#[derive(Default)]
struct TargetCoverage {
    /// The cases that ran on it, or have a problem that says why not.
    tried: HashSet<String>,
    /// The cases that its pieces know of, or `None` if no piece prepared it. Its tools may lack a
    /// pass or a test that another target's have.
    known: Option<HashSet<String>>,
    /// Its tools were built and asked for their cases without an error.
    was_asked: bool,
}

impl TargetCoverage {
    fn does_not_know(&self, id: &str) -> bool {
        self.known.as_ref().is_some_and(|known| !known.contains(id))
    }
}

impl Coverage {
    pub fn of(runs: &[Run]) -> Self {
        let selections = || runs.iter().filter_map(|run| run.selection.as_ref());
        let configured = selections().flat_map(|selection| &selection.targets);
        let recorded = runs
            .iter()
            .flat_map(|run| &run.targets)
            .map(|target| &target.name);
        let shard_counts: BTreeSet<u64> = selections()
            .filter_map(|selection| Some(selection.shard?.of))
            .collect();
        let mut coverage = Self {
            ids: runs
                .iter()
                .flat_map(Run::all_cases)
                .map(str::to_owned)
                .collect(),
            targets: configured.chain(recorded).cloned().collect(),
            shards: if shard_counts.len() == 1 {
                shard_counts.first().copied()
            } else {
                None
            },
            by_target: IndexMap::new(),
        };
        for run in runs {
            coverage.add(run);
        }
        coverage
    }

    fn add(&mut self, run: &Run) {
        let mut errors = run
            .findings
            .iter()
            .filter(|problem| problem.is_error())
            .peekable();
        let has_no_error = errors.peek().is_none();
        // A target that could not be built has no outcomes, and is not missing: its problem says
        // why.
        let has_failed = errors.any(|problem| !is_about_a_piece(problem));
        for target in &run.targets {
            let coverage = self.by_target.entry(target.name.clone()).or_default();
            for case in &run.cases {
                if has_failed || case.outcomes.contains_key(&target.name) {
                    coverage.tried.insert(case.id.clone());
                }
            }
            if !is_placeholder(target) {
                let ids = run.all_cases().into_iter().map(str::to_owned);
                coverage.known.get_or_insert_default().extend(ids);
                coverage.was_asked |= has_no_error;
            }
        }
    }

    /// A case that only other targets' tools told of is unsupported here, as it would be in one
    /// run.
    pub fn mark_absent_cases(&self, cases: &mut IndexMap<String, CaseRecord>) {
        let absent = Outcome {
            skip: Skip::Absent,
            skipped_by: Some("this target does not have the case".into()),
            ..Outcome::without_running(TestResult::Unsupported)
        };
        for (target, coverage) in &self.by_target {
            for case in cases.values_mut() {
                if coverage.was_asked && coverage.does_not_know(&case.id) {
                    case.outcomes
                        .entry(target.clone())
                        .or_insert_with(|| absent.clone());
                }
            }
        }
    }

    /// One problem for each set of targets that some cases lack.
    pub fn missing_pieces(&self) -> Vec<Problem> {
        let mut by_lacking: IndexMap<Vec<String>, Vec<String>> = IndexMap::new();
        for id in &self.ids {
            let lacking: Vec<String> = self
                .targets
                .iter()
                .filter(|target| !self.covers(id, target))
                .cloned()
                .collect();
            if !lacking.is_empty() {
                by_lacking.entry(lacking).or_default().push(id.clone());
            }
        }
        by_lacking
            .into_iter()
            .map(|(targets, cases)| self.missing_piece(targets, cases))
            .collect()
    }

    fn covers(&self, id: &str, target: &str) -> bool {
        self.by_target
            .get(target)
            .is_some_and(|coverage| coverage.tried.contains(id) || coverage.does_not_know(id))
    }

    fn missing_piece(&self, targets: Vec<String>, cases: Vec<String>) -> Problem {
        let mut what = count(cases.len(), "case");
        if let Some(of) = self.shards {
            let numbers: BTreeSet<u64> = cases
                .iter()
                .map(|id| Shard::holding(id, of).number)
                .collect();
            let shards = numbers
                .into_iter()
                .map(|number| Shard { number, of }.to_string());
            what += &format!(" (of shard {})", list(shards));
        }
        let problem = PieceProblem::Missing
            .with_message(format!("no piece has {what} on {}", list(&targets)))
            .with_fix("see whether that job failed, and merge again with its run");
        Problem {
            targets,
            cases,
            ..problem
        }
    }
}
