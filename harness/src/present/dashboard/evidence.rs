//! A case's findings in one run: the diff, the failed CHECK, what `why` found, and the commands.

use anyhow::{Context, Result};
use maud::{Markup, html};

use super::{diff, parts};
use crate::analysis::judge::divergence::{How, divergences};
use crate::analysis::judge::judge_case;
use crate::base::text::{count, list, printable};
use crate::model::finding::{Finding, Status};
use crate::model::kind::Kind;
use crate::model::record::{Blobs, CaseRecord, Explanation, Observation, Outcome, Run, transcript};
use crate::present::report::why;
use crate::present::wording::finding::FindingText;

const MOST_LINES: usize = 60;

/// Each side's name and output.
type Pair = [(String, Vec<u8>); 2];

pub fn of_case(run: &Run, id: &str, blobs: &dyn Blobs) -> Result<Markup> {
    let case = run
        .cases
        .iter()
        .find(|case| case.id == id)
        .context("the run does not have the case")?;
    let (mut cards, mut drawn) = (Vec::new(), Vec::new());
    let judged = judge_case(run, case, blobs)?;
    for finding in &judged.findings {
        let text = FindingText::new(&judged, finding);
        // Several kinds of difference may be in one pair of outputs.
        let mut pairs = outputs(case, finding, blobs)?;
        let was_drawn = !pairs.is_empty() && pairs.iter().all(|pair| drawn.contains(pair));
        pairs.retain(|pair| !drawn.contains(pair));
        let diffs: Vec<Markup> = pairs
            .iter()
            .enumerate()
            .filter_map(|(index, pair)| diff::draw(pair, drawn.len() + index))
            .collect();
        let needs_excerpts = diffs.is_empty() && (was_drawn || finding.kind() != Kind::Check);
        cards.push(card(
            &text,
            &html! {
                @for each in diffs { (each) }
                @if needs_excerpts { @for each in &text.excerpts { (diff::excerpt(each)) } }
            },
        ));
        drawn.extend(pairs);
    }
    Ok(html! { @for card in cards { (card) } })
}

fn outputs(case: &CaseRecord, finding: &Finding, blobs: &dyn Blobs) -> Result<Vec<Pair>> {
    let observed = |target: &String| case.outcomes.get(target).and_then(Outcome::finished);
    let pair = |left: (String, Option<&Observation>),
                right: (String, Option<&Observation>)|
     -> Option<Result<Pair>> {
        let contents = divergences(left.1?, right.1?)
            .into_iter()
            .filter_map(|each| match each.how {
                How::Contents(a, b) => Some((Some(&each.place) != finding.place.as_ref(), a, b)),
                How::Course(_) => None,
            });
        let (_, a, b) = contents.min_by_key(|(is_elsewhere, ..)| *is_elsewhere)?;
        Some(
            blobs
                .get(a)
                .and_then(|a| Ok([(left.0, a), (right.0, blobs.get(b)?)])),
        )
    };
    let side = |group: &Vec<String>| (list(group), group.first().and_then(observed));
    match (
        finding.kind(),
        finding.groups().split_first(),
        finding.targets.first(),
    ) {
        (_, Some((reference, others)), _) => others
            .iter()
            .filter_map(|group| pair(side(reference), side(group)))
            .collect(),
        (Kind::Unstable, _, Some(target)) => {
            let mut others = case
                .reruns
                .get(target)
                .into_iter()
                .flatten()
                .filter_map(|rerun| rerun.differently.as_deref());
            others
                .find_map(|other| {
                    pair(
                        (target.clone(), observed(target)),
                        ("another run".into(), other.finished()),
                    )
                })
                .into_iter()
                .collect()
        }
        (Kind::Golden, _, Some(target)) => {
            let golden = case.golden_for(target);
            let Some((golden, (outcome, observed))) =
                golden.zip(case.outcomes.get(target).zip(observed(target)))
            else {
                return Ok(Vec::new());
            };
            Ok(vec![[
                (golden.path.clone(), blobs.get(golden.sha256)?),
                (target.clone(), transcript(outcome.result, observed, blobs)?),
            ]])
        }
        _ => Ok(Vec::new()),
    }
}

fn card(text: &FindingText<'_>, diffs: &Markup) -> Markup {
    let finding = text.finding;
    let (class, status) = match finding.status() {
        Status::Failing => ("bad", "failing"),
        Status::Allowed => ("known", "allowed"),
        Status::Known => ("known", "known"),
    };
    html! {
        article.card.finding {
            h3 { span.pill.(class) { (status) } " " (parts::kind(finding.kind())) " " (printable(&text.sides())) }
            p {
                @if let Some(at) = finding.location() {
                    code { (printable(&at.file)) ":" (at.line) } " "
                } (parts::prose(&text.message))
            }
            (diffs)
            @if !text.output().is_empty() { (parts::lines(text.output().iter().take(MOST_LINES))) }
            dl.facts {
                @if let Some(step) = &text.step { dt { "Step" } dd { code { (printable(step)) } } }
                @if let Some(explanation) = text.explanation { (explained(explanation)) }
                (parts::fact("Likely cause", text.cause.as_deref()))
                (parts::fact("Accepted", text.reason.as_deref()))
                (parts::fact("Fix", text.fix.as_deref()))
                dt { "Reproduce" } dd { (parts::command(text.reproduce.as_deref().unwrap_or_default())) }
                @if let Some(next) = &text.next { dt { "Find the cause" } dd { (parts::command(next)) } }
            }
        }
    }
}

fn explained(explanation: &Explanation) -> Markup {
    html! {
        (parts::fact("Pass", Some(&explanation.course.join("; "))))
        @if let Some(source) = &explanation.source {
            dt { "Source" } dd { code { (printable(&source.place())) } (parts::lines(why::listing(source))) }
        }
        @if let Some(reduced) = &explanation.reduced {
            dt { "Smallest input" }
            dd {
                @if let Some(reduction) = &explanation.reduction {
                    (printable(&count(reduction.to, &reduction.unit))) ", from " (reduction.from)
                }
                (parts::lines(reduced.lines().take(MOST_LINES)))
            }
        }
        (parts::fact("Upstream", (explanation.upstream == Some(true)).then_some(why::UPSTREAM)))
        @if let Some(patch) = &explanation.patch {
            dt { "Second choice" } dd { (why::SECOND_CHOICE) (parts::lines(patch.lines().take(MOST_LINES))) }
        }
        (parts::fact("Note", Some(&explanation.notes.join("; "))))
    }
}
