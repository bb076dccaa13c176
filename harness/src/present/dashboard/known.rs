//! The dashboard's tab that lists the findings which the configuration accepts under `known:` or
//! `allow:`. The oldest come first, so that an excuse is not forgotten.
//!
//! An `Entry` is one stored run, and a cell is one test case on one target in it.

use std::collections::HashMap;

use indexmap::IndexMap;
use maud::{Markup, html};

use super::parts::{self, LONGEST_LIST};
use super::site::Site;
use crate::base::text::{count, list, printable};
use crate::model::kind::Kind;
use crate::model::report::Verdict;
use crate::store::history::entry::Entry;
use crate::store::history::novelty::Cell;
use crate::store::history::onset::Onset;
use crate::store::history::state::State;
use crate::store::history::summary::Summary;

const SECONDS_PER_DAY: i64 = 24 * 60 * 60;
const HEADINGS: [&str; 5] = ["Case", "Kind", "Targets", "Reason", "Age"];

/// One accepted finding.
struct Row<'t> {
    /// An index into the history's list of case ids.
    case: usize,
    kind: Kind,
    targets: Vec<&'t str>,
    onset: Onset<'t>,
}

pub fn content(site: &Site, latest: &Entry, summary: &Summary) -> Markup {
    let accepted = accepted_findings(latest);
    let total = accepted.len();
    let branch = site.branch_of(latest);
    let mut rows = Vec::new();
    for ((case, kind), targets) in accepted.into_iter().take(LONGEST_LIST) {
        let cell = Cell {
            case,
            target: targets[0],
        };
        let has_it = |run: &Entry| {
            run.findings(case, cell.target)
                .iter()
                .any(|state| state.shows(kind))
        };
        let onset = Onset::find(&site.timeline, cell, latest, has_it);
        rows.push(Row {
            case,
            kind,
            targets,
            onset,
        });
    }
    rows.sort_by_key(|row| row.onset.first_bad.head.position);
    html! {
        h1 { "Known differences" }
        p.muted {
            "What does not fail " (parts::commit(latest, branch))
            " only because the configuration accepts it, the oldest first."
        }
        @if !rows.is_empty() {
            section.stacks {
                (table(site, latest, summary, &rows))
                (parts::rows_not_listed(total))
            }
        } @else if latest.head.verdict == Verdict::Incomplete {
            (parts::empty_state("That run is incomplete", "What was not tested cannot be listed."))
        } @else {
            (parts::empty_state(
                "Nothing is excused",
                "Findings that known: or allow: accepts are listed here, with their age.",
            ))
        }
    }
}

/// The targets of each accepted finding, by its case's number and its kind.
fn accepted_findings(run: &Entry) -> IndexMap<(usize, Kind), Vec<&str>> {
    let mut accepted: IndexMap<_, Vec<&str>> = IndexMap::new();
    // An XFAIL that holds on every target is no difference, and has no finding.
    for &case in run.evidence.keys() {
        for target in run.targets() {
            for state in run.findings(case, target) {
                if let State::Accepted(kind) = state {
                    accepted.entry((case, kind)).or_default().push(target);
                }
            }
        }
    }
    accepted
}

fn table(site: &Site, latest: &Entry, summary: &Summary, rows: &[Row<'_>]) -> Markup {
    let reasons: HashMap<&str, &str> = summary
        .cases
        .iter()
        .filter_map(|case| Some((case.id.as_str(), case.reason.as_deref()?)))
        .collect();
    let rows = html! {
        @for row in rows {
            @let reason = reasons.get(site.case_id(row.case)).copied();
            tr {
                (parts::case_heading(site, row.case, site.branch_of(latest)))
                td { (parts::kind(row.kind)) }
                td data-label="On" { (printable(&list(&row.targets))) }
                td.long { (printable(reason.unwrap_or("its kind is allowed"))) }
                td.age data-label="Age" { (age(site, &row.onset, latest)) }
            }
        }
    };
    parts::table("Known differences", &HEADINGS, &rows)
}

fn age(site: &Site, onset: &Onset<'_>, latest: &Entry) -> Markup {
    let since = onset.first_bad;
    let seconds = latest.head.started.saturating_sub(since.head.started);
    let days = usize::try_from(seconds / SECONDS_PER_DAY).unwrap_or(0);
    html! {
        @if onset.may_be_older() { "at least " }
        (count(days, "day")) ", since " (parts::commit(since, site.branch_of(latest)))
    }
}
