//! The data and the filters for a run's grid of cases by targets, which `dashboard.js` draws.
//!
//! A run may have thousands of cases, so its page holds little for each: `NUMBER.SHAPE` in the
//! attribute `data-rows`. NUMBER indexes the list of case ids that all runs share. SHAPE indexes
//! the run's distinct `Shape`s, which are in `data-grid`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use indexmap::IndexSet;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::address::{CASE_LIST, branch_ending};
use super::parts::{self, Look};
use super::site::{CasePages, Site};
use super::standing::{Standing, Standings, TrendOn};
use crate::base::text::printable;
use crate::model::kind::Kind;
use crate::model::record::TestResult;
use crate::present::wording::history::trend_word;
use crate::store::history::changes::Trend;
use crate::store::history::entry::Entry;
use crate::store::history::state::State;
use crate::store::history::summary::{CellSummary, Summary};

/// All that a row shows apart from its case's id. Most rows of a run have the same.
#[derive(PartialEq, Eq, Hash)]
struct Shape<'t> {
    trends: &'t [TrendOn<'t>],
    cells: Vec<Cell>,
}

/// One case on one target.
#[derive(PartialEq, Eq, Hash)]
struct Cell {
    /// `None` if the run does not have the case.
    result: Option<TestResult>,
    /// Targets with the same output have the same number, which the page shows as a letter. It is 0
    /// if there is no output.
    group: u8,
    state: State,
    /// The gravest first.
    standings: Vec<(Standing, Option<Kind>)>,
}

struct Row {
    case: usize,
    shape: usize,
}

/// The script that all runs share. At each case's number it has the case's id and its key, the hash
/// that names the case's page.
pub fn case_list(site: &Site) -> Result<String> {
    let ids = site.timeline.cases.iter().map(|id| printable(id));
    let cases: Vec<_> = ids.zip(&site.case_keys).collect();
    let cases = serde_json::to_string(&cases)?;
    Ok(format!("globalThis.samebitsCases = {cases};\n"))
}

pub fn section(site: &Site, standings: &Standings<'_>, summary: &Summary) -> Markup {
    let run = standings.run;
    let branch = site.branch_of(run);
    let (shapes, rows) = shapes_and_rows(site, standings, summary);
    let shapes: Vec<Value> = shapes.iter().map(|shape| shape.to_json(run)).collect();
    let with_findings = run.evidence.keys();
    let links: BTreeMap<usize, String> = with_findings
        .filter_map(|case| Some((*case, site.evidence_link(*case, run)?)))
        .collect();
    let has_every_page = site.case_pages == CasePages::All || branch.is_default;
    let data = json!({
        "shapes": shapes,
        "links": links,
        "ending": branch_ending(branch),
        "onlyPages": (!has_every_page).then(|| branch.notable_cases(&site.timeline)),
    });
    let rows: Vec<String> = rows
        .iter()
        .map(|Row { case, shape }| format!("{case}.{shape}"))
        .collect();
    let mut headings = vec!["Case"];
    headings.extend(run.targets());
    html! {
        section id="grid" data-grid=(data) data-rows=(rows.join(" ")) {
            h2 { "Cases" }
            script src=(CASE_LIST) {}
            (filters(run))
            p.muted id="count" role="status" {}
            noscript {
                p.notice { "The grid needs JavaScript. The overview and each case's page do not." }
            }
            (parts::legend("Targets with the same letter gave the same output."))
            (parts::table("Cases by targets", &headings, &html! {}))
            p { button id="more" type="button" hidden { "Show more" } }
        }
    }
}

fn shapes_and_rows<'t>(
    site: &Site,
    standings: &'t Standings<'t>,
    summary: &Summary,
) -> (IndexSet<Shape<'t>>, Vec<Row>) {
    let mut cases: Vec<(usize, &[CellSummary])> = Vec::new();
    for case in &summary.cases {
        cases.extend(
            site.timeline
                .cases
                .get_index_of(&case.id)
                .map(|number| (number, &case.cells[..])),
        );
    }
    // The run does not have a case that was dropped, nor one that a failed build would have listed.
    let mut absent = BTreeSet::from_iter(
        standings
            .trends
            .keys()
            .copied()
            .chain(standings.untested_cases()),
    );
    absent.retain(|case| !standings.run.has_case(*case));
    cases.extend(absent.into_iter().map(|case| (case, &[][..])));

    let mut shapes = IndexSet::new();
    let mut rows = Vec::new();
    for (case, cells) in cases {
        let cell = |(column, target)| Cell::new(standings, case, target, cells.get(column));
        let (shape, _) = shapes.insert_full(Shape {
            trends: standings.trends_of(case),
            cells: standings.run.targets().enumerate().map(cell).collect(),
        });
        rows.push(Row { case, shape });
    }
    let keys = Vec::from_iter(shapes.iter().map(Shape::sort_key));
    rows.sort_by_key(|row| keys[row.shape]);
    (shapes, rows)
}

