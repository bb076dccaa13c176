//! The dashboard's tab that lists the test cases which took longest in a branch's latest run.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::parts;
use super::site::Site;
use crate::base::text::printable;
use crate::store::history::entry::Entry;
use crate::store::history::summary::{CaseSummary, Summary};

const MOST_CASES: usize = 50;

pub fn content(site: &Site, latest: &Entry, summary: &Summary) -> Markup {
    let mut cases: Vec<&CaseSummary> = summary
        .cases
        .iter()
        .filter(|case| total_milliseconds(case) > 0)
        .collect();
    cases.sort_by_key(|case| Reverse(total_milliseconds(case)));
    cases.truncate(MOST_CASES);
    html! {
        h1 { "Slowest cases" }
        // Under QEMU, most cases reuse a process. A case with a finding, or one picked to check
        // that shortcut (audited), runs again in a fresh process (cold), which is slower.
        p.muted {
            "In " (parts::commit(latest, site.branch_of(latest)))
            ". An emulated case with a finding, or one that was audited, \
             shows the time of a cold start."
        }
        @if cases.is_empty() {
            (parts::empty_state("No case ran", "The run's page says why."))
        } @else {
            section.stacks { (table(site, latest, &cases)) }
        }
    }
}

/// The case's time on all targets together. It has a cell for each target.
fn total_milliseconds(case: &CaseSummary) -> u64 {
    let times = case.cells.iter().map(|cell| cell.milliseconds);
    times.fold(0, u64::saturating_add)
}

/// `cases` is not empty, and has the slowest first.
fn table(site: &Site, run: &Entry, cases: &[&CaseSummary]) -> Markup {
    let longest = total_milliseconds(cases[0]);
    let rows = html! { @for case in cases { (row(site, run, case, longest)) } };
    let mut headings = vec!["Case"];
    headings.extend(run.targets());
    headings.push("In all");
    parts::table("Slowest cases", &headings, &rows)
}

fn row(site: &Site, run: &Entry, case: &CaseSummary, longest: u64) -> Markup {
    let Some(number) = site.timeline.cases.get_index_of(&case.id) else {
        return html! {};
    };
    let total = total_milliseconds(case);
    html! {
        tr {
            (parts::case_heading(site, number, site.branch_of(run)))
            @for (target, cell) in run.targets().zip(&case.cells) {
                td.number data-label=(printable(target)) { (parts::duration(cell.milliseconds)) }
            }
            td.total data-label="In all" {
                meter aria-hidden="true" max=(longest) value=(total) {}
                " " (parts::duration(total))
            }
        }
    }
}
