//! A branch's runs, its flaky cases, its known differences and its slowest cases.

use indexmap::IndexMap;
use maud::{Markup, html};

use super::{Site, parts};
use crate::base::text::{count, list, printable};
use crate::model::report::Verdict;
use crate::store::history::changes;
use crate::store::history::summary::{CaseSummary, State, Summary};
use crate::store::history::timeline::Entry;

const FLAKY_WINDOW: usize = 100;
const MOST_ROWS: usize = 500;
const SLOWEST: usize = 50;
const DAY: i64 = 24 * 60 * 60;

fn more(rows: usize) -> Markup {
    html! { @if rows > MOST_ROWS { p.muted { "And " (rows - MOST_ROWS) " more." } } }
}

pub fn runs(line: &[&Entry]) -> Markup {
    let rows = html! {
        @for entry in line.iter().rev() {
            tr {
                th scope="row" { (parts::commit_with_subject(entry)) }
                td { (parts::verdict(entry)) }
                td data-label="Failing" { (entry.head.failing) " of " (entry.head.cases) }
                td { @for kind in entry.head.kinds.keys() { (parts::kind(*kind)) " " } }
                td { (parts::time(entry.head.started)) }
            }
        }
    };
    html! {
        h1 { "Runs" }
        section.stacks { (parts::table("Runs", &["Commit", "Verdict", "Failing", "Kinds", "Started"], &rows)) }
    }
}

pub fn flaky(site: &Site, line: &[&Entry]) -> Markup {
    let line = &line[line.len().saturating_sub(FLAKY_WINDOW)..];
    let mut flakes = Vec::from_iter(changes::flakes(line));
    flakes.sort_by_key(|(_, flakes)| {
        std::cmp::Reverse((flakes.runs.len(), flakes.runs.last().copied()))
    });
    let rows = html! {
        @for (case, flakes) in flakes.iter().take(MOST_ROWS) {
            @if let Some(last) = flakes.runs.last().map(|index| line[*index]) {
                tr {
                    th.id scope="row" {
                        a href=(site.case_link_at(*case, last)) { (printable(&site.timeline.cases[*case])) }
                    }
                    td data-label="On" { (printable(&list(&flakes.targets))) }
                    td data-label="Flaked in" {
                        (flakes.runs.len()) " of " (count(line.iter().filter(|entry| entry.has(*case)).count(), "run"))
                    }
                    td data-label="Last" { (parts::commit(last)) " " (parts::time(last.head.started)) }
                }
            }
        }
    };
    html! {
        h1 { "Flaky cases" }
        p.muted {
            "In the last " (count(line.len(), "run"))
            ": unstable within a run, or both passing and failing on the same files and versions."
        }
        @if flakes.is_empty() {
            (parts::nothing("No case has flaked", "To look harder, use samebits run --shake."))
        } @else {
            section.stacks {
                (parts::table("Flaky cases", &["Case", "Targets", "Flaked in", "Last seen"], &rows))
                (more(flakes.len()))
            }
        }
    }
}

pub fn known(site: &Site, latest: &Entry, summary: &Summary) -> Markup {
    let line = site.timeline.line_to(latest);
    let reasons: IndexMap<&str, &str> = summary
        .cases
        .iter()
        .filter_map(|case| Some((case.id.as_str(), case.reason.as_deref()?)))
        .collect();
    let mut accepted: IndexMap<_, Vec<&str>> = IndexMap::new();
    // An XFAIL that holds on every target is no difference, and has no finding.
    for (case, column) in latest.cells_where(|state| matches!(state, State::Accepted(_))) {
        if let (State::Accepted(kind), true) = (
            latest.state_in(case, column),
            latest.evidence.contains_key(&case),
        ) {
            accepted
                .entry((case, kind))
                .or_default()
                .push(&latest.head.targets[column]);
        }
    }
    let aged = accepted
        .iter()
        .take(MOST_ROWS)
        .map(|(&(case, kind), targets)| {
            let mut before = changes::decided(&line, case, targets[0]).peekable();
            let has_it = |(_, state): &(&Entry, State)| {
                [State::Accepted(kind), State::Bad(kind)].contains(state)
            };
            let since = std::iter::from_fn(|| before.next_if(has_it))
                .last()
                .map_or(latest, |(entry, _)| entry);
            (case, kind, targets, since, before.peek().is_some())
        });
    let mut aged: Vec<_> = aged.collect();
    aged.sort_by_key(|(.., since, _)| since.head.position);
    let rows = html! {
        @for (case, kind, targets, since, is_exact) in &aged {
            @let id = site.timeline.cases[*case].as_str();
            @let days = usize::try_from(latest.head.started.saturating_sub(since.head.started) / DAY).unwrap_or(0);
            tr {
                th.id scope="row" { a href=(site.case_link_at(*case, latest)) { (printable(id)) } }
                td { (parts::kind(*kind)) }
                td data-label="On" { (printable(&list(targets.iter()))) }
                td { (printable(reasons.get(id).copied().unwrap_or("its kind is allowed"))) }
                td.age data-label="Age" {
                    @if !is_exact { "at least " } (count(days, "day")) ", since " (parts::commit(since))
                }
            }
        }
    };
    html! {
        h1 { "Known differences" }
        p.muted {
            "What does not fail " (parts::commit(latest)) " only because the configuration accepts it, the oldest first."
        }
        @if aged.is_empty() && latest.head.verdict == Verdict::Incomplete {
            (parts::nothing("That run is incomplete", "What was not tested cannot be listed."))
        } @else if aged.is_empty() {
            (parts::nothing("Nothing is excused", "Findings that known: or allow: accepts are listed here, with their age."))
        } @else {
            section.stacks {
                (parts::table("Known differences", &["Case", "Kind", "Targets", "Reason", "Age"], &rows))
                (more(accepted.len()))
            }
        }
    }
}

pub fn slowest(site: &Site, latest: &Entry, summary: &Summary) -> Markup {
    let total = |case: &CaseSummary| {
        case.cells
            .iter()
            .fold(0u64, |sum, cell| sum.saturating_add(cell.3))
    };
    let mut cases: Vec<&CaseSummary> = summary
        .cases
        .iter()
        .filter(|case| total(case) > 0)
        .collect();
    cases.sort_by_key(|case| std::cmp::Reverse(total(case)));
    let longest = cases.first().map_or(1, |case| total(case));
    let rows = html! {
        @for (case, number) in cases.iter().take(SLOWEST).filter_map(|case| Some((case, site.timeline.cases.get_index_of(&case.id)?))) {
            tr {
                th.id scope="row" { a href=(site.case_link_at(number, latest)) { (printable(&case.id)) } }
                @for (target, cell) in latest.head.targets.iter().zip(&case.cells) {
                    td.number data-label=(printable(target)) { (parts::duration(cell.3)) }
                }
                td.total data-label="In all" {
                    meter aria-hidden="true" max=(longest) value=(total(case)) {} " " (parts::duration(total(case)))
                }
            }
        }
    };
    let headings: Vec<&str> = ["Case"]
        .into_iter()
        .chain(latest.head.targets.iter().map(String::as_str))
        .chain(["In all"])
        .collect();
    html! {
        h1 { "Slowest cases" }
        p.muted {
            "In " (parts::commit(latest))
            ". An emulated case with a finding, or one that was audited, shows the time of a cold start."
        }
        @if cases.is_empty() { (parts::nothing("No case ran", "The run's page says why.")) }
        @else { section.stacks { (parts::table("Slowest cases", &headings, &rows)) } }
    }
}