/// `dashboard.js` fills in the kinds, and finds each control by its name.
fn filters(run: &Entry) -> Markup {
    html! {
        div.filters role="search" {
            label.wide {
                "Search"
                input type="search" name="q" placeholder="Part of an id (press /)"
                    autocomplete="off";
            }
            label {
                "Show"
                select name="show" {
                    option value="" { "all" }
                    @for standing in Standing::ALL {
                        @if standing != Standing::Flaky { option { (standing.name()) } }
                    }
                    @for trend in Trend::ALL { option value=(trend) { (trend_word(trend)) } }
                }
            }
            label {
                "Kind"
                select name="kind" { option value="" { "any" } }
            }
            label {
                "On"
                select name="target" {
                    option value="" { "any" }
                    @for target in run.targets() { option value=(target) { (printable(target)) } }
                }
            }
        }
    }
}

impl Shape<'_> {
    fn standing(&self) -> Standing {
        let standings = self.cells.iter().flat_map(|cell| &cell.standings);
        standings
            .map(|(standing, _)| *standing)
            .min()
            .unwrap_or(Standing::Skipped)
    }

    /// What needs attention comes first, then what has changed, then the rest.
    fn sort_key(&self) -> (Standing, bool, Option<Trend>) {
        let trend = self.trends.iter().map(|on| on.trend).min();
        match (self.standing(), trend) {
            (standing, Some(_)) => (standing.min(Standing::Known), false, trend),
            (standing, None) => (standing, true, None),
        }
    }

    /// Every setting of the filters `show`, `kind` and `target` that lets the row through, with
    /// spaces between the three. A target alone means that something is wrong there.
    fn matching_filters(&self, run: &Entry) -> BTreeSet<String> {
        let mut settings =
            BTreeSet::from(["  ".to_owned(), format!("{}  ", self.standing().name())]);
        for (cell, target) in self.cells.iter().zip(run.targets()) {
            for (standing, kind) in &cell.standings {
                let show = standing.name();
                settings.insert(format!("{show}  {target}"));
                if let Some(kind) = kind {
                    for (show, target) in [(show, target), (show, ""), ("", target), ("", "")] {
                        settings.insert(format!("{show} {kind} {target}"));
                    }
                }
                if *standing <= Standing::Known {
                    settings.insert(format!("{show}  "));
                }
                if *standing < Standing::Known {
                    settings.insert(format!("  {target}"));
                }
            }
        }
        for TrendOn {
            target,
            trend,
            kind,
        } in self.trends
        {
            for target in [target, ""] {
                settings.extend([
                    format!("{trend} {kind} {target}"),
                    format!("{trend}  {target}"),
                ]);
            }
        }
        settings
    }

    fn to_json(&self, run: &Entry) -> Value {
        let trends = BTreeSet::from_iter(self.trends.iter().map(|on| on.trend));
        let pill = |trend| json!({ "word": trend_word(trend), "look": parts::trend_class(trend) });
        json!({
            "trends": Vec::from_iter(trends.into_iter().map(pill)),
            "cells": Vec::from_iter(self.cells.iter().map(Cell::to_json)),
            "filters": self.matching_filters(run),
        })
    }
}

impl Cell {
    fn new(
        standings: &Standings<'_>,
        case: usize,
        target: &str,
        summary: Option<&CellSummary>,
    ) -> Self {
        Self {
            result: summary.map(|cell| cell.result),
            group: summary.map_or(0, |cell| cell.group),
            state: standings.state(case, target),
            standings: standings.on(case, target),
        }
    }

    fn to_json(&self) -> Value {
        let mut look = Look::of_state(self.state);
        if self
            .standings
            .iter()
            .all(|(standing, _)| *standing == Standing::Flaky)
        {
            look = Look::of_state(State::Bad(Kind::Unstable));
        } else if self.standings.len() > 1 {
            let word = |(standing, kind): &(Standing, Option<Kind>)| match (standing, kind) {
                (Standing::Known, Some(kind)) => Some(format!("{kind} (accepted)")),
                (_, kind) => kind.map(|kind| kind.to_string()),
            };
            look.word = Vec::from_iter(self.standings.iter().filter_map(word)).join(", ");
        } else if let (State::Skipped, Some(result)) = (self.state, self.result) {
            // The result says more: `unsupported` or `not-applicable`.
            look.word = result.to_string();
        } else if self.state.is_sound() && self.result == Some(TestResult::Xfail) {
            look.word = "XFAIL".to_owned();
        }
        json!({ "group": self.group, "look": look.class, "sign": look.sign, "word": look.word })
    }
}
