//! The names of the dashboard's files, and the links between its pages. A page of a branch has the
//! branch's key in its name, and a run's id implies its branch.

use super::branch::Branch;
use super::site::{Evidence, Site, Tab};
use crate::base::digest::Digest;
use crate::store::history::entry::Entry;

pub const FIRST_PAGE: &str = "index.html";
pub const STYLE_SHEET: &str = "dashboard.css";
pub const SCRIPT: &str = "dashboard.js";
pub const CASE_LIST: &str = "cases.js";

/// A hash that stands for a case's id or a branch in a file's name, whatever characters they have.
pub fn key_of(name: &str) -> String {
    format!("{:016x}", Digest::of(name.as_bytes()).first_word())
}

pub fn run_link(run: &Entry) -> String {
    format!("run-{}.html", run.head.id)
}

/// The run's grid, with the filters `show` and `kind` as `query` sets them.
pub fn grid_link(run: &Entry, query: &str) -> String {
    format!("{}?{query}#grid", run_link(run))
}

/// Picks `run` among those that share a page of findings.
pub fn run_anchor(run: &Entry) -> String {
    format!("run-{}", run.head.id)
}

pub fn tab_link(tab: Tab, branch: &Branch) -> String {
    format!("{}-{}.html", tab.slug(), branch.key)
}

/// What the names of a branch's pages for cases end with.
pub fn branch_ending(branch: &Branch) -> String {
    format!("-on-{}.html", branch.key)
}

impl Site {
    /// The case's page, with its newest findings on the branch.
    pub(super) fn case_name(&self, case: usize, branch: &Branch) -> String {
        format!("case-{}{}", self.case_keys[case], branch_ending(branch))
    }

    /// `None` if an export has no such page.
    pub(super) fn case_link(&self, case: usize, branch: &Branch) -> Option<String> {
        self.has_case_page(case, branch)
            .then(|| self.case_name(case, branch))
    }

    pub(super) fn evidence_name(&self, Evidence { case, hash, branch }: Evidence) -> String {
        let ending = branch_ending(&self.branches[branch]);
        format!("case-{}-{hash:016x}{ending}", self.case_keys[case])
    }

    /// The case's page with what `run` found, if there is one.
    pub(super) fn evidence_link(&self, case: usize, run: &Entry) -> Option<String> {
        let name = self.evidence_name(self.evidence(case, run)?);
        Some(format!("{name}#{}", run_anchor(run)))
    }
}

/// The name that a case's page had before names had a branch. `None` for any other page.
pub fn without_branch(name: &str) -> Option<String> {
    let (start, _) = name.split_once("-on-")?;
    Some(format!("{start}.html"))
}
