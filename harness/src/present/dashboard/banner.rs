//! The top of the dashboard's overview and of a run's page: the verdict, and how each target did.

use std::collections::BTreeSet;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::address::grid_link;
use super::parts::{self, Look};
use super::site::Site;
use super::standing::Standings;
use crate::base::text::{count, printable};
use crate::model::report::Verdict;
use crate::present::wording::history::ORDERED_BY_TIME;
use crate::store::history::changes::Trend;
use crate::store::history::entry::Entry;
use crate::store::history::lineage::Basis;
use crate::store::history::state::State;

/// How many cases one target has in each state. A flaky case is in none.
#[derive(Default)]
struct Tally {
    /// It has a finding that fails the run.
    failing: usize,
    /// It could not be tested, as when a dependency is missing.
    untested: usize,
    /// It passed, but a difference could not have shown, as when another target did not run.
    uncompared: usize,
    /// It has no finding, or only accepted ones.
    passing: usize,
}

pub fn of_run(site: &Site, standings: &Standings<'_>) -> Markup {
    let run = standings.run;
    let head = &run.head;
    let look = Look::of_verdict(head.verdict);
    let flaky = standings.cases_with_trend(Trend::Flaky);
    let is_ordered_by_time = head.commit.is_some()
        && site.timeline.basis(run) == Basis::Time
        && site.timeline.previous(run).is_some();
    html! {
        section.banner.(look.class) {
            div.verdict {
                span.sign aria-hidden="true" { (look.sign) }
                div {
                    h1 { (headline(standings, flaky.len())) }
                    p {
                        strong.branch { (printable(&head.branch)) } span.muted { " at " }
                        (parts::commit_with_subject(run, site.branch_of(run)))
                    }
                    p.muted {
                        (parts::time(head.started)) " · "
                        (count(head.cases, "case")) " in " (parts::duration(head.milliseconds))
                        @if head.is_dirty { " · with uncommitted changes" }
                        @if head.partial { " · a partial run" }
                        @if site.is_rewritten(run) { " · the branch no longer has this commit" }
                    }
                }
            }
            ul.targets {
                @for target in run.targets() { (target_item(run, target, &tally(standings, target, &flaky))) }
            }
        }
        (untested_notice(site, standings))
        @if is_ordered_by_time { p.notice id="order" { (ORDERED_BY_TIME) } }
    }
}

fn headline(standings: &Standings<'_>, flaky: usize) -> String {
    let run = standings.run;
    let head = &run.head;
    let failing = standings.failing_cases().len();
    let are_flaky = if flaky == 1 { "is flaky" } else { "are flaky" };
    match head.verdict {
        Verdict::Incomplete => "Undecided: not everything could be tested".to_owned(),
        Verdict::Fail if failing == 0 => {
            format!("{flaky} of {} {are_flaky}", count(head.cases, "case"))
        }
        Verdict::Fail => {
            let verb = if failing == 1 { "fails" } else { "fail" };
            let mut text = format!("{failing} of {} {verb}", count(head.cases, "case"));
            if flaky > 0 {
                text += &format!(", and {flaky} {are_flaky}");
            }
            text
        }
        Verdict::Pass if flaky > 0 => {
            format!("Passed this time, but {} {are_flaky}", count(flaky, "case"))
        }
        Verdict::Pass if head.partial => "What this partial run selected passes".to_owned(),
        Verdict::Pass if head.targets.len() == 1 => {
            "Every case passes, on the only target".to_owned()
        }
        Verdict::Pass if has_accepted_differences(run) => {
            "Deterministic, apart from accepted differences".to_owned()
        }
        Verdict::Pass => format!("Deterministic on all {} targets", head.targets.len()),
    }
}

fn untested_notice(site: &Site, standings: &Standings<'_>) -> Markup {
    let untested = standings.untested_cases().len();
    if untested == 0 && standings.last_decided.is_none() {
        return html! {};
    }
    html! {
        p.notice id="untested" {
            @if untested > 0 {
                a href=(grid_link(standings.run, "show=untested")) { (count(untested, "case")) " not tested" } ". "
            }
            @if let Some(decided) = standings.last_decided {
                "The last run that decided every case is at "
                (parts::commit_with_subject(decided, site.branch_of(standings.run)))
                @let failing = Standings::of(&site.timeline, decided).failing_cases().len();
                " " (parts::verdict(decided))
                @if failing > 0 { " with " (count(failing, "failing case")) }
            }
        }
    }
}

/// Whether the run has a finding that passes only because the user's configuration accepts it,
/// under `allow:` or `known:`.
///
/// An XFAIL's state is "accepted" too, but it is no difference. It is the one accepted state for
/// which `is_sound` (nothing is wrong) is true, so `!is_sound()` excludes it.
fn has_accepted_differences(run: &Entry) -> bool {
    let is_accepted_difference = |state: State| state.is_accepted() && !state.is_sound();
    run.has_state(is_accepted_difference)
}

/// `flaky` is sorted.
fn tally(standings: &Standings<'_>, target: &str, flaky: &[usize]) -> Tally {
    let failures = standings
        .failures()
        .into_iter()
        .filter(|(_, own, _)| *own == target);
    let mut tally = Tally {
        failing: BTreeSet::from_iter(failures.map(|(case, ..)| case)).len(),
        ..Tally::default()
    };
    for case in standings.cases() {
        match standings.state(case, target) {
            State::Untested => tally.untested += 1,
            _ if flaky.binary_search(&case).is_ok() => {}
            State::Uncompared => tally.uncompared += 1,
            State::Good | State::Accepted(_) => tally.passing += 1,
            State::Bad(_) | State::Skipped | State::Absent => {}
        }
    }
    tally
}

fn target_item(run: &Entry, target: &str, tally: &Tally) -> Markup {
    let is_clean = tally.failing == 0 && tally.untested == 0;
    let passing_class = if is_clean { "text-good" } else { "muted" };
    let link = |show: &str| {
        grid_link(
            run,
            &format!(
                "show={show}&target={}",
                utf8_percent_encode(target, NON_ALPHANUMERIC)
            ),
        )
    };
    html! {
        li {
            strong { (printable(target)) }
            @if tally.failing > 0 { a.text-bad href=(link("failing")) { "✕ " (tally.failing) " failing" } }
            @if tally.untested > 0 { a.text-wary href=(link("untested")) { "? " (tally.untested) " not tested" } }
            @if tally.uncompared > 0 { span.muted { "· " (tally.uncompared) " not compared" } }
            @if tally.passing > 0 { span.(passing_class) { "✓ " (tally.passing) " passing" } }
        }
    }
}
