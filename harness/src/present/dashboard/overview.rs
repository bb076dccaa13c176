//! A branch's first page in the dashboard: whether the compiler is deterministic, what broke, at
//! which commit, and where.
//!
//! An `Entry` is one stored run. A `Change` is one test case's failure, and its `Trend` says how
//! that has developed since earlier runs, such as new or fixed.

use maud::{Markup, html};

use super::site::{Site, run_link};
use super::{banner, chart, layout, parts};
use crate::base::text::{list, printable};
use crate::model::report::Verdict;
use crate::present::wording::history::trend_word;
use crate::store::history::changes::{self, Change, Trend};
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Entry;

/// The most errors that are shown, and the most changes of each trend. The run's page has more.
const MOST_SHOWN: usize = 12;
const HEADINGS: [&str; 5] = ["Case", "Kind", "Targets", "First bad", "Last good"];

/// The whole first page of an empty history.
pub fn without_runs(site: &Site) -> String {
    let content = html! {
        section.empty {
            h1 { "No runs yet" }
            p { "Each run is added to this page's history. In your project, start with:" }
            (parts::command("samebits run"))
            p { "Or bring the runs that CI has kept:" }
            (parts::command("samebits history pull origin"))
        }
    };
    layout::page(site, "No runs yet", None, None, &content)
}

/// `runs` are all of the branch's. `latest` is the one to report on, and `summary` is its own.
pub fn content(site: &Site, runs: &[&Entry], latest: &Entry, summary: &Summary) -> Markup {
    let compared = site.timeline.comparable_runs(latest);
    let changes = changes::of_last(&compared);
    // `latest` is the newest run that left no case or target out, so any newer one is partial.
    let newer = runs.last().filter(|last| last.head.id != latest.head.id);
    let errors = summary.findings.iter().filter(|problem| problem.is_error());
    let is_unchanged = changes.is_empty() && latest.head.verdict != Verdict::Incomplete;
    html! {
        (banner::of_run(latest))
        @if let Some(newer) = newer {
            p.notice {
                "This is the last whole run. "
                a href=(run_link(newer)) { "A partial run is newer" } ": " (parts::verdict(newer))
            }
        }
        @for error in errors.take(MOST_SHOWN) { (parts::problem_card(error)) }
        @for trend in Trend::ALL { (trend_section(site, latest, trend, &changes)) }
        @if is_unchanged {
            @if let [.., previous, _latest] = &compared[..] {
                p.notice { "Nothing is new or fixed since " (parts::commit(previous)) "." }
            }
        }
        section { h2 { "Findings over time" } (chart::findings_by_kind(&compared)) }
        p { a.button href=(run_link(latest)) { "Every case of this run" } }
    }
}

fn trend_section(site: &Site, latest: &Entry, trend: Trend, all: &[Change<'_>]) -> Markup {
    let changes: Vec<&Change<'_>> = all.iter().filter(|change| change.trend == trend).collect();
    if changes.is_empty() {
        return html! {};
    }
    let rows = html! {
        @for change in changes.iter().take(MOST_SHOWN) { (change_row(site, latest, change)) }
    };
    html! {
        section.changes.stacks id=(trend) {
            h2 {
                span.capital { (trend_word(trend)) }
                " "
                span.pill.(parts::trend_class(trend)) { (changes::cases_with(all, trend)) }
            }
            (parts::table(trend_word(trend), &HEADINGS, &rows))
            @if changes.len() > MOST_SHOWN {
                p {
                    a href={ (run_link(latest)) "?show=" (trend) } {
                        "And " (changes.len() - MOST_SHOWN) " more"
                    }
                }
            }
        }
    }
}

fn change_row(site: &Site, latest: &Entry, change: &Change<'_>) -> Markup {
    // A case that has been fixed has no findings now, so its link goes to those that it had.
    let with_findings = if latest.has_findings(change.case) {
        latest
    } else {
        change.first_bad
    };
    html! {
        tr {
            (parts::case_heading(site, change.case, with_findings))
            td { (parts::kind(change.kind)) }
            td data-label="On" { (printable(&list(&change.targets))) }
            td.first-bad data-label="First bad" { (parts::first_bad(change)) }
            td.last-good data-label="Last good" {
                @match change.last_good {
                    Some(run) => (parts::commit(run)),
                    None => span.muted { "none" },
                }
            }
        }
    }
}
