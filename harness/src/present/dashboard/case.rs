//! The dashboard's page of one test case: its history on a branch, and what one run found of it.
//!
//! A `case: usize` is an index into the history's list of case ids. An `Entry` is one stored run.
//! Its `evidence` has a hash of each case's findings, so that runs which found the same share a
//! page.

use maud::{Markup, html};

use super::address::run_anchor;
use super::branch::Branch;
use super::case_status::Status;
use super::evidence::{self, Cards, Tense};
use super::page::Rendered;
use super::site::{Evidence, Site};
use super::{layout, parts, strip};
use crate::base::text::{command_line, printable};
use crate::store::history::changes::Trend;
use crate::store::history::entry::Entry;
use crate::store::history::state::State;

/// The case as it is now, with its newest findings if it has ever had any on the branch.
pub fn newest_page<'s>(site: &'s Site, case: usize, branch: &'s Branch) -> Rendered<'s> {
    let page = CasePage { site, case, branch };
    page.render(&Vec::from_iter(run_to_show(site, case, branch)), None)
}

/// The case with just these findings. `None` if no run of the branch has them.
pub fn evidence_page(site: &Site, evidence: Evidence) -> Option<Rendered<'_>> {
    let (case, branch) = (evidence.case, &site.branches[evidence.branch]);
    let mut runs = site.own_runs(branch);
    runs.retain(|run| run.evidence.get(&case) == Some(&evidence.hash));
    let newest = *runs.last()?;
    Some(CasePage { site, case, branch }.render(&runs, Some(newest)))
}

/// The newest run with findings for the case, of those that lead up to the branch's verdict, or else
/// of the others. Findings that an export leaves out do not count.
pub fn run_to_show<'s>(site: &'s Site, case: usize, branch: &Branch) -> Option<&'s Entry> {
    let tip = site.tip(branch)?;
    let mut runs = site.runs_with_ancestors(branch);
    runs.retain(|run| site.evidence(case, run).is_some());
    let leads_to_verdict =
        |run: &&&Entry| run.number() == tip.number() || site.timeline.is_ancestor(run, tip);
    runs.iter().rfind(leads_to_verdict).or(runs.last()).copied()
}

struct CasePage<'s> {
    site: &'s Site,
    case: usize,
    branch: &'s Branch,
}

impl<'s> CasePage<'s> {
    /// All of `runs` have the findings to show, and the newest is last.
    fn render(&self, runs: &[&'s Entry], centre: Option<&Entry>) -> Rendered<'s> {
        let id = self.site.case_id(self.case);
        let status = self
            .site
            .tip(self.branch)
            .map(|tip| Status::of(self.site, self.case, tip));
        let shown = runs.last().copied();
        let cards = shown.map(|run| self.cards(run, status.as_ref()));
        let content = html! {
            p.eyebrow { "Case on " (printable(&self.branch.name)) }
            h1.id { (printable(id)) }
            section.card {
                @if let Some(status) = &status { (status.render()) }
                (strip::draw(self.site, self.case, self.branch, centre, shown))
            }
            @match &cards {
                Some(cards) => { (self.headings(runs)) (cards.markup) },
                None => (self.without_findings()),
            }
            @if let Some(run) = shown.and_then(|shown| self.last_explained(shown)) { (self.answer_of_why(run)) }
        };
        Rendered {
            outputs: cards.map(|cards| cards.outputs).unwrap_or_default(),
            bytes: layout::page(self.site, id, Some(self.branch), None, &content).into_bytes(),
        }
    }

    fn cards(&self, run: &'s Entry, status: Option<&Status<'_>>) -> Cards<'s> {
        let changes = status.iter().flat_map(|status| &status.changes);
        let flaky = changes
            .filter(|change| change.trend == Trend::Flaky)
            .map(|change| change.kind);
        let has_same_findings =
            |tip: &Entry| tip.evidence.get(&self.case) == run.evidence.get(&self.case);
        let tense = if self.site.tip(self.branch).is_some_and(has_same_findings) {
            Tense::Present
        } else {
            Tense::Past
        };
        evidence::of_case(self.site, run, self.case, tense, &Vec::from_iter(flaky)).unwrap_or_else(
            |error| Cards {
                markup: cannot_be_shown(&error),
                outputs: Vec::new(),
            },
        )
    }

    /// The style shows only the one that the address names, or else the last.
    fn headings(&self, runs: &[&Entry]) -> Markup {
        html! {
            div.found {
                @for run in runs {
                    h2 id=(run_anchor(run)) {
                        "Found at " (parts::dated_commit(run, self.branch))
                        @if !run.speaks_for_commit() { " " (parts::verdict(run)) }
                    }
                }
            }
            @if let [first, _, ..] = runs {
                p.muted { "Just the same in " (runs.len()) " runs, first at " (parts::commit(first, self.branch)) "." }
            }
        }
    }

    /// The run in which `why` last looked into the case, unless that is `shown`, whose cards have
    /// the answer. One from before the case last passed is about another failure.
    fn last_explained(&self, shown: &Entry) -> Option<&'s Entry> {
        let runs = self.site.runs_with_ancestors(self.branch);
        let explained = runs
            .iter()
            .filter(|run| run.explained.contains(&self.case) && run.has_findings(self.case));
        let last = *explained.max_by_key(|run| run.head.position[1])?;
        let passed_in_between = runs.iter().any(|run| {
            let is_between = |earlier: &Entry, later: &Entry| {
                earlier.started_before(run) && run.started_before(later)
            };
            (is_between(last, shown) || is_between(shown, last))
                && run.speaks_for_commit()
                && run.states(self.case).all(|(_, state)| state == State::Good)
                && self.site.timeline.flaky(run, self.case).is_none()
        });
        (last.number() != shown.number() && !passed_in_between).then_some(last)
    }

    fn answer_of_why(&self, run: &Entry) -> Markup {
        html! {
            section id="why" {
                h2 { "What " code { "why" } " found at " (parts::dated_commit(run, self.branch)) }
                (evidence::explanations(self.site, run, self.case).unwrap_or_else(|error| cannot_be_shown(&error)))
            }
        }
    }

    fn without_findings(&self) -> Markup {
        let runs = self.site.runs_with_ancestors(self.branch);
        let notice = if runs.iter().any(|run| run.has_findings(self.case)) {
            parts::empty_state(
                "Its findings are not in this export",
                "There was no room. samebits dashboard serves them all.",
            )
        } else {
            parts::empty_state(
                "Nothing was found",
                "No run of this branch has a finding for it.",
            )
        };
        let mut rerun = vec!["samebits", "run", self.site.case_id(self.case)];
        if let Some(config) = runs.last().and_then(|run| run.head.config.as_ref()) {
            rerun.extend(["-c", config]);
        }
        html! { (notice) (parts::command(&command_line(rerun))) }
    }
}

fn cannot_be_shown(error: &anyhow::Error) -> Markup {
    html! { p.notice role="alert" { "This cannot be shown: " (printable(&format!("{error:#}"))) } }
}
