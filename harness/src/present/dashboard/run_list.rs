//! The dashboard's tab that lists a branch's runs, the newest first, with what each broke and fixed.

use maud::{Markup, html};

use super::address::grid_link;
use super::branch::Branch;
use super::parts;
use super::site::Site;
use super::standing::Standings;
use crate::base::text::count;
use crate::store::history::changes::Trend;
use crate::store::history::entry::Entry;

const HEADINGS: [&str; 5] = ["Commit", "Verdict", "Cases", "Broke", "Fixed"];
const MOST_NAMED_CASES: usize = 2;

pub fn content(site: &Site, branch: &Branch) -> Markup {
    let mut runs = site.own_runs(branch);
    runs.reverse();
    html! {
        h1 { "Runs" }
        (table(site, "Runs", &runs))
    }
}

pub fn table(site: &Site, label: &str, runs: &[&Entry]) -> Markup {
    let rows = html! { @for run in runs { (row(site, run)) } };
    html! { div.runs.stacks { (parts::table(label, &HEADINGS, &rows)) } }
}

fn row(site: &Site, run: &Entry) -> Markup {
    let standings = Standings::of(&site.timeline, run);
    html! {
        tr {
            th scope="row" {
                (parts::commit_with_subject(run, site.branch_of(run)))
                div.muted { (parts::time(run.head.started)) }
            }
            td {
                (parts::verdict(run))
                @if site.is_rewritten(run) { " " span.pill.idle title="The branch no longer has this commit" { "rewritten" } }
            }
            td.counts { (counts(&standings)) }
            // With nothing before it, a run may only have found what was broken already.
            @if site.timeline.previous(run).is_some() {
                (cases_with_trend(site, &standings, Trend::New, "Broke"))
            } @else {
                td.muted { "no earlier run" }
            }
            (cases_with_trend(site, &standings, Trend::Fixed, "Fixed"))
        }
    }
}

fn counts(standings: &Standings<'_>) -> Markup {
    let run = standings.run;
    let counts = [
        ("failing", "failing", standings.failing_cases().len()),
        (
            "flaky",
            "flaky",
            standings.cases_with_trend(Trend::Flaky).len(),
        ),
        ("untested", "not tested", standings.untested_cases().len()),
    ];
    html! {
        @for (filter, word, cases) in counts {
            @if cases > 0 { div { a href=(grid_link(run, &format!("show={filter}"))) { (cases) " " (word) } } }
        }
        @if run.head.cases > 0 { div.muted { (count(run.head.cases, "case")) } }
    }
}

fn cases_with_trend(site: &Site, standings: &Standings<'_>, trend: Trend, label: &str) -> Markup {
    let cases = standings.cases_with_trend(trend);
    if cases.is_empty() {
        return html! { td.(trend) {} };
    }
    html! {
        td.(trend) data-label=(label) {
            @for case in cases.iter().take(MOST_NAMED_CASES) {
                div.id { (parts::case_link(site, *case, site.branch_of(standings.run))) }
            }
            @if cases.len() > MOST_NAMED_CASES {
                a href=(grid_link(standings.run, &format!("show={trend}"))) { "All " (cases.len()) }
            }
        }
    }
}
