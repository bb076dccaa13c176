//! Groups the findings that have one cause, so that each report tells it once.

use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::model::finding::{
    Acceptance, CauseSignature, Caveat, Detail, Finding, Identity, LikelyCause,
};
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
    /// The same targets may be divided in ways that point to different causes.
    likely_cause: Option<&'a LikelyCause>,
    /// If nothing tells where the bug is: the words of the command in which it showed.
    command: Option<Vec<&'a str>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Cause<'a> {
    Signature(CauseSignature<'a>),
    /// Without a signature, findings go together only if they say exactly the same.
    Statement(Identity<'a>, &'a [Caveat], BTreeSet<String>),
}

impl<'a> GroupKey<'a> {
    fn of(case: &CaseReport, finding: &'a Finding) -> Self {
        let cause = match finding.signature() {
            Some(signature) => Cause::Signature(signature),
            None => Cause::Statement(finding.identity(), &finding.caveats, finding.complaint()),
        };
        Self {
            kind: finding.kind(),
            acceptance: finding.acceptance.as_ref(),
            targets: &finding.targets,
            cause,
            likely_cause: match &finding.detail {
                Detail::TargetsDiffer(disagreement) => Some(&disagreement.cause),
                _ => None,
            },
            command: match &finding.place {
                Some(place) if says_little(finding) => {
                    place.command().map(|command| without_files(command, case))
                }
                _ => None,
            },
        }
    }
}

/// Whether unrelated bugs would have this finding's signature too.
fn says_little(finding: &Finding) -> bool {
    match &finding.detail {
        Detail::Unstable(instability) => instability.varies_with.is_empty(),
        _ => finding
            .crash()
            .is_some_and(|crash| crash.function.is_none()),
    }
}

/// The words of `command` that stay the same from input to input.
fn without_files<'a>(command: &'a str, case: &CaseReport) -> Vec<&'a str> {
    let input = case.file.rsplit('/').next().unwrap_or(&case.file);
    let is_file = |word: &str| word.contains('/') || word.contains(input);
    Vec::from_iter(command.split(' ').filter(|word| !is_file(word)))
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
            .entry((mark, GroupKey::of(case, finding)))
            .or_default()
            .push((case, finding));
    }
    groups
        .into_iter()
        .map(|((mark, _), occurrences)| (mark, occurrences))
        .collect()
}
