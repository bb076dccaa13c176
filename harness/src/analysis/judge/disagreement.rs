//! Makes one finding of each kind of difference between a case's targets.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A step is one run of a tool in the case's script, and a place is the step, file or
//! output in which a difference shows.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;

use super::cause;
use super::divergence::{Divergence, How, divergences};
use crate::analysis::compare::classify;
use crate::analysis::compare::excerpt::first_differences;
use crate::analysis::diagnose::failure::{culprit, unexpected_crash};
use crate::base::text::list;
use crate::model::difference::{Clue, Difference};
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Course, Detail, Disagreement, Discrepancy, Finding, Place};
use crate::model::kind::Kind;
use crate::model::policy::Policy;
use crate::model::record::{Blobs, CaseRecord, Group, Run, TargetRecord, TestResult, transcript};

/// One difference between two groups of targets.
struct Mismatch {
    place: Option<Place>,
    kind: Kind,
    discrepancy: Discrepancy,
    clue: Clue,
    excerpt: Excerpt,
}

impl Mismatch {
    fn of_output(place: Option<Place>, difference: Difference) -> Self {
        Self {
            place,
            kind: difference.kind,
            discrepancy: Discrepancy::of_output(&difference),
            clue: difference.clue,
            excerpt: difference.excerpt,
        }
    }

    /// A difference in the course that the script took, such as an exit status, and not in an
    /// output.
    fn of_course(place: Option<Place>, course: Course, excerpt: Excerpt) -> Self {
        Self {
            place,
            kind: Kind::Structure,
            discrepancy: Discrepancy::Course(course),
            clue: Clue::None,
            excerpt,
        }
    }
}

/// The mismatches of one kind: the first, and every group that has one.
struct MismatchesOfKind {
    first: Mismatch,
    groups: Vec<Vec<String>>,
    excerpts: Vec<Excerpt>,
}

/// Targets with equal outputs form a group. The reference is the first group whose tools did not
/// fail, and each other group is compared with it.
///
/// `unstable` is given for an unstable case: the places that change from run to run, and so prove
/// nothing.
pub fn findings(
    run: &Run,
    case: &CaseRecord,
    unstable: Option<&HashSet<Place>>,
    blobs: &dyn Blobs,
) -> Result<Vec<Finding>> {
    let groups = case.groups();
    let Some(reference) = groups
        .iter()
        .find(|group| !tool_failed(group))
        .or(groups.first())
    else {
        return Ok(Vec::new());
    };
    let mut by_kind: IndexMap<Kind, MismatchesOfKind> = IndexMap::new();
    for group in groups
        .iter()
        .filter(|group| group.targets != reference.targets)
    {
        for mismatch in mismatches(reference, group, unstable, &run.policy, blobs)? {
            let excerpt = mismatch
                .excerpt
                .clone()
                .between(&list(&reference.targets), &list(&group.targets));
            let of_kind = by_kind
                .entry(mismatch.kind)
                .or_insert_with(|| MismatchesOfKind {
                    first: mismatch,
                    groups: vec![reference.targets.clone()],
                    excerpts: Vec::new(),
                });
            if !of_kind.groups.contains(&group.targets) {
                of_kind.groups.push(group.targets.clone());
                if !excerpt.rows.is_empty() {
                    of_kind.excerpts.push(excerpt);
                }
            }
        }
    }
    let is_equivalent = by_kind.keys().all(|kind| kind.is_equivalent());
    Ok(by_kind
        .into_values()
        .map(|of_kind| finding(of_kind, is_equivalent, &run.targets))
        .collect())
}

/// The finding for a difference between two files, with no targets behind them.
pub fn between_files(difference: Difference, left_name: &str, right_name: &str) -> Finding {
    let first = Mismatch::of_output(None, difference);
    let excerpts = vec![first.excerpt.clone().between(left_name, right_name)];
    // `diff` says whether the files are equivalent once, after all of their differences.
    let is_equivalent = false;
    finding(
        MismatchesOfKind {
            first,
            groups: Vec::new(),
            excerpts,
        },
        is_equivalent,
        &[],
    )
}

fn finding(mismatches: MismatchesOfKind, is_equivalent: bool, targets: &[TargetRecord]) -> Finding {
    let MismatchesOfKind {
        first,
        groups,
        excerpts,
    } = mismatches;
    let sides: Vec<Vec<&TargetRecord>> = groups
        .iter()
        .map(|group| {
            targets
                .iter()
                .filter(|target| group.contains(&target.name))
                .collect()
        })
        .collect();
    let differing = groups.iter().skip(1).flatten().cloned().collect();
    let disagreement = Disagreement {
        kind: first.kind,
        discrepancy: first.discrepancy,
        cause: cause::likely_cause(first.kind, first.clue, &sides),

        groups,
        excerpts,
        is_equivalent,
    };
    Finding {
        place: first.place,
        ..Finding::new(Detail::TargetsDiffer(disagreement), differing)
    }
}

/// A tool that failed has a finding of its own, and no output worth comparing with a whole one.
fn tool_failed(group: &Group<'_>) -> bool {
    let has_crashed = unexpected_crash(group.observed).is_some();
    match group.outcome.result {
        TestResult::Xfail => false,
        TestResult::Fail => has_crashed || culprit(group.observed).is_some(),
        _ => has_crashed,
    }
}

/// The differences between two groups, without those that a failure, an instability or an earlier
/// difference accounts for.
fn mismatches(
    left: &Group<'_>,
    right: &Group<'_>,
    unstable: Option<&HashSet<Place>>,
    policy: &Policy,
    blobs: &dyn Blobs,
) -> Result<Vec<Mismatch>> {
    // A failure explains why a script went no further.
    let either_failed = [left, right]
        .into_iter()
        .any(|group| group.outcome.result.is_failure() || tool_failed(group));
    let only_one_tool_failed = tool_failed(left) != tool_failed(right);

    let mut found = Vec::new();
    for divergence in divergences(left.observed, right.observed) {
        let is_cut_short = only_one_tool_failed && !divergence.is_complete;
        let is_unstable = unstable.is_some_and(|places| places.contains(&divergence.place));
        if is_cut_short || is_unstable || is_consequence(&divergence, &found, policy) {
            continue;
        }
        let place = Some(divergence.place);
        match divergence.how {
            How::Contents(a, b) => {
                for difference in classify(&blobs.get(a)?, &blobs.get(b)?, &policy.ops) {
                    found.push(Mismatch::of_output(place.clone(), difference));
                }
            }
            How::Course(_) if either_failed => {}
            How::Course(course) => {
                found.push(Mismatch::of_course(place, course, Excerpt::default()))
            }
        }
    }

    // The hashes differ, so there must be a finding even if no step or file accounts for it.
    if found.is_empty() && !either_failed && unstable.is_none() {
        let whole = |group: &Group<'_>| transcript(group.outcome.result, group.observed, blobs);
        let course = Course::ResultsDiffer([left.outcome.result, right.outcome.result]);
        found.push(Mismatch::of_course(
            None,
            course,
            first_differences(&whole(left)?, &whole(right)?),
        ));
    }
    Ok(found)
}

/// A step that was given different input only repeats an earlier difference. But if all the earlier
/// ones are allowed, it is compared all the same: an allowed kind must not hide another.
fn is_consequence(divergence: &Divergence, earlier: &[Mismatch], policy: &Policy) -> bool {
    let all_are_allowed = !earlier.is_empty()
        && earlier
            .iter()
            .all(|mismatch| policy.allow.contains(&mismatch.kind));
    divergence.has_other_input && !all_are_allowed
}
