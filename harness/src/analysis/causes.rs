//! Groups the findings that have one cause, so that each report tells it once.

use std::hash::Hash;

use indexmap::IndexMap;

use crate::model::finding::{Acceptance, CauseSignature, Caveat, Finding, Identity};
use crate::model::kind::Kind;
use crate::model::report::CaseReport;

/// A finding, and the case that has it.
pub type Occurrence<'a> = (&'a CaseReport, &'a Finding);

#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    kind: Kind,
    acceptance: Option<&'a Acceptance>,
    targets: &'a [String],
    cause: Cause<'a>,
}

#[derive(PartialEq, Eq, Hash)]
enum Cause<'a> {
    Signature(CauseSignature<'a>),
    /// Without a signature, findings go together only if they say exactly the same.
    Statement(Identity<'a>, &'a [Caveat]),
}

impl<'a> GroupKey<'a> {
    fn of(finding: &'a Finding) -> Self {
        let cause = match finding.signature() {
            Some(signature) => Cause::Signature(signature),
            None => Cause::Statement(finding.identity(), &finding.caveats),
        };
        Self {
            kind: finding.kind(),
            acceptance: finding.acceptance.as_ref(),
            targets: &finding.targets,
            cause,
        }
    }
}

/// Groups `findings` by cause, in order of first appearance. No group is empty.
///
/// Each comes with a mark of the caller's choice, such as its status. Findings with different marks
/// stay apart.
pub fn group<'a, Mark: Copy + Eq + Hash>(
    findings: impl Iterator<Item = (Mark, Occurrence<'a>)>,
) -> Vec<(Mark, Vec<Occurrence<'a>>)> {
    let mut groups: IndexMap<(Mark, GroupKey<'a>), Vec<Occurrence<'a>>> = IndexMap::new();
    for (mark, (case, finding)) in findings {
        groups
            .entry((mark, GroupKey::of(finding)))
            .or_default()
            .push((case, finding));
    }
    groups
        .into_iter()
        .map(|((mark, _), occurrences)| (mark, occurrences))
        .collect()
}
