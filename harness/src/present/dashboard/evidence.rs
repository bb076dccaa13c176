//! The dashboard's card for each finding of one test case in one run: the diff, the failed CHECK,
//! what `samebits why` traced it to, and the commands that reproduce it.

use anyhow::{Context, Result};
use maud::{Markup, html};

use super::outputs::{self, Pair};
use super::{diff, parts};
use crate::analysis::judge::judge_case;
use crate::base::text::{count, printable};
use crate::model::finding::Status;
use crate::model::kind::Kind;
use crate::model::record::{Blobs, Explanation, Run};
use crate::present::report::why;
use crate::present::wording::finding::FindingText;

const MOST_LINES: usize = 60;
const MOST_FILES: usize = 1000;

/// `blobs` gives the run's outputs by their hashes. A stored run has a case's outputs and not its
/// findings, so the case is judged again here.
pub fn of_case(run: &Run, id: &str, blobs: &dyn Blobs) -> Result<Markup> {
    let case = run
        .cases
        .iter()
        .find(|case| case.id == id)
        .context("the run does not have the case")?;
    let judged = judge_case(run, case, blobs)?;
    let mut cards = Vec::new();
    let mut seen_pairs = Vec::new();
    for finding in &judged.findings {
        let text = FindingText::new(&judged, finding);
        let pairs = outputs::pairs_for(case, finding, blobs)?;
        cards.push(card(&text, &comparison(&text, pairs, &mut seen_pairs)));
    }
    Ok(html! { @for card in cards { (card) } })
}

/// Draws the diffs of `pairs`, or failing that the finding's excerpts.
///
/// One pair of outputs may hold several kinds of difference. It is drawn for the first, and then is
/// among `seen_pairs`.
fn comparison(text: &FindingText<'_>, mut pairs: Vec<Pair>, seen_pairs: &mut Vec<Pair>) -> Markup {
    let had_pairs = !pairs.is_empty();
    pairs.retain(|pair| !seen_pairs.contains(pair));
    let is_drawn_above = had_pairs && pairs.is_empty();
    let mut diffs = Vec::new();
    for pair in pairs {
        if let Some(diff) = diff::draw(&pair, seen_pairs.len()) {
            diffs.push(diff);
        }
        seen_pairs.push(pair);
    }
    // A failed CHECK is shown by FileCheck's own output.
    let needs_excerpts = diffs.is_empty() && (is_drawn_above || text.finding.kind() != Kind::Check);
    html! {
        @for diff in diffs { (diff) }
        @if needs_excerpts {
            @for excerpt in &text.excerpts { (diff::excerpt_table(excerpt)) }
        }
    }
}

fn card(text: &FindingText<'_>, comparison: &Markup) -> Markup {
    let finding = text.finding;
    let (class, status) = match finding.status() {
        Status::Failing => ("bad", "failing"),
        Status::Allowed => ("known", "allowed"),
        Status::Known => ("known", "known"),
    };
    html! {
        article.card.finding {
            h3 {
                span.pill.(class) { (status) }
                " " (parts::kind(finding.kind())) " " (printable(&text.sides()))
            }
            p {
                @if let Some(location) = finding.location() {
                    code { (printable(&location.file)) ":" (location.line) } " "
                }
                (parts::prose(&text.message))
            }
            (comparison)
            @if !text.output().is_empty() {
                (parts::code_block(text.output().iter().take(MOST_LINES)))
            }
            dl.facts { (facts(text)) }
        }
    }
}

fn facts(text: &FindingText<'_>) -> Markup {
    let files = text.files(MOST_FILES);
    html! {
        @if let Some(step) = &text.step {
            dt { "Step" }
            dd { code { (printable(step)) } }
        }
        @if !files.is_empty() {
            dt { "Files" }
            dd { (parts::code_block(files.iter())) }
        }
        @if let Some(explanation) = text.explanation { (explanation_facts(explanation)) }
        (parts::fact("Likely cause", text.cause.as_deref()))
        (parts::fact("Accepted", text.reason.as_deref()))
        (parts::fact("Fix", text.fix.as_deref()))
        @if let Some(command) = &text.reproduce {
            dt { "Reproduce" }
            dd { (parts::command(command)) }
        }
        @if let Some(command) = &text.next {
            dt { "Find the cause" }
            dd { (parts::command(command)) }
        }
    }
}

fn explanation_facts(explanation: &Explanation) -> Markup {
    html! {
        (parts::fact("Pass", Some(&explanation.course.join("; "))))
        @if let Some(source) = &explanation.source {
            dt { "Source" }
            dd {
                code { (printable(&source.place())) }
                (parts::code_block(why::listing(source)))
            }
        }
        @if !explanation.candidates.is_empty() {
            dt { "Candidates" }
            dd { (parts::code_block(why::candidates(explanation))) }
        }
        @if let Some(fix) = &explanation.fix {
            dt { "Proved patch" }
            dd {
                (printable(&why::proof(fix)))
                (parts::code_block(fix.patch.lines().take(MOST_LINES)))
                @if !fix.changes.is_empty() { (parts::code_block(fix.changes.iter().take(MOST_LINES))) }
            }
        }
        @if let Some(reduced) = &explanation.reduced {
            dt { "Smallest input" }
            dd {
                @if let Some(reduction) = &explanation.reduction {
                    (printable(&count(reduction.to, &reduction.unit))) ", from " (reduction.from)
                }
                (parts::code_block(reduced.lines().take(MOST_LINES)))
            }
        }
        @if explanation.upstream == Some(true) { (parts::fact("Upstream", Some(why::UPSTREAM))) }
        @if let Some(patch) = &explanation.patch {
            dt { "Second choice" }
            dd { (why::PATCH_IS_SECOND_BEST) (parts::code_block(patch.lines().take(MOST_LINES))) }
        }
        (parts::fact("Note", Some(&explanation.notes.join("; "))))
    }
}
