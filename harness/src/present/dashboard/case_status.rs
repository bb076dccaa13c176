//! The present status of one test case on a branch, for the top of its page. Where the overview
//! lists the case, this says the same.

use indexmap::IndexMap;
use maud::{Markup, html};

use super::parts;
use super::site::Site;
use super::standing::{last_decided, shown_state};
use crate::base::text::{list, printable};
use crate::store::history::changes::{Change, Comparison, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::flakes::STEADY_RUNS;
use crate::store::history::state::State;

pub struct Status<'s> {
    site: &'s Site,
    case: usize,
    /// The run that gives the branch its verdict.
    tip: &'s Entry,
    pub changes: Vec<Change<'s>>,
}

impl<'s> Status<'s> {
    pub fn of(site: &'s Site, case: usize, tip: &'s Entry) -> Self {
        Self {
            site,
            case,
            tip,
            changes: Comparison::with_ancestors(&site.timeline, tip).changes_of(case),
        }
    }

    pub fn render(&self) -> Markup {
        let decided = last_decided(&self.site.timeline, self.tip);
        let mut untested = Vec::from_iter(self.tip.targets());
        untested
            .retain(|target| shown_state(self.tip, decided, self.case, target) == State::Untested);
        let accepted = self.accepted();
        html! {
            div id="status" {
                @if !untested.is_empty() { (self.untested_facts(&untested)) }
                @for change in &self.changes { (self.change_facts(change, self.tip)) }
                @for (word, targets) in &accepted {
                    dl.facts { dt { span.pill.known { (word.0) } } dd { (word.1) "on " (printable(&list(targets))) } }
                }
                @if untested.is_empty() && self.changes.is_empty() && accepted.is_empty() { (self.settled()) }
            }
        }
    }

    fn untested_facts(&self, targets: &[&str]) -> Markup {
        let decides = |run: &Entry| {
            targets
                .iter()
                .all(|target| run.state(self.case, target).is_decided())
        };
        let branch = self.site.branch_of(self.tip);
        html! {
            dl.facts {
                dt { span.pill.wary { "not tested" } }
                dd { "on " (printable(&list(targets))) " at " (parts::commit_with_subject(self.tip, branch)) }
                @if let Some(run) = self.site.timeline.bases(self.tip, decides).first() {
                    @let has_failed = run.states(self.case).any(|(_, state)| state.is_bad());
                    dt { "Last decided" }
                    dd.last-decided {
                        (parts::dated_commit(run, branch))
                        @if has_failed { ", where it failed" } @else { ", where it passed" }
                    }
                }
            }
        }
    }

    /// The targets of each accepted finding that no change tells of, by its status and its kind.
    fn accepted(&self) -> IndexMap<(&'static str, String), Vec<&'s str>> {
        let mut accepted: IndexMap<_, Vec<&str>> = IndexMap::new();
        let is_told = |target: &str| {
            let mut changes = self.changes.iter();
            changes
                .any(|change| change.trend == Trend::Accepted && change.targets.contains(&target))
        };
        for target in self.tip.targets() {
            for state in self.tip.findings(self.case, target) {
                let key = match state {
                    State::Accepted(_)
                        if self.tip.expected_to_fail.contains(&self.case) && state.is_sound() =>
                    {
                        ("XFAIL", "It fails as expected ".to_owned())
                    }
                    State::Accepted(kind) if !is_told(target) => ("accepted", format!("{kind} ")),
                    _ => continue,
                };
                accepted.entry(key).or_default().push(target);
            }
        }
        accepted
    }

    /// For a case that the overview has nothing to say about.
    fn settled(&self) -> Markup {
        let is_present = |wanted| self.tip.states(self.case).any(|(_, state)| state == wanted);
        let passes = is_present(State::Good) || is_present(State::Uncompared);
        let (class, word, ending) = if passes {
            ("good", "passes", Trend::Fixed)
        } else if self.tip.has_case(self.case) {
            ("idle", "skipped", Trend::Dropped)
        } else {
            ("idle", "absent", Trend::Dropped)
        };
        if let Some((run, changes)) = self.last_ending(ending) {
            return html! { @for change in &changes { (self.change_facts(change, run)) } };
        }
        html! {
            dl.facts {
                dt { span.pill.(class) { (word) } }
                dd { "at " (parts::commit_with_subject(self.tip, self.site.branch_of(self.tip))) }
            }
        }
    }

    /// The run in which the case's last failure ended, if it ended with `trend`.
    fn last_ending(&self, trend: Trend) -> Option<(&'s Entry, Vec<Change<'s>>)> {
        let timeline = &self.site.timeline;
        let line = timeline.line_to(self.tip);
        let last_failure = line
            .iter()
            .rposition(|run| run.states(self.case).any(|(_, state)| state.is_bad()))?;
        for run in &line[last_failure + 1..] {
            let mut changes = Comparison::with_ancestors(timeline, run).changes_of(self.case);
            changes.retain(|change| change.trend == trend);
            if !changes.is_empty() {
                return Some((run, changes));
            }
        }
        None
    }

    /// `run` is the one that has `change`.
    fn change_facts(&self, change: &Change<'_>, run: &Entry) -> Markup {
        let branch = self.site.branch_of(self.tip);
        let [on, first_bad, last_good] = parts::labels_of_change(change.trend);
        let ending = match change.trend {
            Trend::Fixed => Some("Fixed at"),
            Trend::Accepted => Some("Accepted at"),
            Trend::Dropped => Some("Dropped at"),
            _ => None,
        };
        let flaky = if change.trend == Trend::Flaky {
            self.site.timeline.flaky(run, self.case)
        } else {
            None
        };
        html! {
            dl.facts {
                dt { (parts::trend_pill(change.trend)) }
                dd {
                    (parts::kind(change.kind)) " " (on.to_lowercase()) " " (printable(&list(&change.targets)))
                    @if let Some(flaky) = flaky.filter(|flaky| flaky.steady_runs > 0) {
                        "; steady since in " (flaky.steady_runs) " of the " (STEADY_RUNS) " runs that would clear it"
                    }
                }
                @if let Some(label) = ending { dt { (label) } dd.ended { (parts::dated_commit(run, branch)) } }
                dt { (first_bad) }
                dd.first-bad { (parts::first_bad(self.site, change, branch)) }
                dt { (last_good) }
                dd.last-good { (parts::last_good(change, branch)) }
                @if let Some(advice) = parts::bisect_advice(self.site, change) { dt { "Between" } dd { (advice) } }
            }
        }
    }
}
