//! The dashboard's tab that lists the test cases which have flaked in a branch's recent runs: their
//! output varied within a run, or they both passed and failed with nothing changed.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::parts::{self, LONGEST_LIST};
use super::site::Site;
use crate::base::text::{count, list, printable};
use crate::store::history::flakes::{self, Flakes};
use crate::store::history::timeline::Entry;

const RECENT_RUNS: usize = 100;
const HEADINGS: [&str; 4] = ["Case", "Targets", "Flaked in", "Last seen"];

/// `runs` are the branch's, the oldest first.
pub fn content(site: &Site, runs: &[&Entry]) -> Markup {
    let recent = &runs[runs.len().saturating_sub(RECENT_RUNS)..];
    let mut cases = Vec::from_iter(flakes::find(recent));
    // The most often first, and among those the most recent.
    cases.sort_by_key(|(_, flakes)| Reverse((flakes.runs.len(), flakes.runs.last().copied())));
    let rows = html! {
        @for (case, flakes) in cases.iter().take(LONGEST_LIST) {
            (row(site, recent, *case, flakes))
        }
    };
    html! {
        h1 { "Flaky cases" }
        p.muted {
            "In the last " (count(recent.len(), "run"))
            ": unstable within a run, or both passing and failing on the same files and versions."
        }
        @if cases.is_empty() {
            (parts::empty_state("No case has flaked", "To look harder, use samebits run --shake."))
        } @else {
            section.stacks {
                (parts::table("Flaky cases", &HEADINGS, &rows))
                (parts::rows_not_listed(cases.len()))
            }
        }
    }
}

/// `case` indexes the history's list of case ids, and `flakes.runs` index `runs`.
fn row(site: &Site, runs: &[&Entry], case: usize, flakes: &Flakes<'_>) -> Markup {
    let Some(&last_index) = flakes.runs.last() else {
        return html! {};
    };
    let last = runs[last_index];
    let runs_with_case = runs.iter().filter(|run| run.has_case(case)).count();
    html! {
        tr {
            (parts::case_heading(site, case, last))
            td data-label="On" { (printable(&list(&flakes.targets))) }
            td data-label="Flaked in" { (flakes.runs.len()) " of " (count(runs_with_case, "run")) }
            td data-label="Last" { (parts::commit(last)) " " (parts::time(last.head.started)) }
        }
    }
}
