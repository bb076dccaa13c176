//! Every file of the dashboard: its name, and the function that makes it. The server and the export
//! both go through `Page`, so they give the same site.

use anyhow::Result;

use super::address::{CASE_LIST, FIRST_PAGE, SCRIPT, STYLE_SHEET, run_link, tab_link};
use super::branch::Branch;
use super::outputs::Whole;
use super::site::{Evidence, Site, Tab};
use super::{case, flaky, grid, known, layout, overview, run, run_list, slowest};
use crate::store::history::entry::Entry;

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
    /// The overview of the default branch, or what to do if there is no run yet.
    First,
    Tab(Tab, &'s Branch),
    Run(&'s Entry),
    /// A case, by its index in the history's list of cases, with its newest findings.
    Case(usize, &'s Branch),
    /// A case with one particular set of findings.
    Evidence(Evidence),
    Output(Whole<'s>),
}

pub struct Rendered<'s> {
    pub bytes: Vec<u8>,
    /// Those that it links to.
    pub outputs: Vec<Whole<'s>>,
}

impl From<String> for Rendered<'_> {
    fn from(text: String) -> Self {
        Self {
            bytes: text.into_bytes(),
            outputs: Vec::new(),
        }
    }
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
        let Some(stem) = name.strip_suffix(".html") else {
            return Whole::named(site, name).map(Self::Output);
        };
        match stem.split_once('-')? {
            ("run", id) => site.timeline.get(id).map(Self::Run),
            ("case", rest) => Self::of_case(site, rest),
            (slug, key) => {
                let tab = Tab::ALL.into_iter().find(|tab| tab.slug() == slug)?;
                let branch = site.branches.iter().find(|branch| branch.key == key)?;
                Some(Self::Tab(tab, branch))
            }
        }
    }

    /// `name` is `CASE[-FINDINGS][-on-BRANCH]`, each part a hash. Without a branch, it is the first
    /// that has the case or those findings.
    fn of_case(site: &'s Site, name: &str) -> Option<Self> {
        let (name, branch_key) = name
            .split_once("-on-")
            .map_or((name, None), |(name, key)| (name, Some(key)));
        let (case_key, hash) = match name.split_once('-') {
            Some((key, hash)) => (key, Some(u64::from_str_radix(hash, 16).ok()?)),
            None => (name, None),
        };
        let case = site.case_keys.iter().position(|own| own == case_key)?;
        let is_wanted = |run: &Entry| match hash {
            Some(hash) => run.evidence.get(&case) == Some(&hash),
            None => run.has_case(case),
        };
        let branch = site.branches.iter().position(|branch| match branch_key {
            Some(key) => branch.key == key,
            None => site.own_runs(branch).into_iter().any(is_wanted),
        })?;
        Some(match hash {
            Some(hash) => Self::Evidence(Evidence { case, hash, branch }),
            None => Self::Case(case, &site.branches[branch]),
        })
    }

    pub fn name(self, site: &Site) -> String {
        match self {
            Self::StyleSheet => STYLE_SHEET.to_owned(),
            Self::Script => SCRIPT.to_owned(),
            Self::CaseList => CASE_LIST.to_owned(),
            Self::First => FIRST_PAGE.to_owned(),
            Self::Tab(tab, branch) => tab_link(tab, branch),
            Self::Run(run) => run_link(run),
            Self::Case(case, branch) => site.case_name(case, branch),
            Self::Evidence(evidence) => site.evidence_name(evidence),
            Self::Output(output) => output.name(site),
        }
    }

    /// `None` for findings or an output that no run has any more.
    pub fn render(self, site: &'s Site) -> Result<Option<Rendered<'s>>> {
        let text = match self {
            Self::StyleSheet => STYLE_SHEET_TEXT.to_owned(),
            Self::Script => SCRIPT_TEXT.to_owned(),
            Self::CaseList => grid::case_list(site)?,
            Self::First => match site.branches.first() {
                Some(branch) => render_tab(site, Tab::Overview, branch)?,
                None => overview::without_runs(site),
            },
            Self::Tab(tab, branch) => render_tab(site, tab, branch)?,
            Self::Run(run) => run::page(site, run)?,
            Self::Case(case, branch) => return Ok(Some(case::newest_page(site, case, branch))),
            Self::Evidence(evidence) => return Ok(case::evidence_page(site, evidence)),
            Self::Output(output) => {
                let outputs = Vec::new();
                return Ok(output.read(site)?.map(|bytes| Rendered { bytes, outputs }));
            }
        };
        Ok(Some(text.into()))
    }
}

fn render_tab(site: &Site, tab: Tab, branch: &Branch) -> Result<String> {
    let read_summary = |run: &Entry| site.history.summary(&run.head.id);
    let content = match (site.tip(branch), tab) {
        (None, _) => overview::of_branch_without_runs(site, branch),
        (Some(tip), Tab::Overview) => overview::content(site, tip, &read_summary(tip)?),
        (Some(_), Tab::Runs) => run_list::content(site, branch),
        (Some(tip), Tab::Flaky) => flaky::content(site, tip),
        (Some(tip), Tab::Known) => known::content(site, tip, &read_summary(tip)?),
        (Some(tip), Tab::Slowest) => slowest::content(site, tip, &read_summary(tip)?),
    };
    let title = format!("{} · {}", tab.title(), branch.name);
    Ok(layout::page(
        site,
        &title,
        Some(branch),
        Some(tab),
        &content,
    ))
}
