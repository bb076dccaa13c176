//! Every file of the dashboard: its name, and the function that makes it. The server and the export
//! both go through `Page`, so they give the same site.

use anyhow::{Context, Result};

use super::site::{
    CASE_LIST, Evidence, FIRST_PAGE, SCRIPT, STYLE_SHEET, Site, Tab, key_of, run_link,
};
use super::{case, flaky, grid, known, layout, overview, run, run_list, slowest};
use crate::store::history::timeline::{self, Entry};

const STYLE_SHEET_TEXT: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/parts.css"),
    include_str!("style/pages.css"),
    include_str!("style/diff.css"),
    include_str!("style/phone.css")
);
const SCRIPT_TEXT: &str = include_str!("dashboard.js");

#[derive(Clone, Copy)]
pub enum Page<'s> {
    StyleSheet,
    Script,
    /// A script with the ids of all test cases, which the pages of all runs share.
    CaseList,
    /// The overview of the first branch, or what to do if there is no run yet.
    First,
    /// One tab of the branch with this name.
    Tab(Tab, &'s str),
    Run(&'s Entry),
    /// A case, by its index in the history's list of cases, with its newest findings.
    Case(usize),
    /// A case with one particular set of findings.
    Evidence(Evidence),
}

impl<'s> Page<'s> {
    /// The page that a browser asks for. `name` is only looked up, and never becomes a path that is
    /// read.
    pub fn named(site: &'s Site, name: &str) -> Option<Self> {
        match name {
            STYLE_SHEET => return Some(Self::StyleSheet),
            SCRIPT => return Some(Self::Script),
            CASE_LIST => return Some(Self::CaseList),
            FIRST_PAGE => return Some(Self::First),
            _ => {}
        }
        match name.strip_suffix(".html")?.split_once('-')? {
            ("run", id) => site.timeline.get(id).map(Self::Run),
            ("case", rest) => Self::of_case(site, rest),
            (slug, key) => {
                let tab = Tab::ALL.into_iter().find(|tab| tab.slug() == slug)?;
                let branch = site.branches.iter().find(|branch| key_of(branch) == key)?;
                Some(Self::Tab(tab, branch))
            }
        }
    }

    /// `name` is `KEY` or `KEY-HASH`. KEY is a hash of the case's id, and HASH one of its findings.
    fn of_case(site: &Site, name: &str) -> Option<Self> {
        let Some((key, hash)) = name.split_once('-') else {
            return site.case_with_key(name).map(Self::Case);
        };
        Some(Self::Evidence(Evidence {
            case: site.case_with_key(key)?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        }))
    }

    pub fn name(self, site: &Site) -> String {
        match self {
            Self::StyleSheet => STYLE_SHEET.to_owned(),
            Self::Script => SCRIPT.to_owned(),
            Self::CaseList => CASE_LIST.to_owned(),
            Self::First => FIRST_PAGE.to_owned(),
            Self::Tab(tab, branch) => site.tab_link(tab, branch),
            Self::Run(run) => run_link(run),
            Self::Case(case) => site.case_link(case),
            Self::Evidence(evidence) => site.evidence_link(evidence),
        }
    }

    /// `None` for a case or for findings that no run has any more.
    pub fn render(self, site: &Site) -> Result<Option<String>> {
        Ok(match self {
            Self::StyleSheet => Some(STYLE_SHEET_TEXT.to_owned()),
            Self::Script => Some(SCRIPT_TEXT.to_owned()),
            Self::CaseList => Some(grid::case_list(site)?),
            Self::First => match site.branches.first() {
                Some(branch) => Some(render_tab(site, Tab::Overview, branch)?),
                None => Some(overview::without_runs(site)),
            },
            Self::Tab(tab, branch) => Some(render_tab(site, tab, branch)?),
            Self::Run(run) => Some(run::page(site, run)?),
            Self::Case(case) => case::newest_page(site, case),
            Self::Evidence(evidence) => case::evidence_page(site, evidence),
        })
    }
}

fn render_tab(site: &Site, tab: Tab, branch: &str) -> Result<String> {
    let runs = site.timeline.runs_on(branch);
    let latest = timeline::latest(&runs).with_context(|| format!("{branch} has no run"))?;
    let read_summary = || site.history.summary(&latest.head.id);
    let content = match tab {
        Tab::Overview => overview::content(site, &runs, latest, &read_summary()?),
        Tab::Runs => run_list::content(&runs),
        Tab::Flaky => flaky::content(site, &runs),
        Tab::Known => known::content(site, latest, &read_summary()?),
        Tab::Slowest => slowest::content(site, latest, &read_summary()?),
    };
    let title = format!("{} · {branch}", tab.title());
    Ok(layout::page(
        site,
        &title,
        Some(branch),
        Some(tab),
        &content,
    ))
}
