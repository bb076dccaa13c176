//! The top of the dashboard's overview and of a run's page: the verdict, and how each target did.
//!
//! An `Entry` is one stored run, and its `head` has the run's totals. Its cells form a grid, with a
//! row for each test case and a column for each target.

use maud::{Markup, html};

use super::parts::{self, Look};
use crate::base::text::{count, printable};
use crate::model::report::Verdict;
use crate::store::history::state::State;
use crate::store::history::timeline::Entry;

/// How many cases one target has in each state.
#[derive(Clone, Default)]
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

pub fn of_run(run: &Entry) -> Markup {
    let head = &run.head;
    let look = Look::of_verdict(head.verdict);
    html! {
        section.banner.(look.class) {
            div.verdict {
                span.sign aria-hidden="true" { (look.sign) }
                div {
                    h1 { (headline(run)) }
                    p { (parts::commit_with_subject(run)) }
                    p.muted {
                        (parts::time(head.started)) " · "
                        (count(head.cases, "case")) " in " (parts::duration(head.milliseconds))
                        @if head.is_dirty { " · with uncommitted changes" }
                        @if head.partial { " · a partial run" }
                    }
                }
            }
            ul.targets {
                @for (target, tally) in run.targets().zip(tallies(run)) {
                    (target_item(target, &tally))
                }
            }
        }
    }
}

fn headline(run: &Entry) -> String {
    let head = &run.head;
    match head.verdict {
        Verdict::Incomplete => "Undecided: not everything could be tested".to_owned(),
        Verdict::Fail => {
            let verb = if head.failing == 1 { "fails" } else { "fail" };
            format!("{} of {} {verb}", head.failing, count(head.cases, "case"))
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

/// Whether the run has a finding that passes only because the user's configuration accepts it,
/// under `allow:` or `known:`.
///
/// An XFAIL's state is "accepted" too, but it is no difference. It is the one accepted state for
/// which `is_sound` (nothing is wrong) is true, so `!is_sound()` excludes it.
fn has_accepted_differences(run: &Entry) -> bool {
    let is_accepted_difference = |state: State| state.is_accepted() && !state.is_sound();
    !run.cells_where(is_accepted_difference).is_empty()
}

/// One for each of the run's targets.
fn tallies(run: &Entry) -> Vec<Tally> {
    let mut tallies = vec![Tally::default(); run.head.targets.len()];
    for cell in run.cells_where(|state| state != State::Absent) {
        let tally = &mut tallies[cell.column];
        match cell.state {
            State::Bad(_) => tally.failing += 1,
            State::Untested => tally.untested += 1,
            State::Uncompared => tally.uncompared += 1,
            State::Good | State::Accepted(_) => tally.passing += 1,
            State::Skipped | State::Absent => {}
        }
    }
    tallies
}

fn target_item(target: &str, tally: &Tally) -> Markup {
    let is_clean = tally.failing == 0 && tally.untested == 0;
    let passing_class = if is_clean { "text-good" } else { "muted" };
    html! {
        li {
            strong { (printable(target)) }
            @if tally.failing > 0 { span.text-bad { "✕ " (tally.failing) " failing" } }
            @if tally.untested > 0 { span.text-wary { "? " (tally.untested) " not tested" } }
            @if tally.uncompared > 0 { span.muted { "· " (tally.uncompared) " not compared" } }
            @if tally.passing > 0 { span.(passing_class) { "✓ " (tally.passing) " passing" } }
        }
    }
}
