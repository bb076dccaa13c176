//! A branch's first page in the dashboard: whether the compiler is deterministic, what broke, at
//! which commit, and where.
//!
//! An `Entry` is one stored run. A `Change` is one test case's failure, and its `Trend` says how
//! that has developed since earlier runs, such as new or fixed.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use maud::{Markup, html};

use super::address::{grid_link, run_link, tab_link};
use super::branch::Branch;
use super::site::{Site, Tab};
use super::standing::Standings;
use super::{banner, chart, layout, parts, run_list};
use crate::base::text::{count, list, printable};
use crate::model::report::Verdict;
use crate::present::wording::history::trend_word;
use crate::store::history::changes::{Change, Comparison, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::summary::Summary;

/// The most that are shown of errors, of each trend's cases, of runs and of branches.
const MOST_SHOWN: usize = 12;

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

pub fn of_branch_without_runs(site: &Site, branch: &Branch) -> Markup {
    html! {
        section.empty {
            h1 { (printable(&branch.name)) " has no run yet" }
            p { "It is the default branch. Run samebits there, or bring the runs that CI has kept:" }
            (parts::command("samebits history pull origin"))
        }
        (other_branches(site))
    }
}

/// `tip` is the run that gives the branch its verdict, and `summary` is its own.
pub fn content(site: &Site, tip: &Entry, summary: &Summary) -> Markup {
    let branch = site.branch_of(tip);
    let mut changes = Comparison::with_ancestors(&site.timeline, tip).changes();
    changes.sort_by_cached_key(|change| Reverse(site.timeline.recency(change.onset.first_bad)));
    let errors = summary.findings.iter().filter(|problem| problem.is_error());
    let is_unchanged = changes.is_empty() && tip.head.verdict != Verdict::Incomplete;
    html! {
        (banner::of_run(site, &Standings::of(&site.timeline, tip)))
        @if !tip.speaks_for_commit() {
            p.notice { "No commit of this branch has had a whole run without uncommitted changes." }
        }
        @for error in errors.take(MOST_SHOWN) { (parts::problem_card(error)) }
        @for trend in Trend::ALL { (trend_section(site, tip, trend, &changes)) }
        @if is_unchanged {
            @if let Some(base) = site.timeline.complete_base(tip) {
                p.notice { "Nothing is new or fixed since " (parts::commit(base, branch)) "." }
            }
        }
        (runs_beside(site, tip))
        section { h2 { "Findings over time" } (chart::findings_by_kind(site, tip)) }
        p { a.button href=(run_link(tip)) { "Every case of this run" } }
        @if branch.is_default { (other_branches(site)) }
    }
}

/// The newest, and every other that did not pass: a later pass may have run other cases.
fn runs_beside(site: &Site, tip: &Entry) -> Markup {
    let beside = site.timeline.beside(tip);
    let Some((&newest, older)) = beside.split_first() else {
        return html! {};
    };
    let mut runs = vec![newest];
    runs.extend(older.iter().filter(|run| run.head.verdict != Verdict::Pass));
    let surplus = runs.split_off(runs.len().min(MOST_SHOWN));
    let branch = site.branch_of(tip);
    html! {
        section id="beside" {
            h2 { "Partial and uncommitted runs" }
            p.muted { "They do not change the commit's verdict." }
            (run_list::table(site, "Partial and uncommitted runs", &runs))
            @if !surplus.is_empty() {
                p { a href=(tab_link(Tab::Runs, branch)) { "And " (surplus.len()) " more that did not pass" } }
            }
        }
    }
}

/// `all` has the failure that began last first.
fn trend_section(site: &Site, tip: &Entry, trend: Trend, all: &[Change<'_>]) -> Markup {
    let changes = Vec::from_iter(all.iter().filter(|change| change.trend == trend));
    let cases = IndexSet::<usize>::from_iter(changes.iter().map(|change| change.case));
    if cases.is_empty() {
        return html! {};
    }
    let shown = BTreeSet::from_iter(cases.iter().take(MOST_SHOWN));
    let rows = html! {
        @for change in changes.iter().filter(|change| shown.contains(&change.case)) {
            (change_rows(site, site.branch_of(tip), change))
        }
    };
    let [on, first_bad, last_good] = parts::labels_of_change(trend);
    let headings = ["Case", on, first_bad, last_good];
    let link = grid_link(tip, &format!("show={trend}"));
    html! {
        section.changes.stacks id=(trend) {
            h2 {
                span.capital { (trend_word(trend)) }
                " "
                a.pill.(parts::trend_class(trend)) href=(link) { (cases.len()) }
            }
            (parts::table(trend_word(trend), &headings, &rows))
            @if cases.len() > shown.len() {
                p { a href=(link) { "All " (cases.len()) ", with " (cases.len() - shown.len()) " more" } }
            }
        }
    }
}

fn change_rows(site: &Site, branch: &Branch, change: &Change<'_>) -> Markup {
    let [on, first_bad, last_good] = parts::labels_of_change(change.trend);
    html! {
        tr {
            th.id scope="row" { (parts::case_link(site, change.case, branch)) " " (parts::kind(change.kind)) }
            td data-label=(on) { (printable(&list(&change.targets))) }
            td.first-bad data-label=(first_bad) { (parts::first_bad(site, change, branch)) }
            td.last-good data-label=(last_good) { (parts::last_good(change, branch)) }
        }
        @if matches!(change.trend, Trend::New | Trend::StillFailing | Trend::Flaky) {
            @if let Some(advice) = parts::bisect_advice(site, change) { tr.more { td colspan="4" { (advice) } } }
        }
    }
}

fn other_branches(site: &Site) -> Markup {
    let others = site.branches.iter().filter(|branch| !branch.is_default);
    let tips = Vec::from_iter(others.filter_map(|branch| Some((branch, site.tip(branch)?))));
    let rows = html! {
        @for (branch, tip) in tips.iter().take(MOST_SHOWN) {
            tr {
                th.long scope="row" { a href=(tab_link(Tab::Overview, branch)) { (printable(&branch.name)) } }
                td { (parts::verdict(tip)) }
                td { (parts::commit_with_subject(tip, branch)) }
                td { (parts::time(tip.head.started)) }
            }
        }
    };
    html! {
        @if !tips.is_empty() {
            section.stacks id="branches" {
                h2 { "Other branches" }
                (parts::table("Other branches", &["Branch", "Verdict", "Commit", "Started"], &rows))
                @if tips.len() > MOST_SHOWN { p.muted { "The menu has " (count(tips.len() - MOST_SHOWN, "older one")) "." } }
            }
        }
    }
}
