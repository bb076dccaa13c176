//! The dashboard's page of one test case: its history on a branch, and what one run found of it.
//!
//! A `case: usize` is an index into the history's list of case ids. An `Entry` is one stored run.
//! Its `evidence` has a hash of each case's findings, so that runs which found the same share a
//! page.

use maud::{Markup, html};

use super::site::{Evidence, Site};
use super::{evidence, layout, parts, strip};
use crate::base::text::{command_line, count, list, printable};
use crate::present::wording::history::trend_word;
use crate::store::history::changes::{self, Change};
use crate::store::history::state::State;
use crate::store::history::timeline::Entry;

/// The case as it is now, with its newest findings if it has ever had any on the branch shown.
/// `None` if no run has the case.
pub fn newest_page(site: &Site, case: usize) -> Option<String> {
    let newest = newest_run(site, |run| run.has_case(case))?;
    let with_findings =
        newest_with_findings(site, case).filter(|run| run.head.branch == newest.head.branch);
    Some(CasePage::new(site, case, newest).render(with_findings))
}

/// The case as it was in the newest run that found just `evidence`.
pub fn evidence_page(site: &Site, Evidence { case, hash }: Evidence) -> Option<String> {
    let run = newest_run(site, |run| run.evidence.get(&case) == Some(&hash))?;
    Some(CasePage::new(site, case, run).render(Some(run)))
}

/// The newest run that has findings for the case. Those that an export leaves out do not count.
pub fn newest_with_findings(site: &Site, case: usize) -> Option<&Entry> {
    newest_run(site, |run| site.evidence(case, run).is_some())
}

/// The newest `wanted` run on the branch that the dashboard opens on, or else on any branch.
fn newest_run(site: &Site, wanted: impl Fn(&Entry) -> bool) -> Option<&Entry> {
    let newest_first = || site.timeline.entries.iter().rev();
    newest_first()
        .find(|run| site.is_first_branch(&run.head.branch) && wanted(run))
        .or_else(|| newest_first().find(|run| wanted(run)))
}

struct CasePage<'s> {
    site: &'s Site,
    case: usize,
    /// The run that decides the branch, and on which the strip of runs is centred.
    anchor: &'s Entry,
    /// The runs of that branch which have the case, the oldest first.
    runs: Vec<&'s Entry>,
}

impl<'s> CasePage<'s> {
    fn new(site: &'s Site, case: usize, anchor: &'s Entry) -> Self {
        let mut runs = site.timeline.runs_on(&anchor.head.branch);
        runs.retain(|run| run.has_case(case));
        Self {
            site,
            case,
            anchor,
            runs,
        }
    }

    /// `shown` is the run whose findings the page has.
    fn render(&self, shown: Option<&Entry>) -> String {
        let id = self.site.case_id(self.case);
        let (until_shown, later) = match shown {
            Some(run) => self.runs.split_at(self.index_of(run) + 1),
            None => (&self.runs[..], &[][..]),
        };
        let centre = self.index_of(self.anchor);
        let content = html! {
            p.eyebrow { "Case" }
            h1.id { (printable(id)) }
            section.card {
                (strip::draw(self.site, self.case, &self.runs, centre, shown))
                @if let Some(run) = until_shown.last() { (self.changes_in(run, later)) }
            }
            @match shown {
                Some(run) => (self.findings_in(run, until_shown)),
                None => (self.without_findings()),
            }
        };
        layout::page(
            self.site,
            id,
            Some(&self.anchor.head.branch),
            None,
            &content,
        )
    }

    fn index_of(&self, wanted: &Entry) -> usize {
        let is_wanted = |run: &&Entry| run.head.id == wanted.head.id;
        self.runs.iter().position(is_wanted).unwrap_or(0)
    }

    /// Each failure's trend in `run`, and which of the `later` runs was the first without it.
    fn changes_in(&self, run: &Entry, later: &[&Entry]) -> Markup {
        let compared = self.site.timeline.comparable_runs(run);
        html! {
            @for change in changes::of_case(&compared, self.case) {
                @let gone_at = later.iter().copied().find(|run| passes_again(run, &change));
                (change_facts(&change, gone_at))
            }
        }
    }

    /// The findings of `run`, and since when they have been the same. `until_run` ends with `run`.
    fn findings_in(&self, run: &Entry, until_run: &[&Entry]) -> Markup {
        let hash = run.evidence.get(&self.case);
        let with_same_findings: Vec<&&Entry> = until_run
            .iter()
            .filter(|other| other.evidence.get(&self.case) == hash)
            .collect();
        let id = self.site.case_id(self.case);
        let cards = self
            .site
            .findings_of(run)
            .and_then(|stored| evidence::of_case(&stored, id, &self.site.history.store));
        html! {
            h2 { "Found at " (parts::commit_with_subject(run)) }
            @if with_same_findings.len() > 1 {
                p.muted {
                    "Just the same in " (with_same_findings.len()) " runs, first at "
                    (parts::commit(with_same_findings[0])) "."
                }
            }
            @match cards {
                Ok(cards) => (cards),
                Err(error) => p.notice role="alert" {
                    "They cannot be shown: " (printable(&format!("{error:#}")))
                },
            }
        }
    }

    fn without_findings(&self) -> Markup {
        let are_left_out = self.runs.iter().any(|run| run.has_findings(self.case));
        let notice = if are_left_out {
            parts::empty_state(
                "Its findings are not in this export",
                "There was no room. samebits dashboard serves them all.",
            )
        } else {
            let runs = count(self.runs.len(), "run");
            let text = format!("It has no finding in {runs} on this branch.");
            parts::empty_state("Nothing was found", &text)
        };
        let rerun = command_line(["samebits", "run", self.site.case_id(self.case)]);
        html! { (notice) (parts::command(&rerun)) }
    }
}

fn passes_again(run: &Entry, change: &Change<'_>) -> bool {
    let mut targets = change.targets.iter();
    targets.all(|target| run.state(change.case, target) == State::Good)
}

fn change_facts(change: &Change<'_>, gone_at: Option<&Entry>) -> Markup {
    html! {
        dl.facts {
            dt {
                @if gone_at.is_some() {
                    "Was"
                } @else {
                    span.pill.(parts::trend_class(change.trend)) { (trend_word(change.trend)) }
                }
            }
            dd { (parts::kind(change.kind)) " on " (printable(&list(&change.targets))) }
            dt { "First bad" }
            dd.first-bad { (parts::first_bad(change)) }
            dt { "Last good" }
            dd.last-good {
                @match change.last_good {
                    Some(run) => (parts::commit_with_subject(run)),
                    None => "none in this history",
                }
            }
            @if let Some(run) = gone_at {
                dt { "Gone at" }
                dd { (parts::commit_with_subject(run)) }
            }
            @if let Some(command) = git_log_of_suspects(change) {
                dt { "Between" }
                dd { (parts::command(&command)) }
            }
        }
    }
}

/// The command that lists the commits after the last good run, up to the first bad one.
fn git_log_of_suspects(change: &Change<'_>) -> Option<String> {
    let good = change.last_good?.head.commit.as_ref()?;
    let bad = change.first_bad.head.commit.as_ref()?;
    // People paste it into a shell, and an imported run can name anything as its commit.
    let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if good == bad || !is_hash(good) || !is_hash(bad) {
        return None;
    }
    Some(format!("git log {good:.12}..{bad:.12}"))
}
