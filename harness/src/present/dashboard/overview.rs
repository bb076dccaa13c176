//! The first page: whether the compiler is deterministic, what broke, at which commit, and where.

use maud::{Markup, html};

use super::parts::{self, Look};
use super::{Site, chart, layout, run_link};
use crate::base::text::{count, list, printable};
use crate::model::report::Verdict;
use crate::store::history::changes::{self, Change, Trend};
use crate::store::history::summary::{State, Summary};
use crate::store::history::timeline::Entry;

const MOST_ROWS: usize = 12;

pub fn empty(site: &Site) -> String {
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

fn headline(entry: &Entry) -> String {
    let head = &entry.head;
    let is_accepted =
        |state| matches!(state, State::Accepted(kind) if kind != crate::model::kind::Kind::Check);
    match head.verdict {
        Verdict::Incomplete => "Undecided: not everything could be tested".to_owned(),
        Verdict::Fail => format!(
            "{} of {} {}",
            head.failing,
            count(head.cases, "case"),
            if head.failing == 1 { "fails" } else { "fail" }
        ),
        Verdict::Pass if head.partial => "What this partial run selected passes".to_owned(),
        Verdict::Pass if head.targets.len() == 1 => {
            "Every case passes, on the only target".to_owned()
        }
        Verdict::Pass if !entry.cells_where(is_accepted).is_empty() => {
            "Deterministic, apart from accepted differences".to_owned()
        }
        Verdict::Pass => format!("Deterministic on all {} targets", head.targets.len()),
    }
}

/// The verdict, and each target's share in it.
pub fn banner(entry: &Entry) -> Markup {
    let (head, Look { class, sign, .. }) = (&entry.head, parts::of_verdict(entry.head.verdict));
    let on = |column: usize, wanted: &dyn Fn(State) -> bool| {
        entry
            .cells_where(wanted)
            .iter()
            .filter(|(_, own)| *own == column)
            .count()
    };
    html! {
        section.banner.(class) {
            div.verdict {
                span.sign aria-hidden="true" { (sign) }
                div {
                    h1 { (headline(entry)) }
                    p { (parts::commit_with_subject(entry)) }
                    p.muted {
                        (parts::time(head.started)) " · "
                        (count(head.cases, "case")) " in " (parts::duration(head.milliseconds))
                        @if head.is_dirty { " · with uncommitted changes" }
                        @if head.partial { " · a partial run" }
                    }
                }
            }
            ul.targets {
                @for (column, target) in head.targets.iter().enumerate() {
                    @let (bad, untested) = (on(column, &State::is_bad), on(column, &|state| state == State::Untested));
                    @let passing = on(column, &|state| matches!(state, State::Good | State::Accepted(_)));
                    @let uncompared = on(column, &|state| state == State::Uncompared);
                    li {
                        strong { (printable(target)) }
                        @if bad > 0 { span.text-bad { "✕ " (bad) " failing" } }
                        @if untested > 0 { span.text-wary { "? " (untested) " not tested" } }
                        @if uncompared > 0 { span.muted { "· " (uncompared) " not compared" } }
                        @if passing > 0 {
                            span.(if bad + untested == 0 { "text-good" } else { "muted" }) { "✓ " (passing) " passing" }
                        }
                    }
                }
            }
        }
    }
}

pub fn content(site: &Site, line: &[&Entry], latest: &Entry, summary: &Summary) -> Markup {
    let so_far = site.timeline.line_to(latest);
    let whole = site.timeline.story_of(latest);
    let changes = changes::of_last(&whole);
    html! {
        (banner(latest))
        @if let Some(newer) = line.get(so_far.len()..).and_then(<[_]>::last) {
            p.notice {
                "This is the last whole run. "
                a href=(run_link(newer)) { "A partial run is newer" } ": " (parts::verdict(newer))
            }
        }
        @for finding in summary.findings.iter().filter(|finding| finding.is_error()).take(MOST_ROWS) {
            (parts::run_finding(finding))
        }
        @for trend in Trend::ALL {
            (section(site, latest, trend, &changes))
        }
        @if changes.is_empty() && whole.len() > 1 && latest.head.verdict != Verdict::Incomplete {
            p.notice { "Nothing is new or fixed since " (parts::commit(whole[whole.len() - 2])) "." }
        }
        section { h2 { "Findings over time" } (chart::findings_by_kind(&whole)) }
        p { a.button href=(run_link(latest)) { "Every case of this run" } }
    }
}

fn section(site: &Site, latest: &Entry, trend: Trend, changes: &[Change<'_>]) -> Markup {
    let own: Vec<&Change<'_>> = changes
        .iter()
        .filter(|change| change.trend == trend)
        .collect();
    let rows = html! {
        @for change in own.iter().take(MOST_ROWS) {
            @let shown = if latest.evidence.contains_key(&change.case) { latest } else { change.first_bad };
            tr {
                th.id scope="row" {
                    a href=(site.case_link_at(change.case, shown)) { (printable(&site.timeline.cases[change.case])) }
                }
                td { (parts::kind(change.kind)) }
                td data-label="On" { (printable(&list(&change.targets))) }
                td.first-bad data-label="First bad" { (parts::first_bad(change)) }
                td.last-good data-label="Last good" {
                    @if let Some(good) = change.last_good { (parts::commit(good)) } @else { span.muted { "none" } }
                }
            }
        }
    };
    let name = trend.word().replace(' ', "-");
    html! {
        @if !own.is_empty() {
            section.changes.stacks id=(name) {
                h2 {
                    span.capital { (trend.word()) }
                    " " span.pill.(parts::trend_class(trend)) { (changes::cases_with(changes, trend)) }
                }
                (parts::table(trend.word(), &["Case", "Kind", "Targets", "First bad", "Last good"], &rows))
                @if own.len() > MOST_ROWS {
                    p { a href={ (run_link(latest)) "?show=" (name) } { "And " (own.len() - MOST_ROWS) " more" } }
                }
            }
        }
    }
}
