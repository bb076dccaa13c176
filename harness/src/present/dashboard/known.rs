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
use crate::store::history::changes::deciding_runs;
use crate::store::history::state::State;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Entry;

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

/// When a finding first showed, accepted or not.
enum Onset<'t> {
    At(&'t Entry),
    /// No run in the history is without it.
    AtOrBefore(&'t Entry),
}

impl<'t> Onset<'t> {
    fn run(&self) -> &'t Entry {
        match self {
            Self::At(run) | Self::AtOrBefore(run) => run,
        }
    }
}

pub fn content(site: &Site, latest: &Entry, summary: &Summary) -> Markup {
    let accepted = accepted_findings(latest);
    let total = accepted.len();
    let runs = site.timeline.runs_up_to(latest);
    let mut rows = Vec::new();
    for ((case, kind), targets) in accepted.into_iter().take(LONGEST_LIST) {
        let onset = find_onset(latest, deciding_runs(&runs, case, targets[0]), kind);
        rows.push(Row {
            case,
            kind,
            targets,
            onset,
        });
    }
    rows.sort_by_key(|row| row.onset.run().head.position);
    html! {
        h1 { "Known differences" }
        p.muted {
            "What does not fail " (parts::commit(latest))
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
    for cell in run.cells_where(State::is_accepted) {
        // An XFAIL that holds on every target is no difference, and has no finding.
        if let State::Accepted(kind) = cell.state
            && run.has_findings(cell.case)
        {
            let targets = accepted.entry((cell.case, kind)).or_default();
            targets.push(&run.head.targets[cell.column]);
        }
    }
    accepted
}

/// Walks back to the start of the unbroken series of runs that show `kind`. `newest_first` has the
/// runs that show whether the case has a finding, each with the case's state on one target.
fn find_onset<'t>(
    latest: &'t Entry,
    newest_first: impl Iterator<Item = (&'t Entry, State)>,
    kind: Kind,
) -> Onset<'t> {
    let mut oldest = latest;
    for (run, state) in newest_first {
        if !state.shows(kind) {
            return Onset::At(oldest);
        }
        oldest = run;
    }
    Onset::AtOrBefore(oldest)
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
                (parts::case_heading(site, row.case, latest))
                td { (parts::kind(row.kind)) }
                td data-label="On" { (printable(&list(&row.targets))) }
                td { (printable(reason.unwrap_or("its kind is allowed"))) }
                td.age data-label="Age" { (age(&row.onset, latest)) }
            }
        }
    };
    parts::table("Known differences", &HEADINGS, &rows)
}

fn age(onset: &Onset<'_>, latest: &Entry) -> Markup {
    let since = onset.run();
    let seconds = latest.head.started.saturating_sub(since.head.started);
    let days = usize::try_from(seconds / SECONDS_PER_DAY).unwrap_or(0);
    html! {
        @if matches!(onset, Onset::AtOrBefore(_)) { "at least " }
        (count(days, "day")) ", since " (parts::commit(since))
    }
}
