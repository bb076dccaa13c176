//! Holds a case's outputs against its goldens.

use anyhow::Result;

use crate::base::text::saved::{self, Form};
use crate::base::text::{list, quote};
use crate::model::excerpt::Excerpt;
use crate::model::finding::Finding;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Golden, TestResult, transcript};

const KEEP_AS_THEY_ARE: &str = "add `*.golden -text` to .gitattributes";

/// `disputed` says that the targets' disagreement already fails the case. A golden finding then
/// adds something only if no target matches.
pub fn finding(case: &CaseRecord, disputed: bool, blobs: &dyn Blobs) -> Result<Option<Finding>> {
    let Some(goldens) = &case.goldens else {
        return Ok(None);
    };
    let golden_of = |target: &String| -> Option<&Golden> {
        let own = goldens
            .iter()
            .find(|golden| golden.targets.contains(target));
        own.or_else(|| goldens.iter().find(|golden| golden.targets.is_empty()))
    };
    let mut finding = Finding::new(Kind::Golden, Vec::new(), "there is no golden");
    finding.fix = Some(format!(
        "if the output is right: samebits bless {}",
        quote(&case.id)
    ));
    let mut any_matches = false;
    // An accepted failure is pinned too; one that fails the case has said enough.
    for group in case
        .groups()
        .iter()
        .filter(|group| !disputed || group.outcome.result == TestResult::Pass)
    {
        let (matching, differing): (Vec<&String>, Vec<&String>) =
            group.targets.iter().partition(|target| {
                golden_of(target).map(|golden| golden.sha256) == group.outcome.sha256
            });
        any_matches |= !matching.is_empty();
        finding.targets.extend(differing.iter().copied().cloned());
        let Some(golden) = differing.iter().find_map(|target| golden_of(target)) else {
            continue;
        };

        let (expected, actual) = (
            blobs.get(golden.sha256)?,
            transcript(group.outcome.result, group.observed, blobs)?,
        );
        // The rest of the difference, once the golden is as `bless` wrote it.
        let form = Form::of(&expected).filter(|form| Some(*form) != Form::of(&actual));
        let expected = if form.is_some() {
            saved::plain(&expected).into_owned()
        } else {
            expected
        };
        let (path, bless) = (&golden.path, format!("samebits bless {}", quote(&case.id)));
        finding.message = match (form, Form::of(&actual)) {
            (Some(form), _) if expected == actual => {
                finding.fix = Some(format!(
                    "{KEEP_AS_THEY_ARE}, then check the goldens out again or run: {bless}"
                ));
                format!(
                    "{path} {}, and is otherwise the same as the output",
                    form.description()
                )
            }
            (None, Some(form)) if expected == *saved::plain(&actual) => {
                finding.fix = Some(format!(
                    "if the input or the tool is meant to be so, {KEEP_AS_THEY_ARE} and run: {bless}"
                ));
                format!(
                    "the output {}, and is otherwise the same as {path}",
                    form.description()
                )
            }
            _ => {
                finding
                    .excerpts
                    .push(Excerpt::of(&expected, &actual).between("golden", &list(differing)));
                let how = if are_same_when_trimmed(&expected, &actual) {
                    " only in white space at the ends of lines, which editors change"
                } else {
                    ""
                };
                format!("the output differs from {path}{how}")
            }
        };
    }
    finding.signature = finding.excerpts.first().map(Excerpt::gist);
    let is_news = !disputed || (!any_matches && !goldens.is_empty());
    Ok((!finding.targets.is_empty() && is_news).then_some(finding))
}

fn are_same_when_trimmed(left: &[u8], right: &[u8]) -> bool {
    let lines = |text| {
        <[u8]>::trim_ascii_end(text)
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii_end)
    };
    lines(left).eq(lines(right))
}
