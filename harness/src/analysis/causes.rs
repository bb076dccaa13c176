//! Groups the findings that have one cause, so that each report tells it once.

use std::hash::Hash;

use indexmap::IndexMap;

use crate::analysis::judge::{CaseReport, Report};
use crate::model::finding::Finding;

pub type Occurrence<'a> = (&'a CaseReport, &'a Finding);

pub fn findings(report: &Report) -> impl Iterator<Item = Occurrence<'_>> {
    report
        .cases
        .iter()
        .flat_map(|case| case.findings.iter().map(move |finding| (case, finding)))
}

/// Findings with different marks stay apart. No group is empty.
pub fn group<'a, Mark: Copy + Eq + Hash>(
    findings: impl Iterator<Item = (Mark, &'a CaseReport, &'a Finding)>,
) -> Vec<(Mark, Vec<Occurrence<'a>>)> {
    let mut groups: IndexMap<_, Vec<Occurrence<'a>>> = IndexMap::new();
    for (mark, case, each) in findings {
        // An excerpt is the case's own, so without a signature such findings stay apart.
        let cause = each
            .signature
            .as_ref()
            .unwrap_or(if each.excerpts.is_empty() {
                &each.message
            } else {
                &case.id
            });
        groups
            .entry((
                mark,
                each.status,
                each.kind,
                &each.targets,
                cause,
                &each.reason,
            ))
            .or_default()
            .push((case, each));
    }
    groups
        .into_iter()
        .map(|((mark, ..), all)| (mark, all))
        .collect()
}
