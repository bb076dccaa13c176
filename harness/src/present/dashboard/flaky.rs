//! The dashboard's tab that lists the test cases which have flaked in a branch's recent runs: their
//! output varied within a run, or they both passed and failed with nothing changed.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use maud::{Markup, html};

use super::parts::{self, LONGEST_LIST};
use super::site::Site;
use crate::base::text::{count, list, printable};
use crate::store::history::entry::Entry;
use crate::store::history::flakes::{Flake, STEADY_RUNS};

const RECENT_RUNS: usize = 100;
const HEADINGS: [&str; 5] = ["Case", "Now", "Seen on", "Flaked in", "Last seen"];

pub fn content(site: &Site, tip: &Entry) -> Markup {
    let runs = site.runs_with_ancestors(site.branch_of(tip));
    let recent = &runs[runs.len().saturating_sub(RECENT_RUNS)..];
    let numbers: HashSet<usize> = recent.iter().map(|run| run.number()).collect();
    let mut cases = Vec::new();
    for (case, flakes) in site.timeline.flakes() {
        let mut flakes = Vec::from_iter(flakes.iter().filter(|flake| numbers.contains(&flake.run)));
        // A merge may have brought it in from a run that is not among these.
        if flakes.is_empty() {
            flakes.extend(site.timeline.flaky(tip, case).map(|flaky| flaky.flake));
        }
        flakes.sort_by_key(|flake| flake.run);
        if !flakes.is_empty() {
            cases.push((case, flakes));
        }
    }
    // The most often first, and among those the most recent.
    cases.sort_by_key(|(_, flakes)| Reverse((flakes.len(), flakes.last().map(|flake| flake.run))));
    let rows = html! {
        @for (case, flakes) in cases.iter().take(LONGEST_LIST) { (row(site, tip, recent, *case, flakes)) }
    };
    html! {
        h1 { "Flaky cases" }
        p.muted {
            "In the last " (count(recent.len(), "run"))
            ": unstable within a run, or both passing and failing on the same files and versions. \
             A case stays flaky until it has been steady in " (STEADY_RUNS) " whole runs."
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

/// `flakes` is not empty, and has the newest last.
fn row(site: &Site, tip: &Entry, runs: &[&Entry], case: usize, flakes: &[&Flake]) -> Markup {
    let branch = site.branch_of(tip);
    let last = &site.timeline.entries[flakes[flakes.len() - 1].run];
    let targets = BTreeSet::from_iter(flakes.iter().flat_map(|flake| &flake.targets));
    let runs_with_case = runs.iter().filter(|run| run.decides(case)).count();
    html! {
        tr {
            (parts::case_heading(site, case, branch))
            td {
                @match site.timeline.flaky(tip, case) {
                    Some(flaky) if flaky.flake.is_accepted => span.pill.known { "accepted" },
                    Some(flaky) => {
                        span.pill.wary { "flaky" }
                        @if flaky.steady_runs > 0 { " " span.muted { "steady in " (flaky.steady_runs) " of " (STEADY_RUNS) } }
                    }
                    None if last.speaks_for_commit() && !site.is_rewritten(last) => span.pill.good { "steady again" },
                    None => span.muted { "seen in no whole run of these commits" },
                }
            }
            td data-label="Seen on" { (printable(&list(targets))) }
            td data-label="Flaked in" { (flakes.len()) " of " (count(runs_with_case, "run")) }
            td data-label="Last" { (parts::commit(last, branch)) " " (parts::time(last.head.started)) }
        }
    }
}
