//! Findings by kind over time. Each kind has a labelled row of its own, so no colour has to be told from another.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::parts::{self, Look};
use super::run_link;
use crate::base::text::{count, printable};
use crate::model::kind::Kind;
use crate::store::history::timeline::Entry;

const MOST_RUNS: usize = 40;
/// Fewer runs leave room on the left, and do not stretch.
const FEWEST_COLUMNS: usize = 10;
const HEIGHT: usize = 100;

pub fn findings_by_kind(line: &[&Entry]) -> Markup {
    let shown = &line[line.len().saturating_sub(MOST_RUNS)..];
    let kinds: BTreeSet<Kind> = shown
        .iter()
        .flat_map(|entry| entry.head.kinds.keys().copied())
        .collect();
    let empty = FEWEST_COLUMNS.saturating_sub(shown.len());
    html! {
        div.card.chart {
            @for kind in kinds { (row(kind, shown, empty)) }
            div.row {
                span.label { "verdict" }
                div.verdicts {
                    @for _ in 0..empty { span {} }
                    @for entry in shown {
                        @let Look { class, sign, word } = parts::of_verdict(entry.head.verdict);
                        @let subject = entry.head.subject.as_deref().unwrap_or("");
                        @let name = printable(&format!("{word}: {} {subject}", entry.head.name()));
                        a.(class) href=(run_link(entry)) title=(name) aria-label=(name) { (sign) }
                    }
                }
                span.now {}
            }
            p.muted.axis {
                "The last " (count(shown.len(), "whole run")) ", the newest on the right. Each row has its own scale."
            }
        }
    }
}

fn row(kind: Kind, shown: &[&Entry], empty: usize) -> Markup {
    let counts: Vec<usize> = shown
        .iter()
        .map(|entry| entry.head.kinds.get(&kind).copied().unwrap_or(0))
        .collect();
    let (most, now) = (
        counts.iter().copied().max().unwrap_or(1).max(1),
        counts.last().copied().unwrap_or(0),
    );
    let words = format!(
        "{kind}, by run: {}",
        counts
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    );
    html! {
        div.row {
            span.label { (parts::kind(kind)) }
            svg role="img"
            aria-label=(words) viewBox={ "0 0 " ((empty + shown.len()) * 10) " " (HEIGHT) } preserveAspectRatio="none" {
                @for (index, (entry, number)) in shown.iter().zip(&counts).enumerate().filter(|(_, (_, number))| **number > 0) {
                    @let height = (number.saturating_mul(HEIGHT) / most).max(6);
                    rect x=((empty + index) * 10 + 1) y=(HEIGHT - height) width="8" height=(height) {
                        title { (number) " at " (printable(&entry.head.name())) }
                    }
                }
            }
            span.now { strong { (now) } " now" br; span.muted { "peak " (most) } }
        }
    }
}
