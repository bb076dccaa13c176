//! Holds a case's outputs against its goldens.

use anyhow::Result;

use crate::compare::Excerpt;
use crate::finding::{Finding, Kind};
use crate::record::{Blobs, CaseRecord, Golden, TestResult, transcript};
use crate::text::{list, quote};

/// `disputed` says that the targets' disagreement already fails the case. A golden finding then
/// adds something only if no target matches.
pub fn finding(case: &CaseRecord, disputed: bool, blobs: &dyn Blobs) -> Result<Option<Finding>> {
    let Some(goldens) = &case.goldens else { return Ok(None) };
    let golden_of = |target: &String| -> Option<&Golden> {
        let own = goldens.iter().find(|golden| golden.targets.contains(target));
        own.or_else(|| goldens.iter().find(|golden| golden.targets.is_empty()))
    };
    let mut finding = Finding::new(Kind::Golden, Vec::new(), "there is no golden");
    finding.fix = Some(format!("if the output is right: samebits bless {}", quote(&case.id)));
    let mut any_matches = false;
    // An accepted failure is pinned too; one that fails the case has said enough.
    for group in case.groups().iter().filter(|group| !disputed || group.outcome.result == TestResult::Pass) {
        let (matching, differing): (Vec<&String>, Vec<&String>) = group
            .targets
            .iter()
            .partition(|target| golden_of(target).map(|golden| golden.sha256) == group.outcome.sha256);
        any_matches |= !matching.is_empty();
        finding.targets.extend(differing.iter().copied().cloned());
        let Some(golden) = differing.iter().find_map(|target| golden_of(target)) else { continue };

        let (expected, actual) = (blobs.get(golden.sha256)?, transcript(group.outcome.result, group.observed, blobs)?);
        finding.message = format!("the output differs from {}", golden.path);
        if pattern!(regex::bytes::Regex, "\r\n").replace_all(&expected, b"\n") == actual {
            finding.message = format!("{} has CRLF line endings, and the output has LF", golden.path);
            finding.fix = Some("add `*.golden -text` to .gitattributes and check the goldens out again".into());
        } else {
            finding.excerpts.push(Excerpt::of(&expected, &actual).between("golden", &list(differing)));
        }
    }
    finding.signature = finding.excerpts.first().map(Excerpt::gist);
    let is_news = !disputed || (!any_matches && !goldens.is_empty());
    Ok((!finding.targets.is_empty() && is_news).then_some(finding))
}
