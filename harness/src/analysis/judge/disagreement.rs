//! Makes one finding of each kind of difference between a case's targets.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A step is one run of a tool in the case's script.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::mismatch::{Comparer, Mismatch};
use super::{cause, sides};
use crate::base::text::list;
use crate::model::difference::Difference;
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Caveat, Detail, Disagreement, Finding, Site};
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Run, TargetRecord};

/// The mismatches of one kind: the first, and every group that has one.
struct MismatchesOfKind {
    first: Mismatch,
    groups: Vec<Vec<String>>,
    excerpts: Vec<Excerpt>,
    sites: Vec<Site>,
}

#[derive(Default)]
struct ByKind(IndexMap<Kind, MismatchesOfKind>);

impl ByKind {
    fn add(&mut self, mismatch: Mismatch) {
        let site = mismatch.site.clone();
        let left = mismatch.compared_with.clone();
        let excerpt = mismatch.excerpt.clone();
        let of_kind = self.0.entry(site.kind).or_insert(MismatchesOfKind {
            first: mismatch,
            groups: Vec::new(),
            excerpts: Vec::new(),
            sites: Vec::new(),
        });
        if !of_kind.groups.contains(&left) {
            of_kind.groups.push(left.clone());
        }
        if !of_kind.groups.contains(&site.targets) {
            of_kind.groups.push(site.targets.clone());
            if !excerpt.rows.is_empty() {
                let labelled = excerpt.between(&list(&left), &list(&site.targets));
                of_kind.excerpts.push(labelled);
            }
        }
        of_kind.sites.push(site);
    }
}

/// Every step and stream is judged. But what was made from different input is likely to repeat an
/// earlier difference, so while that one fails the run, it becomes part of that finding.
pub fn findings(run: &Run, case: &CaseRecord, comparer: &Comparer<'_>) -> Result<Vec<Finding>> {
    let sides = sides::of_case(case, comparer.noise, comparer.blobs)?;
    let is_accepted = |kind| run.policy.accepts(&case.id, kind);
    let mut by_kind = ByKind::default();
    let mut followers = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        let mut leader = None;
        for mismatch in comparer.mismatches(side, &sides[..index])? {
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
        if by_kind.0.contains_key(&kind) || is_accepted(kind) {
            by_kind.add(mismatch);
        } else {
            by_kind.0[&leader].sites.push(mismatch.site);
        }
    }

    let mut sites = by_kind.0.values().flat_map(|of_kind| &of_kind.sites);
    let is_equivalent = sites.all(|site| site.kind.is_equivalent());
    let kinds = by_kind.0.into_values();
    Ok(kinds
        .map(|of_kind| finding(of_kind, is_equivalent, &run.targets))
        .collect())
}

/// The finding for a difference between two files, with no targets behind them.
pub fn between_files(difference: Difference, left_name: &str, right_name: &str) -> Finding {
    let first = Mismatch::of_output(difference);
    let excerpts = vec![first.excerpt.clone().between(left_name, right_name)];
    // `diff` says whether the files are equivalent once, after all of their differences.
    let is_equivalent = false;
    finding(
        MismatchesOfKind {
            first,
            groups: Vec::new(),
            excerpts,
            sites: Vec::new(),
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
        sites,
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
    let kind = first.site.kind;
    let differing = groups.iter().skip(1).flatten().cloned().collect();
    let disagreement = Disagreement {
        kind,
        discrepancy: first.discrepancy,
        cause: cause::likely_cause(kind, first.clue, &sides),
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
