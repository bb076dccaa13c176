//! Compares a case's outputs with its goldens, the expected outputs that `bless` saved.
//!
//! A case is one test, or one command on one input. It runs on each target, a build of the compiler
//! under test. A group is the targets on which it did the same, and a transcript is its result and
//! outputs as one text.

use anyhow::Result;

use crate::analysis::compare::excerpt::first_differences;
use crate::base::text::list;
use crate::base::text::saved::{self, Form};
use crate::model::excerpt::Excerpt;
use crate::model::finding::{Detail, Deviation, Finding, GoldenMismatch};
use crate::model::record::{Blobs, CaseRecord, TestResult, transcript};

/// `others` are the case's other findings. If one of them already fails the case, a golden finding
/// adds something only if no target matches its golden, or if the goldens pin an accepted
/// difference, which may have changed.
pub fn finding(
    case: &CaseRecord,
    others: &[Finding],
    blobs: &dyn Blobs,
) -> Result<Option<Finding>> {
    let Some(goldens) = &case.goldens else {
        return Ok(None);
    };
    let pinned = || others.iter().filter(|finding| finding.is_in_transcript());
    let already_fails = pinned().any(Finding::is_failing);
    let pins_accepted = pinned().any(|finding| !finding.is_failing());
    let mut mismatch = GoldenMismatch::default();
    let mut targets = Vec::new();
    let mut any_target_matches = false;
    for group in case.groups() {
        // An accepted failure is pinned like any other output.
        if already_fails && !pins_accepted && group.outcome.result != TestResult::Pass {
            continue;
        }
        let (matching, differing): (Vec<String>, Vec<String>) =
            group.targets.into_iter().partition(|target| {
                case.golden_for(target).map(|golden| golden.sha256) == group.outcome.sha256
            });
        any_target_matches |= !matching.is_empty();
        if let Some(golden) = differing.iter().find_map(|target| case.golden_for(target)) {
            let expected = blobs.get(golden.sha256)?;
            let actual = transcript(group.outcome.result, group.observed, blobs)?;
            let (deviation, excerpt) = compare(golden.path.clone(), expected, &actual);
            mismatch.deviations.push(deviation);
            mismatch
                .excerpts
                .extend(excerpt.map(|excerpt| excerpt.between(&golden.path, &list(&differing))));
        }
        targets.extend(differing);
    }
    let adds_nothing =
        already_fails && (goldens.is_empty() || (any_target_matches && !pins_accepted));
    if targets.is_empty() || adds_nothing {
        return Ok(None);
    }
    Ok(Some(Finding::new(Detail::Golden(mismatch), targets)))
}

/// How `actual` deviates from the golden at `path`. There is no excerpt where only the saved form
/// differs, such as the line endings, as it would show two equal sides.
fn compare(path: String, mut expected: Vec<u8>, actual: &[u8]) -> (Deviation, Option<Excerpt>) {
    let actual_form = Form::of(actual);
    if let Some(form) = Form::of(&expected)
        && Some(form) != actual_form
    {
        // From here on, the golden is as `bless` wrote it.
        expected = saved::plain(&expected).into_owned();
        if expected == actual {
            return (Deviation::GoldenSavedAs { path, form }, None);
        }
    } else if let Some(form) = actual_form
        && expected == *saved::plain(actual)
    {
        return (Deviation::OutputSavedAs { path, form }, None);
    }
    let deviation = if trimmed_lines(&expected).eq(trimmed_lines(actual)) {
        Deviation::TrailingWhitespace { path }
    } else {
        Deviation::Contents { path }
    };
    (deviation, Some(first_differences(&expected, actual)))
}

fn trimmed_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.trim_ascii_end()
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii_end)
}
