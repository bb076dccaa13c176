//! Makes one finding of each kind of difference between a case's targets.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A step is one run of a tool in the case's script.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::agreement::{self, Compared};
use super::mismatch::{Comparer, Mismatch};
use super::{cause, sides};
use crate::base::text::list;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Caveat, Detail, Disagreement, Finding, LikelyCause, Site};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Run};

/// The mismatches of one kind: the first, and every group that has one.
struct MismatchesOfKind {
    first: Mismatch,
    groups: Vec<Vec<String>>,
    excerpts: Vec<Excerpt>,
    sites: Vec<Site>,
}

struct ByKind {
    /// The targets that agree in all that is compared.
    groups: Vec<Vec<String>>,
    kinds: IndexMap<Kind, MismatchesOfKind>,
}

impl ByKind {
    fn add(&mut self, mismatch: &Mismatch) {
        let left = self.group_of(&mismatch.compared_with);
        let right = self.group_of(&mismatch.site.targets);
        let of_kind = self.kinds.entry(mismatch.site.kind);
        let of_kind = of_kind.or_insert_with(|| MismatchesOfKind {
            first: mismatch.clone(),
            groups: Vec::new(),
            excerpts: Vec::new(),
            sites: Vec::new(),
        });
        if !of_kind.groups.contains(&left) {
            of_kind.groups.push(left.clone());
        }
        if !of_kind.groups.contains(&right) {
            if !mismatch.excerpt.rows.is_empty() {
                let excerpt = mismatch.excerpt.clone();
                let labelled = excerpt.between(&list(&left), &list(&right));
                of_kind.excerpts.push(labelled);
            }
            of_kind.groups.push(right);
        }
        of_kind.sites.push(mismatch.site.clone());
    }

    fn group_of(&self, side: &[String]) -> Vec<String> {
        let has_side = |group: &&Vec<String>| side.iter().all(|target| group.contains(target));
        self.groups
            .iter()
            .find(has_side)
            .map_or(side, Vec::as_slice)
            .to_vec()
    }
}

/// Every step and stream is judged. But what was made from different input is likely to repeat an
/// earlier difference, so while that one fails the run, it becomes part of that finding.
pub fn findings(run: &Run, case: &CaseRecord, comparer: &Comparer<'_>) -> Result<Vec<Finding>> {
    let sides = compare_sides(case, comparer)?;
    let mut groups = agreement::groups(&sides, comparer)?;
    for group in &mut groups {
        group.sort_by_key(|target| case.outcomes.get_index_of(target));
    }
    let is_accepted = |kind| run.policy.accepts(&case.id, kind);
    let mut by_kind = ByKind {
        groups,
        kinds: IndexMap::new(),
    };
    let mut followers = Vec::new();
    for side in &sides {
        let mut leader = None;
        for mismatch in &side.mismatches {
            let kind = mismatch.site.kind;
            if let Some(leader) = leader
                && mismatch.has_other_input
            {
                followers.push((leader, mismatch));
                continue;
            }
            if leader.is_none() && !is_accepted(kind) {
                leader = Some(kind);
            }
            by_kind.add(mismatch);
        }
    }
    for (leader, mismatch) in followers {
        let kind = mismatch.site.kind;
        if by_kind.kinds.contains_key(&kind) || is_accepted(kind) {
            by_kind.add(mismatch);
        } else {
            by_kind.kinds[&leader].sites.push(mismatch.site.clone());
        }
    }

    let mut sites = by_kind.kinds.values().flat_map(|of_kind| &of_kind.sites);
    let is_equivalent = sites.all(|site| site.kind.is_equivalent());
    let mut findings = Vec::new();
    for of_kind in by_kind.kinds.into_values() {
        let records = |group: Vec<String>| {
            let targets = run.targets.iter();
            Vec::from_iter(targets.filter(|target| group.contains(&target.name)))
        };
        let groups = agreement::regarding(&of_kind.first, &sides);
        let cause = cause::likely_cause(
            &of_kind.first,
            &Vec::from_iter(groups.into_iter().map(records)),
        );
        findings.push(finding(of_kind, is_equivalent, cause));
    }
    Ok(findings)
}

fn compare_sides<'a>(case: &'a CaseRecord, comparer: &Comparer<'_>) -> Result<Vec<Compared<'a>>> {
    let sides = sides::of_case(case, comparer.noise, comparer.blobs)?;
    let mut mismatches = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        mismatches.push(comparer.mismatches(side, &sides[..index])?);
    }
    let both = sides.into_iter().zip(mismatches);
    Ok(Vec::from_iter(
        both.map(|(side, mismatches)| Compared { side, mismatches }),
    ))
}

/// The finding for a difference between two files, with no targets behind them.
pub fn between_files(difference: Difference, left_name: &str, right_name: &str) -> Finding {
    let first = Mismatch::of_output(difference);
    let excerpts = vec![first.excerpt.clone().between(left_name, right_name)];
    // `diff` says whether the files are equivalent once, after all of their differences.
    let is_equivalent = false;
    let cause = cause::likely_cause(&first, &[]);
    finding(
        MismatchesOfKind {
            first,
            groups: Vec::new(),
            excerpts,
            sites: Vec::new(),
        },
        is_equivalent,
        cause,
    )
}

fn finding(mismatches: MismatchesOfKind, is_equivalent: bool, cause: LikelyCause) -> Finding {
    let MismatchesOfKind {
        first,
        groups,
        excerpts,
        sites,
    } = mismatches;
    let kind = first.site.kind;
    let differing = groups.iter().skip(1).flatten().cloned().collect();
    let disagreement = Disagreement {
        kind,
        discrepancy: first.discrepancy,
        cause,
        groups,
        excerpts,
        is_equivalent,
    };
    let mut later_kinds: IndexSet<Kind> = sites.iter().map(|site| site.kind).collect();
    later_kinds.shift_remove(&kind);
    let mut caveats = Vec::new();
    if !later_kinds.is_empty() {
        caveats.push(Caveat::FollowedBy(Vec::from_iter(later_kinds)));
    }
    Finding {
        place: first.site.place,
        sites,
        caveats,
        ..Finding::new(Detail::TargetsDiffer(disagreement), differing)
    }
}
