//! The dashboard's page of one stored run (an `Entry`): its verdict, its test cases, its problems
//! outside any one case, its dependencies and its versions.

use anyhow::Result;
use maud::{Markup, html};

use super::address::run_link;
use super::site::Site;
use super::standing::Standings;
use super::versions::{self, Previous};
use super::{banner, grid, layout, parts};
use crate::base::text::printable;
use crate::model::problem::Problem;
use crate::present::wording::history::run_name;
use crate::store::history::entry::Entry;

/// The most errors that are shown, and the most warnings and notes.
const MOST_PROBLEMS: usize = 50;

pub fn page(site: &Site, run: &Entry) -> Result<String> {
    let summary = site.history.summary(&run.head.id)?;
    let (previous, next) = neighbours(site, run);
    let standings = Standings::of(&site.timeline, run);
    let (errors, others): (Vec<&Problem>, Vec<&Problem>) = summary
        .findings
        .iter()
        .partition(|problem| problem.is_error());
    let content = html! {
        (links_to_neighbours(previous, next))
        (banner::of_run(site, &standings))
        (problem_cards(&errors))
        (grid::section(site, &standings, &summary))
        @if !others.is_empty() {
            section { h2 { "Warnings and notes" } (problem_cards(&others)) }
        }
        (versions::dependencies_section(&summary))
        (versions::section(&summary, read_previous(site, run)))
    };
    let title = format!("Run at {}", run_name(&run.head));
    Ok(layout::page(
        site,
        &title,
        Some(site.branch_of(run)),
        None,
        &content,
    ))
}

/// The runs before and after `run` on its branch.
fn neighbours<'s>(site: &'s Site, run: &Entry) -> (Option<&'s Entry>, Option<&'s Entry>) {
    let runs = site.own_runs(site.branch_of(run));
    let Some(index) = runs.iter().position(|other| other.head.id == run.head.id) else {
        return (None, None);
    };
    (runs[..index].last().copied(), runs.get(index + 1).copied())
}

/// The previous run's summary, to show which versions have changed. `None` if that summary is
/// damaged, which is no reason for this run's page to fail.
fn read_previous(site: &Site, run: &Entry) -> Option<Previous> {
    let previous = site.timeline.previous(run)?;
    Some(Previous {
        link: parts::commit(previous, site.branch_of(run)),
        summary: site.history.summary(&previous.head.id).ok()?,
    })
}

fn links_to_neighbours(previous: Option<&Entry>, next: Option<&Entry>) -> Markup {
    html! {
        nav.steps aria-label="Runs on this branch" {
            span {
                @if let Some(run) = previous {
                    a rel="prev" href=(run_link(run)) { "← " (printable(&run_name(&run.head))) }
                }
            }
            span {
                @if let Some(run) = next {
                    a rel="next" href=(run_link(run)) { (printable(&run_name(&run.head))) " →" }
                }
            }
        }
    }
}

fn problem_cards(problems: &[&Problem]) -> Markup {
    html! {
        @for problem in problems.iter().take(MOST_PROBLEMS) { (parts::problem_card(problem)) }
    }
}
