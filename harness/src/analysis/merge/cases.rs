//! Joins what several pieces of a split run, such as its shards, recorded of one case.

use indexmap::IndexMap;

use crate::analysis::judge::stderr::is_repeat;
use crate::model::record::{CaseRecord, Outcome, Rerun};

/// Adds one piece's record of a case to `cases`, which is keyed by id. A record has an outcome for
/// each target, and its groups are the sets of targets that gave the same output.
pub fn add(cases: &mut IndexMap<String, CaseRecord>, mut case: CaseRecord) {
    let Some(joined) = cases
        .get_mut(&case.id)
        .filter(|joined| !joined.outcomes.is_empty())
    else {
        cases.insert(case.id.clone(), case);
        return;
    };
    let most_groups_in_a_piece = count_groups(joined).max(count_groups(&case)).max(1);
    for (target, outcome) in case.outcomes {
        let reruns = case.reruns.remove(&target).unwrap_or_default();
        add_target(
            joined,
            target,
            TargetRuns {
                first: outcome,
                reruns,
            },
        );
    }
    joined.explanations.extend(case.explanations);
    joined.saved_as = joined.saved_as.or(case.saved_as);
    // A piece reruns a case whose targets disagree, to make sure. A disagreement that shows only
    // between pieces has had no such rerun.
    if case.differs_only_when_merged || count_groups(joined) > most_groups_in_a_piece {
        joined.differs_only_when_merged = true;
    }
}

fn count_groups(case: &CaseRecord) -> usize {
    let mut groups: Vec<&Outcome> = Vec::new();
    for outcome in case.outcomes.values() {
        if outcome.finished().is_some() && !groups.iter().any(|other| is_repeat(other, outcome)) {
            groups.push(outcome);
        }
    }
    groups.len()
}

/// What one piece recorded of a case on one target.
struct TargetRuns {
    first: Outcome,
    reruns: Vec<Rerun>,
}

fn add_target(case: &mut CaseRecord, target: String, mut runs: TargetRuns) {
    if let Some(first) = case.outcomes.get(&target) {
        let earlier = TargetRuns {
            first: first.clone(),
            reruns: case.reruns.remove(&target).unwrap_or_default(),
        };
        runs = overlap(earlier, runs);
    }
    if !runs.reruns.is_empty() {
        case.reruns.insert(target.clone(), runs.reruns);
    }
    case.outcomes.insert(target, runs.first);
}

/// Where two pieces ran one case on the same target, one outcome becomes a rerun of the other, so
/// that a disagreement is not lost.
fn overlap(earlier: TargetRuns, later: TargetRuns) -> TargetRuns {
    let (mut kept, other) = if precedence(&later.first) < precedence(&earlier.first) {
        (later, earlier)
    } else {
        (earlier, later)
    };
    if other.first.agrees_with(&kept.first) {
        kept.reruns.extend(other.reruns);
    }
    let differently = if is_repeat(&kept.first, &other.first) {
        None
    } else {
        Some(Box::new(other.first))
    };
    kept.reruns.push(Rerun {
        variation: None,
        is_shaken: false,
        has_moving_addresses: false,
        differently,
    });
    kept
}

/// Of two outcomes, the one with the lesser key is reported, in whatever order the pieces came.
/// First is what could not be tested, then what ran to its end, and then what was observed.
fn precedence(outcome: &Outcome) -> impl Ord + use<> {
    let is_unobserved = outcome.steps().iter().any(|step| step.activity.is_none());
    (
        !outcome.result.is_undecided(),
        outcome.finished().is_none(),
        is_unobserved,
    )
}
