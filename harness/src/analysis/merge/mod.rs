//! Joins runs that were split by shard or by target into the run that they are pieces of.
//!
//! This is `samebits merge`. CI spreads a run over several jobs, and only the joined run can
//! compare all targets and tell whether every case was run.

mod cases;
mod coverage;
mod foreign;
#[cfg(test)]
mod tests;

use indexmap::{IndexMap, IndexSet};

use crate::base::text::list;
use crate::model::dialect::add_definitions;
use crate::model::kind::Kind;
use crate::model::piece::PieceProblem;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{CaseRecord, Run, Selection, TargetRecord};
use coverage::Coverage;
pub use foreign::remove_foreign_pieces;

const MOST_PACKAGES_NAMED: usize = 8;

/// One shard's or one target's part of a run.
pub struct Piece {
    /// Its folder, as the user named it.
    pub name: String,
    pub run: Run,
}

/// The whole run, or `None` if `pieces` is empty. `problems` are the caller's, about pieces that it
/// could not use, and become findings of the run.
pub fn join(pieces: Vec<Piece>, problems: Vec<Problem>) -> Option<Run> {
    let runs: Vec<Run> = pieces.into_iter().map(|piece| piece.run).collect();
    let coverage = Coverage::of(&runs);
    let selection = whole_selection(&runs, &coverage.targets)?;
    let mut joined = Joined {
        problems,
        ..Joined::default()
    };
    if runs
        .iter()
        .all(|run| run.partial && run.selection.is_none())
    {
        let problem =
            PieceProblem::Missing.with_message("these runs do not say what they are pieces of");
        joined
            .problems
            .push(problem.with_fix("run them again with this samebits"));
    }

    let mut runs = runs.into_iter();
    let mut whole = runs.next()?;
    joined.take_from(&mut whole);
    for mut run in runs {
        joined.take_from(&mut run);
        add_definitions(
            &mut whole.policy.ops.definitions,
            run.policy.ops.definitions,
        );
        whole.milliseconds = whole.milliseconds.saturating_add(run.milliseconds);
        whole.started = whole.started.min(run.started);
    }
    coverage.mark_absent_cases(&mut joined.cases);
    joined.problems.extend(coverage.missing_pieces());

    whole.partial = joined.problems.iter().any(|problem| {
        PieceProblem::from_stored_name(&problem.name) == Some(PieceProblem::Missing)
    });
    whole.cases = coverage
        .ids
        .iter()
        .map(|id| joined.take_case(id, &coverage.targets))
        .collect();
    whole.targets = coverage
        .targets
        .iter()
        .map(|name| joined.take_target(name))
        .collect();
    whole.findings = joined.problems;
    whole.selection = Some(selection);
    Some(whole)
}

fn whole_selection(runs: &[Run], targets: &IndexSet<String>) -> Option<Selection> {
    let first = runs.first()?.selection.as_ref();
    Some(Selection {
        cases: Vec::new(),
        targets: targets.iter().cloned().collect(),
        shard: None,
        sources: runs.iter().find_map(|run| run.selection.as_ref()?.sources),
        discovered: first
            .map(|selection| selection.discovered.clone())
            .unwrap_or_default(),
    })
}

/// Whether the record has only a name. A merged run has one for each target that no piece had.
fn is_placeholder(target: &TargetRecord) -> bool {
    target.processor.is_empty()
}

/// Whether a merge reported `problem`: a piece was missing, foreign or unreadable.
fn is_about_a_piece(problem: &Problem) -> bool {
    PieceProblem::from_stored_name(&problem.name).is_some()
}

/// What the pieces have recorded, so far.
#[derive(Default)]
struct Joined {
    cases: IndexMap<String, CaseRecord>,
    targets: IndexMap<String, TargetRecord>,
    problems: Vec<Problem>,
}

impl Joined {
    fn take_from(&mut self, run: &mut Run) {
        for case in run.cases.drain(..) {
            cases::add(&mut self.cases, case);
        }
        for target in run.targets.drain(..) {
            self.add_target(target);
        }
        for problem in run.findings.drain(..) {
            // Every shard records the same failed build. And what an earlier merge lacked, this one
            // may have.
            if !self
                .problems
                .iter()
                .any(|other| other.is_repeated_by(&problem))
                && !is_about_a_piece(&problem)
            {
                self.problems.push(problem);
            }
        }
    }

    fn add_target(&mut self, target: TargetRecord) {
        let Some(earlier) = self
            .targets
            .get_mut(&target.name)
            .filter(|earlier| !is_placeholder(earlier))
        else {
            self.targets.insert(target.name.clone(), target);
            return;
        };
        self.problems.extend(different_packages(earlier, &target));
        let was_never_prepared = earlier.packages.is_empty() && earlier.compiler.is_none();
        if was_never_prepared {
            *earlier = target;
        }
    }

    /// The case, with its outcomes in the order of `targets`. One that no piece ran has none.
    fn take_case(&mut self, id: &str, targets: &IndexSet<String>) -> CaseRecord {
        let mut case = self.cases.swap_remove(id).unwrap_or_else(|| CaseRecord {
            id: id.to_owned(),
            file: id.split_once("::").map_or("", |(_, file)| file).to_owned(),
            ..CaseRecord::default()
        });
        case.outcomes
            .sort_by_cached_key(|target, _| targets.get_index_of(target));
        case
    }

    fn take_target(&mut self, name: &str) -> TargetRecord {
        self.targets
            .swap_remove(name)
            .unwrap_or_else(|| TargetRecord {
                name: name.to_owned(),
                ..TargetRecord::default()
            })
    }
}

/// A note, if two pieces had different sysroots for one target.
fn different_packages(a: &TargetRecord, b: &TargetRecord) -> Option<Problem> {
    let mut differing = Vec::new();
    for (package, version) in &a.packages {
        if b.packages
            .get(package)
            .is_some_and(|other| other != version)
        {
            differing.push(package);
        }
    }
    if differing.is_empty() {
        return None;
    }
    let message = format!(
        "the pieces ran with different versions of {}",
        list(differing.iter().take(MOST_PACKAGES_NAMED))
    );
    Some(
        Problem::error(Kind::Dependency, "sysroot", message)
            .on(&b.name)
            .with_severity(Severity::Note),
    )
}
