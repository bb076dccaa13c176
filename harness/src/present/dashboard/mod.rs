//! The dashboard's pages. Each is a function of the history and its own name, so the server and the export
//! give the same, and no name ever becomes a path that is read.

mod case;
mod chart;
mod diff;
mod evidence;
pub mod export;
mod layout;
mod lists;
mod overview;
mod parts;
mod run;
pub mod server;
mod versions;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::base::digest::Digest;
use crate::model::record::Run;
use crate::store::history::History;
use crate::store::history::timeline::{Entry, Timeline};

const STYLE: &str = "dashboard.css";
const STYLE_SHEET: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/parts.css"),
    include_str!("style/pages.css"),
    include_str!("style/diff.css"),
    include_str!("style/phone.css")
);
const SCRIPT: &str = "dashboard.js";
const CASE_LIST: &str = "cases.js";
const FIRST_PAGE: &str = "index.html";

pub struct Site {
    history: History,
    timeline: Timeline,
    /// The runs that were there when it was read.
    ids: BTreeSet<String>,
    branches: Vec<String>,
    /// For each case's number. Unlike the number, it outlasts the index.
    keys: Vec<String>,
    numbers: HashMap<String, usize>,
    /// The findings that an export has no room for.
    left_out: HashSet<(usize, u64)>,
    /// The findings of the run that was read last, as the export goes run by run.
    findings: Mutex<Option<(String, Arc<Run>)>>,
}

/// The pages that each branch has.
#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Overview,
    Runs,
    Flaky,
    Known,
    Slowest,
}

impl Tab {
    const ALL: [Self; 5] = [
        Self::Overview,
        Self::Runs,
        Self::Flaky,
        Self::Known,
        Self::Slowest,
    ];

    fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Runs => "Runs",
            Self::Flaky => "Flaky",
            Self::Known => "Known",
            Self::Slowest => "Slowest",
        }
    }
}

fn key_of(text: &str) -> String {
    format!("{:016x}", Digest::of(text.as_bytes()).first_word())
}

fn run_link(entry: &Entry) -> String {
    format!("run-{}.html", entry.head.id)
}

impl Site {
    pub fn open(history: History) -> Result<Self> {
        let (ids, timeline) = (history.ids(), history.timeline()?);
        let keys: Vec<String> = timeline.cases.iter().map(|id| key_of(id)).collect();
        Ok(Self {
            branches: timeline.branches().into_iter().map(str::to_owned).collect(),
            numbers: keys.iter().cloned().zip(0..).collect(),
            keys,
            history,
            timeline,
            ids,
            left_out: HashSet::new(),
            findings: Mutex::default(),
        })
    }

    /// Takes in the runs that have come or gone.
    fn refresh(&mut self) -> Result<()> {
        if self.history.ids() != self.ids {
            *self = Self::open(History::open(&self.history.folder)?)?;
        }
        Ok(())
    }

    fn tab_link(&self, tab: Tab, branch: &str) -> String {
        match self.branches.first() {
            Some(first) if first != branch || tab != Tab::Overview => {
                format!("{}-{}.html", tab.title().to_lowercase(), key_of(branch))
            }
            _ => FIRST_PAGE.to_owned(),
        }
    }

    fn case_link(&self, case: usize) -> String {
        format!("case-{}.html", self.keys[case])
    }

    /// The case's page with what `entry` found.
    fn case_link_at(&self, case: usize, entry: &Entry) -> String {
        match entry
            .evidence
            .get(&case)
            .filter(|hash| !self.left_out.contains(&(case, **hash)))
        {
            Some(hash) => format!("case-{}-{hash:016x}.html", self.keys[case]),
            None => self.case_link(case),
        }
    }

    fn findings_of(&self, entry: &Entry) -> Result<Arc<Run>> {
        let mut last = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        match last.as_ref().filter(|(id, _)| *id == entry.head.id) {
            Some((_, run)) => Ok(Arc::clone(run)),
            None => Ok(Arc::clone(
                &last
                    .insert((
                        entry.head.id.clone(),
                        Arc::new(self.history.findings(&entry.head.id)?),
                    ))
                    .1,
            )),
        }
    }

    /// `None` if there is no such page.
    fn page(&self, name: &str) -> Result<Option<String>> {
        let (branch, tab) = (self.branches.first(), Tab::Overview);
        match (name, branch) {
            (STYLE, _) => return Ok(Some(STYLE_SHEET.into())),
            (SCRIPT, _) => return Ok(Some(include_str!("dashboard.js").into())),
            (CASE_LIST, _) => return run::case_list(self).map(Some),
            (FIRST_PAGE, None) => return Ok(Some(overview::empty(self))),
            (FIRST_PAGE, Some(branch)) => return self.tab(tab, branch).map(Some),
            _ => {}
        }
        match name
            .strip_suffix(".html")
            .and_then(|stem| stem.split_once('-'))
        {
            Some(("run", id)) => self
                .timeline
                .get(id)
                .map(|entry| run::page(self, entry))
                .transpose(),
            Some(("case", rest)) => {
                let (key, hash) = rest
                    .split_once('-')
                    .map_or((rest, None), |(key, hash)| (key, Some(hash)));
                let Ok(evidence) = hash.map(|hash| u64::from_str_radix(hash, 16)).transpose()
                else {
                    return Ok(None);
                };
                Ok(self
                    .numbers
                    .get(key)
                    .and_then(|case| case::page(self, *case, evidence)))
            }
            Some((word, key)) => {
                let tab = Tab::ALL
                    .into_iter()
                    .find(|tab| tab.title().to_lowercase() == word);
                tab.zip(self.branches.iter().find(|branch| key_of(branch) == key))
                    .map(|(tab, branch)| self.tab(tab, branch))
                    .transpose()
            }
            None => Ok(None),
        }
    }

    fn tab(&self, tab: Tab, branch: &str) -> Result<String> {
        let line = self.timeline.line(branch);
        let latest = crate::store::history::timeline::latest(&line)
            .ok_or_else(|| anyhow::anyhow!("{branch} has no run"))?;
        let summary = || self.history.summary(&latest.head.id);
        let content = match tab {
            Tab::Overview => overview::content(self, &line, latest, &summary()?),
            Tab::Runs => lists::runs(&line),
            Tab::Flaky => lists::flaky(self, &line),
            Tab::Known => lists::known(self, latest, &summary()?),
            Tab::Slowest => lists::slowest(self, latest, &summary()?),
        };
        Ok(layout::page(
            self,
            &format!("{} · {branch}", tab.title()),
            Some(branch),
            Some(tab),
            &content,
        ))
    }
}
