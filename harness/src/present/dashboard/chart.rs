//! The dashboard's bar chart of findings over time, with a column for each stored run (`Entry`).
//! Each kind of finding has a labelled row of its own, so no colour has to be told from another.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::parts::{self, Look};
use super::site::run_link;
use crate::base::text::{count, list, printable};
use crate::model::kind::Kind;
use crate::present::wording::history::run_name;
use crate::store::history::timeline::Entry;

const MOST_RUNS: usize = 40;
/// With fewer runs, the columns on the left stay blank, so that the bars do not stretch.
const FEWEST_COLUMNS: usize = 10;

// In the units of the SVG's view box.
const HEIGHT: usize = 100;
const LOWEST_BAR: usize = 6;
const COLUMN_WIDTH: usize = 10;
const BAR_MARGIN: usize = 1;

/// `runs` has the oldest first. Only the findings that failed a run or left it incomplete count.
pub fn findings_by_kind(runs: &[&Entry]) -> Markup {
    let runs = &runs[runs.len().saturating_sub(MOST_RUNS)..];
    let kinds: BTreeSet<Kind> = runs
        .iter()
        .flat_map(|run| run.head.kinds.keys().copied())
        .collect();
    let blank_columns = FEWEST_COLUMNS.saturating_sub(runs.len());
    html! {
        div.card.chart {
            @for kind in kinds { (kind_row(kind, runs, blank_columns)) }
            (verdict_row(runs, blank_columns))
            p.muted.axis {
                "The last " (count(runs.len(), "whole run"))
                ", the newest on the right. Each row has its own scale."
            }
        }
    }
}

fn kind_row(kind: Kind, runs: &[&Entry], blank_columns: usize) -> Markup {
    let counts: Vec<usize> = runs
        .iter()
        .map(|run| run.head.kinds.get(&kind).copied().unwrap_or(0))
        .collect();
    let peak = counts.iter().copied().max().unwrap_or(0).max(1);
    let now = counts.last().copied().unwrap_or(0);
    let label = format!(
        "{kind}, by run: {}",
        list(counts.iter().map(usize::to_string))
    );
    let width = (blank_columns + runs.len()) * COLUMN_WIDTH;
    let view_box = format!("0 0 {width} {HEIGHT}");
    html! {
        div.row {
            span.label { (parts::kind(kind)) }
            svg role="img" aria-label=(label) viewBox=(view_box) preserveAspectRatio="none" {
                @for (index, run) in runs.iter().enumerate() {
                    @if counts[index] > 0 { (bar(run, blank_columns + index, counts[index], peak)) }
                }
            }
            span.now { strong { (now) } " now" br; span.muted { "peak " (peak) } }
        }
    }
}

fn bar(run: &Entry, column: usize, findings: usize, peak: usize) -> Markup {
    let height = (findings.saturating_mul(HEIGHT) / peak).max(LOWEST_BAR);
    let x = column * COLUMN_WIDTH + BAR_MARGIN;
    let width = COLUMN_WIDTH - 2 * BAR_MARGIN;
    html! {
        rect x=(x) y=(HEIGHT - height) width=(width) height=(height) {
            title { (findings) " at " (printable(&run_name(&run.head))) }
        }
    }
}

fn verdict_row(runs: &[&Entry], blank_columns: usize) -> Markup {
    html! {
        div.row {
            span.label { "verdict" }
            div.verdicts {
                @for _ in 0..blank_columns { span {} }
                @for run in runs { (verdict_link(run)) }
            }
            span.now {}
        }
    }
}

fn verdict_link(run: &Entry) -> Markup {
    let Look { class, sign, word } = Look::of_verdict(run.head.verdict);
    let subject = run.head.subject.as_deref().unwrap_or("");
    let label = printable(&format!("{word}: {} {subject}", run_name(&run.head)));
    html! { a.(class) href=(run_link(run)) title=(label) aria-label=(label) { (sign) } }
}
