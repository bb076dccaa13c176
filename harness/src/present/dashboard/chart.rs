//! The dashboard's bar chart of findings over time, with a column for each stored run (`Entry`).
//! Each kind of finding has a labelled row of its own, so no colour has to be told from another.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::address::{grid_link, run_link};
use super::parts::Look;
use super::site::Site;
use super::standing::Standings;
use crate::base::text::{count, list, printable};
use crate::model::kind::Kind;
use crate::model::report::Verdict;
use crate::present::wording::history::run_name;
use crate::store::history::changes::Trend;
use crate::store::history::entry::Entry;

const MOST_RUNS: usize = 40;
/// With fewer runs, the columns on the left stay blank, so that the bars do not stretch.
const FEWEST_COLUMNS: usize = 10;

// In the units of the SVG's view box.
const HEIGHT: usize = 100;
const LOWEST_BAR: usize = 6;
const COLUMN_WIDTH: usize = 10;
const BAR_MARGIN: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Failing(Kind),
    Flaky,
}

/// How many cases each row has, in the runs that lead up to `tip`.
pub fn findings_by_kind(site: &Site, tip: &Entry) -> Markup {
    let line = site.timeline.line_to(tip);
    let runs = &line[line.len().saturating_sub(MOST_RUNS)..];
    let mut rows: BTreeMap<Row, Vec<usize>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        let standings = Standings::of(&site.timeline, run);
        let failing = standings
            .failures()
            .into_iter()
            .map(|(case, _, kind)| (Row::Failing(kind), case));
        let flaky = standings
            .cases_with_trend(Trend::Flaky)
            .into_iter()
            .map(|case| (Row::Flaky, case));
        for (row, _) in BTreeSet::from_iter(failing.chain(flaky)) {
            rows.entry(row).or_insert_with(|| vec![0; runs.len()])[index] += 1;
        }
    }
    let blank_columns = FEWEST_COLUMNS.saturating_sub(runs.len());
    html! {
        div.card.chart {
            @for (row, counts) in &rows { (kind_row(*row, counts, runs, blank_columns)) }
            (verdict_row(runs, blank_columns))
            p.muted.axis {
                "Cases in the last " (count(runs.len(), "run"))
                ", the newest on the right. Each row has its own scale. Grey is a run that did not test everything."
            }
        }
    }
}

/// `runs` is not empty, and `counts` has an item for each.
fn kind_row(row: Row, counts: &[usize], runs: &[&Entry], blank_columns: usize) -> Markup {
    let (name, query) = match row {
        Row::Failing(kind) => (kind.to_string(), format!("show=failing&kind={kind}")),
        Row::Flaky => ("flaky".to_owned(), "show=flaky".to_owned()),
    };
    let is_incomplete = |run: &Entry| run.head.verdict == Verdict::Incomplete;
    let peak = counts.iter().copied().max().unwrap_or(0).max(1);
    let (tip, now) = (runs[runs.len() - 1], counts[runs.len() - 1]);
    let label = format!(
        "{name}, by run: {}",
        list(counts.iter().map(usize::to_string))
    );
    let width = (blank_columns + runs.len()) * COLUMN_WIDTH;
    let view_box = format!("0 0 {width} {HEIGHT}");
    html! {
        div.row {
            span.label { span.kind { (name) } }
            svg role="img" aria-label=(label) viewBox=(view_box) preserveAspectRatio="none" {
                @for (index, run) in runs.iter().enumerate() {
                    @let column = blank_columns + index;
                    @if is_incomplete(run) {
                        rect.undecided x=(column * COLUMN_WIDTH) width=(COLUMN_WIDTH) height=(HEIGHT) {}
                    }
                    @if counts[index] > 0 { (bar(run, column, counts[index], peak)) }
                }
            }
            span.now {
                @if now > 0 {
                    a href=(grid_link(tip, &query)) { strong { (now) } @if is_incomplete(tip) { " or more" } @else { " now" } }
                } @else if is_incomplete(tip) {
                    "not tested"
                } @else {
                    strong { "0" } " now"
                }
                br; span.muted { "peak " (peak) }
            }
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
