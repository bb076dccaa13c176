//! The data and the filters for a run's grid of cases by targets, which `dashboard.js` draws.
//!
//! A run may have thousands of cases, so its page holds little for each: `NUMBER.SHAPE` in the
//! attribute `data-rows`. NUMBER indexes the list of case ids that all runs share. SHAPE indexes
//! the run's distinct `Shape`s, which are in `data-grid`.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexmap::IndexSet;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::parts::{self, Look};
use super::site::{CASE_LIST, Site};
use crate::base::text::printable;
use crate::model::record::TestResult;
use crate::present::wording::history::trend_word;
use crate::store::history::changes::{self, Trend};
use crate::store::history::state::State;
use crate::store::history::summary::{CaseSummary, CellSummary, Summary};
use crate::store::history::timeline::Entry;

/// How a case did in this run, whatever it did before. The gravest sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Standing {
    Failing,
    Untested,
    /// The configuration accepts its finding, or it is an XFAIL.
    Known,
    Passing,
    Skipped,
}

/// All that a row shows apart from its case's id. Most rows of a run have the same.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    standing: Standing,
    /// How its failure has developed since earlier runs, such as new or fixed.
    trend: Option<Trend>,
    cells: Vec<Cell>,
}

/// One case on one target.
#[derive(PartialEq, Eq, Hash)]
struct Cell {
    result: TestResult,
    /// Targets with the same output have the same number, which the page shows as a letter. It is 0
    /// if there is no output.
    group: u8,
    state: State,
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

pub fn section(site: &Site, run: &Entry, summary: &Summary) -> Markup {
    let (shapes, rows) = shapes_and_rows(site, run, summary);
    let shapes: Vec<Value> = shapes.iter().map(Shape::to_json).collect();
    let links: BTreeMap<usize, String> = run
        .evidence
        .keys()
        .map(|case| (*case, site.case_link_at(*case, run)))
        .collect();
    let data = json!({ "shapes": shapes, "links": links });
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
            p.muted {
                span id="count" role="status" {}
                " Targets with the same letter gave the same output."
            }
            noscript {
                p.notice { "The grid needs JavaScript. The overview and each case's page do not." }
            }
            (parts::table("Cases by targets", &headings, &html! {}))
            p { button id="more" type="button" hidden { "Show more" } }
        }
    }
}

fn shapes_and_rows(site: &Site, run: &Entry, summary: &Summary) -> (IndexSet<Shape>, Vec<Row>) {
    // Changes come with the most urgent first, and that is the one to show for a case.
    let mut trends = HashMap::new();
    for change in changes::of_last(&site.timeline.comparable_runs(run)) {
        trends.entry(change.case).or_insert(change.trend);
    }
    let mut shapes = IndexSet::new();
    let mut rows = Vec::new();
    for case_summary in &summary.cases {
        if let Some(case) = site.timeline.cases.get_index_of(&case_summary.id) {
            let trend = trends.get(&case).copied();
            let (shape, _) = shapes.insert_full(Shape::new(case_summary, trend));
            rows.push(Row { case, shape });
        }
    }
    rows.sort_by_key(|row| shapes[row.shape].sort_key());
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
                    @for standing in Standing::ALL { option { (standing.word()) } }
                    @for trend in Trend::ALL { option value=(trend) { (trend_word(trend)) } }
                }
            }
            label {
                "Kind"
                select name="kind" { option value="" { "any" } }
            }
            label {
                "Failing on"
                select name="target" {
                    option value="" { "any" }
                    @for target in run.targets() { option { (printable(target)) } }
                }
            }
        }
    }
}

impl Standing {
    const ALL: [Self; 5] = [
        Self::Failing,
        Self::Untested,
        Self::Known,
        Self::Passing,
        Self::Skipped,
    ];

    fn of(state: State) -> Self {
        match state {
            State::Bad(_) => Self::Failing,
            State::Untested => Self::Untested,
            State::Accepted(_) => Self::Known,
            State::Good | State::Uncompared => Self::Passing,
            State::Skipped | State::Absent => Self::Skipped,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Untested => "untested",
            Self::Known => "known",
            Self::Passing => "passing",
            Self::Skipped => "skipped",
        }
    }
}

impl Shape {
    fn new(case: &CaseSummary, trend: Option<Trend>) -> Self {
        let gravest = case.cells.iter().map(|cell| Standing::of(cell.state)).min();
        Self {
            standing: gravest.unwrap_or(Standing::Skipped),
            trend,
            cells: case.cells.iter().map(Cell::new).collect(),
        }
    }

    /// What needs attention comes first, then what has changed, then the rest.
    fn sort_key(&self) -> (u8, Option<Trend>) {
        let rank = match self.standing {
            Standing::Failing => 0,
            Standing::Untested => 1,
            _ if self.trend.is_some() => 2,
            Standing::Known => 3,
            Standing::Passing => 4,
            Standing::Skipped => 5,
        };
        (rank, self.trend)
    }

    fn to_json(&self) -> Value {
        let trend = self.trend.map(|trend| {
            json!({ "name": trend, "word": trend_word(trend), "look": parts::trend_class(trend) })
        });
        let cells: Vec<Value> = self.cells.iter().map(Cell::to_json).collect();
        json!({ "standing": self.standing.word(), "trend": trend, "cells": cells })
    }
}

impl Cell {
    fn new(cell: &CellSummary) -> Self {
        Self {
            result: cell.result,
            group: cell.group,
            state: cell.state,
        }
    }

    fn to_json(&self) -> Value {
        let look = Look::of_state(self.state);
        let word = match self.state {
            State::Bad(_) | State::Accepted(_) | State::Uncompared => look.word,
            // The result says more: `unsupported` or `not-applicable`, for one that was skipped.
            _ => self.result.to_string(),
        };
        json!({
            "group": self.group,
            "look": look.class,
            "sign": look.sign,
            "word": word,
            "kind": self.state.kind(),
        })
    }
}
