//! What `samebits why` prints after it has traced a test case's finding to its cause: the case's
//! other findings, the explanation, and where the bug report is.

use crate::base::text::printable;
use crate::engine::why::Answer;
use crate::model::finding::Finding;
use crate::present::report::{entry, layout, terminal, why};

pub fn render(answer: &Answer) -> String {
    // An explanation with a `first` symptom shows the finding itself, so it is not listed twice.
    let is_explained_below = |finding: &Finding| {
        answer.explanation.as_ref().is_some_and(|explanation| {
            explanation.kind == Some(finding.kind()) && explanation.first.is_some()
        })
    };
    let mut out = String::new();
    for (mut text, ids) in
        terminal::by_cause(&answer.report, |finding| !is_explained_below(finding))
    {
        // The explanation follows, and there is no point in suggesting `why` to its user.
        text.explanation = None;
        text.next = None;
        out += &entry::of_finding(&text, &ids);
        out.push('\n');
    }
    out += &entry::of_problems(&answer.report.findings);
    out += &explanation(answer);
    if let Some(folder) = &answer.bug_report {
        out.push('\n');
        out += &layout::labelled(
            "bug report",
            Some(&printable(&folder.display().to_string())),
        );
    }
    out
}

/// The explanation alone and without colours, for a file.
pub fn for_bug_report(answer: &Answer) -> String {
    anstream::adapter::strip_str(&explanation(answer)).to_string()
}

fn explanation(answer: &Answer) -> String {
    match &answer.explanation {
        Some(explanation) => why::in_full(&answer.case, explanation),
        None => String::new(),
    }
}
