//! One run: its cases by targets, its dependencies and its versions. The script draws the grid, so that a page
//! need not repeat thousands of ids.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexmap::IndexSet;
use maud::{Markup, html};
use serde_json::json;

use super::{CASE_LIST, Site, layout, overview, parts, run_link, versions};
use crate::base::text::printable;
use crate::store::history::changes::{self, Trend};
use crate::store::history::summary::{CaseSummary, CellSummary, State, Summary};
use crate::store::history::timeline::Entry;

/// Each case's id and key, by its number.
pub fn case_list(site: &Site) -> Result<String> {
    let cases: Vec<_> = site
        .timeline
        .cases
        .iter()
        .map(|id| printable(id))
        .zip(&site.keys)
        .collect();
    Ok(format!(
        "globalThis.samebitsCases = {};\n",
        serde_json::to_string(&cases)?
    ))
}

pub fn page(site: &Site, entry: &Entry) -> Result<String> {
    let (summary, line) = (
        site.history.summary(&entry.head.id)?,
        site.timeline.line(&entry.head.branch),
    );
    let so_far = site.timeline.line_to(entry);
    let previous = so_far.len().checked_sub(2).map(|index| so_far[index]);
    let before = previous
        .and_then(|previous| Some((previous, site.history.summary(&previous.head.id).ok()?)));
    let content = html! {
        nav.steps aria-label="Runs on this branch" {
            span {
                @if let Some(previous) = previous {
                    a rel="prev" href=(run_link(previous)) { "← " (printable(&previous.head.name())) }
                }
            }
            span {
                @if let Some(next) = line.get(so_far.len()) {
                    a rel="next" href=(run_link(next)) { (printable(&next.head.name())) " →" }
                }
            }
        }
        (overview::banner(entry))
        @for finding in summary.findings.iter().filter(|finding| finding.is_error()).take(50) {
            (parts::run_finding(finding))
        }
        (grid(site, entry, &summary))
        @if summary.findings.iter().any(|finding| !finding.is_error()) {
            section {
                h2 { "Warnings and notes" }
                @for finding in summary.findings.iter().filter(|finding| !finding.is_error()).take(50) {
                    (parts::run_finding(finding))
                }
            }
        }
        (versions::dependencies(&summary))
        (versions::used(&summary, before.as_ref().map(|(entry, summary)| (*entry, summary))))
    };
    Ok(layout::page(
        site,
        &format!("Run at {}", entry.head.name()),
        Some(&entry.head.branch),
        None,
        &content,
    ))
}

/// The filter that takes the case, of those that do not depend on another run. Failures come first.
fn standing(case: &CaseSummary) -> (u8, &'static str) {
    let rank = |cell: &CellSummary| match cell.2 {
        State::Bad(_) => (0, "failing"),
        State::Untested => (1, "untested"),
        State::Accepted(_) => (3, "known"),
        State::Good | State::Uncompared => (4, "passing"),
        State::Skipped | State::Absent => (5, "skipped"),
    };
    case.cells.iter().map(rank).min().unwrap_or((5, "skipped"))
}

fn grid(site: &Site, entry: &Entry, summary: &Summary) -> Markup {
    let trends: HashMap<usize, Trend> = changes::of_last(&site.timeline.story_of(entry))
        .iter()
        .rev()
        .map(|change| (change.case, change.trend))
        .collect();
    // Rows that look alike share one shape.
    let (mut shapes, mut rows) = (IndexSet::new(), Vec::new());
    for (case, number) in summary
        .cases
        .iter()
        .filter_map(|case| Some((case, site.timeline.cases.get_index_of(&case.id)?)))
    {
        let (trend, (rank, standing)) = (trends.get(&number).copied(), standing(case));
        let cells: Vec<_> = case
            .cells
            .iter()
            .map(|CellSummary(result, group, state, _)| (*result, *group, *state))
            .collect();
        let shape = shapes.insert_full((standing, trend, cells)).0;
        rows.push((
            (if trend.is_some() { rank.min(2) } else { rank }, trend),
            number,
            shape,
        ));
    }
    rows.sort_by_key(|(order, ..)| *order);
    let cell = |(result, group, state): &(_, u8, State)| {
        let look = parts::of_state(*state);
        let kind = if let State::Bad(kind) | State::Accepted(kind) = state {
            Some(kind)
        } else {
            None
        };
        let word = if kind.is_some() || *state == State::Uncompared {
            look.word
        } else {
            format!("{result}")
        };
        json!({ "group": group, "look": look.class, "sign": look.sign, "word": word, "kind": kind })
    };
    let shape = |(standing, trend, cells): &(_, Option<Trend>, Vec<_>)| {
        let trend =
            trend.map(|trend| json!({ "name": trend, "word": trend.word(), "look": parts::trend_class(trend) }));
        json!({ "standing": standing, "trend": trend, "cells": cells.iter().map(cell).collect::<Vec<_>>() })
    };
    let links: BTreeMap<_, _> = entry
        .evidence
        .keys()
        .map(|case| (case, site.case_link_at(*case, entry)))
        .collect();
    let data = json!({ "shapes": shapes.iter().map(shape).collect::<Vec<_>>(), "links": links });
    let order: Vec<String> = rows
        .iter()
        .map(|(_, number, shape)| format!("{number}.{shape}"))
        .collect();
    let headings: Vec<&str> = ["Case"]
        .into_iter()
        .chain(entry.head.targets.iter().map(String::as_str))
        .collect();
    html! {
        section id="grid" data-grid=(data) data-rows=(order.join(" ")) {
            h2 { "Cases" }
            script src=(CASE_LIST) {}
            div.filters role="search" {
                label.wide {
                    "Search" input type="search" name="q" placeholder="Part of an id (press /)" autocomplete="off";
                }
                label { "Show" select name="show" {
                    option value="" { "all" }
                    @for word in ["failing", "untested", "known", "passing", "skipped"] { option { (word) } }
                    @for trend in Trend::ALL { option value=(trend.word().replace(' ', "-")) { (trend.word()) } }
                } }
                label { "Kind" select name="kind" { option value="" { "any" } } }
                label { "Failing on" select name="target" {
                    option value="" { "any" }
                    @for target in &entry.head.targets { option { (printable(target)) } }
                } }
            }
            p.muted { span id="count" role="status" {} " Targets with the same letter gave the same output." }
            noscript { p.notice { "The grid needs JavaScript. The overview and each case's page do not." } }
            (parts::table("Cases by targets", &headings, &html! {}))
            p { button id="more" type="button" hidden { "Show more" } }
        }
    }
}
