//! The dashboard's card for each finding of one test case in one run: the diff, the failed CHECK,
//! what `samebits why` traced it to, and the commands that reproduce it.

use anyhow::{Context, Result};
use indexmap::IndexSet;
use maud::{Markup, html};

use super::outputs::{Pair, Picker, Whole};
use super::site::Site;
use super::{diff, parts};
use crate::analysis::judge::judge_case;
use crate::base::text::{count, printable};
use crate::model::finding::Status;
use crate::model::kind::Kind;
use crate::model::record::{CaseRecord, Explanation, Run};
use crate::present::report::why;
use crate::present::wording::finding::FindingText;
use crate::store::history::entry::Entry;
use crate::store::history::flakes::comes_with;

const MOST_LINES: usize = 60;
const MOST_FILES: usize = 1000;

pub struct Cards<'s> {
    pub markup: Markup,
    /// Those that the cards link to.
    pub outputs: Vec<Whole<'s>>,
}

/// Whether the branch still has these findings.
#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Present,
    Past,
}

/// A stored run has a case's outputs and not its findings, so the case is judged again here. `flaky`
/// has the kinds with which the case is flaky now.
pub fn of_case<'s>(
    site: &Site,
    run: &'s Entry,
    case: usize,
    tense: Tense,
    flaky: &[Kind],
) -> Result<Cards<'s>> {
    let stored = site.findings_of(run)?;
    let record = record_of(&stored, site.case_id(case))?;
    let judged = judge_case(&stored, record, &site.history.store)?;
    let mut cards = Vec::new();
    let mut seen_pairs = Vec::new();
    for finding in &judged.findings {
        let text = FindingText::new(&judged, finding);
        let picker = Picker {
            site,
            run,
            case,
            record,
            text: &text,
        };
        let is_flaky = flaky.iter().any(|kind| comes_with(*kind, finding.kind()));
        let pill = match finding.status() {
            Status::Failing if is_flaky => html! { span.pill.wary { "flaky" } },
            Status::Failing if tense == Tense::Past => html! { span.pill.idle { "in that run" } },
            Status::Failing => html! { span.pill.bad { "failing" } },
            Status::Allowed => html! { span.pill.known { "allowed" } },
            Status::Known => html! { span.pill.known { "known" } },
        };
        cards.push(card(
            &pill,
            &text,
            &comparison(site, &text, picker.pairs()?, &mut seen_pairs),
        ));
    }
    Ok(Cards {
        markup: html! { @for card in cards { (card) } },
        outputs: seen_pairs
            .iter()
            .flatten()
            .map(|output| output.whole)
            .collect(),
    })
}

/// What `why` found of the case in `run`.
pub fn explanations(site: &Site, run: &Entry, case: usize) -> Result<Markup> {
    let stored = site.findings_of(run)?;
    Ok(html! {
        @for explanation in &record_of(&stored, site.case_id(case))?.explanations {
            article.card {
                @if let Some(kind) = explanation.kind { h3 { (parts::kind(kind)) } }
                dl.facts { (explanation_facts(explanation)) }
            }
        }
    })
}

fn record_of<'r>(run: &'r Run, id: &str) -> Result<&'r CaseRecord> {
    let mut cases = run.cases.iter();
    cases
        .find(|case| case.id == id)
        .context("the run does not have the case")
}

/// Draws the diffs of `pairs`, or failing that the finding's excerpts.
///
/// One pair of outputs may hold several kinds of difference. It is drawn for the first, and then is
/// among `seen_pairs`.
fn comparison<'s>(
    site: &Site,
    text: &FindingText<'_>,
    mut pairs: Vec<Pair<'s>>,
    seen_pairs: &mut Vec<Pair<'s>>,
) -> Markup {
    let had_pairs = !pairs.is_empty();
    pairs.retain(|pair| !seen_pairs.contains(pair));
    let is_drawn_above = had_pairs && pairs.is_empty();
    let mut diffs = Vec::new();
    let mut links = Vec::new();
    for pair in pairs {
        links.extend(
            pair.iter()
                .map(|output| (output.label.clone(), output.whole.name(site))),
        );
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
        @if !links.is_empty() {
            p.whole {
                span.muted { "The whole outputs:" }
                @for (label, link) in IndexSet::<_>::from_iter(links) { " " a href=(link) { (printable(&label)) } }
            }
        }
    }
}

fn card(pill: &Markup, text: &FindingText<'_>, comparison: &Markup) -> Markup {
    let finding = text.finding;
    html! {
        article.card.finding {
            h3 {
                (pill)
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
