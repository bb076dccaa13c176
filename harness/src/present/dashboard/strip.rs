//! The strip on a test case's page in the dashboard, which shows when the case broke: a column for
//! each stored run (`Entry`), with the case's state on each target.

use indexmap::IndexSet;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::address::{grid_link, run_anchor};
use super::branch::Branch;
use super::parts::{self, Look};
use super::site::Site;
use super::standing::{last_decided, shown_state};
use crate::base::text::{list, printable};
use crate::present::wording::history::{run_name, with_subject};
use crate::store::history::entry::Entry;

const MOST_COLUMNS: usize = 40;

struct Strip<'s> {
    site: &'s Site,
    case: usize,
    branch: &'s Branch,
    targets: IndexSet<&'s str>,
}

/// `current` is the run whose findings the page has. The strip shows those around `centre`, or
/// without one the newest.
pub fn draw(
    site: &Site,
    case: usize,
    branch: &Branch,
    centre: Option<&Entry>,
    current: Option<&Entry>,
) -> Markup {
    let is = |wanted: Option<&Entry>, run: &Entry| {
        wanted.is_some_and(|wanted| wanted.number() == run.number())
    };
    let mut runs = site.runs_with_ancestors(branch);
    let mut has_appeared = false;
    runs.retain(|run| {
        has_appeared |= run.has_case(case);
        let is_worth_a_column = if run.speaks_for_commit() {
            has_appeared && !site.is_rewritten_for(run, branch)
        } else {
            run.has_case(case)
        };
        is_worth_a_column || is(current, run)
    });
    let centre = runs
        .iter()
        .position(|run| is(centre, run))
        .unwrap_or(runs.len());
    // The window is shifted where it would run over either end.
    let end = (centre + MOST_COLUMNS / 2)
        .max(MOST_COLUMNS)
        .min(runs.len());
    let runs = &runs[end.saturating_sub(MOST_COLUMNS)..end];
    let strip = Strip {
        site,
        case,
        branch,
        targets: runs.iter().rev().flat_map(|run| run.targets()).collect(),
    };
    html! {
        @if !runs.is_empty() {
            div.strip {
                div.names aria-hidden="true" {
                    @for target in &strip.targets { span { (printable(target)) } }
                }
                // The style reverses them again, so that a narrow screen is scrolled to the newest.
                div.columns role="group" aria-label="Its history, the newest first" {
                    @for run in runs.iter().rev() { (strip.column(run, is(current, run))) }
                }
            }
            (parts::legend(
                "Newest on the right. A dashed column is a partial or uncommitted run, and a commit in \
                 italics ran on another branch."
            ))
        }
    }
}

impl Strip<'_> {
    fn column(&self, run: &Entry, is_current: bool) -> Markup {
        let decided = last_decided(&self.site.timeline, run);
        let look = |target: &&str| Look::of_state(shown_state(run, decided, self.case, target));
        let looks = Vec::from_iter(self.targets.iter().map(look));
        let title = format!(
            "{} on {}: {}",
            with_subject(&run.head),
            run.head.branch,
            self.describe(&looks)
        );
        let link = self.site.evidence_link(self.case, run).unwrap_or_else(|| {
            let id = utf8_percent_encode(self.site.case_id(self.case), NON_ALPHANUMERIC);
            grid_link(run, &format!("q={id}"))
        });
        html! {
            a.beside[!run.speaks_for_commit()].foreign[run.head.branch != self.branch.name]
                href=(link) title=(printable(&title)) data-run=(run_anchor(run))
                aria-current=[is_current.then_some("true")] {
                @for look in &looks { i.(look.class) aria-hidden="true" { (look.sign) } }
                b { (printable(&run_name(&run.head))) }
            }
        }
    }

    /// One word if it fits every target, or else each target with its own.
    fn describe(&self, looks: &[Look]) -> String {
        if let Some(first) = looks.first()
            && looks.iter().all(|look| look.word == first.word)
        {
            return first.word.clone();
        }
        let pairs = self.targets.iter().zip(looks);
        list(pairs.map(|(target, look)| format!("{target} {}", look.word)))
    }
}
