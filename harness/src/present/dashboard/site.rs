//! The history (a project's stored runs) that the dashboard's pages are made from, and the links
//! between the pages. A `case: usize` is a test case's number: its index in `timeline.cases`.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::base::digest::Digest;
use crate::model::record::Run;
use crate::store::history::History;
use crate::store::history::timeline::{Entry, Timeline};

pub const FIRST_PAGE: &str = "index.html";
pub const STYLE_SHEET: &str = "dashboard.css";
pub const SCRIPT: &str = "dashboard.js";
pub const CASE_LIST: &str = "cases.js";

pub struct Site {
    pub(super) history: History,
    /// The history in memory, with an `Entry` for each run.
    pub(super) timeline: Timeline,
    /// The dashboard opens on the first of these.
    pub(super) branches: Vec<String>,
    /// For each case's number, the hash of its id that names its page. Unlike the number, the hash
    /// stays the same when the history's index is rebuilt.
    pub(super) case_keys: Vec<String>,
    /// The findings that an export has no room for.
    pub(super) left_out: HashSet<Evidence>,
    /// The runs that were there when the timeline was read.
    run_ids: BTreeSet<String>,
    /// The id and the findings of the run that was read last. One is enough, as an export goes run
    /// by run.
    cached_findings: Mutex<Option<(String, Arc<Run>)>>,
}

/// One set of findings of one case. All the runs that found just this share a page.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Evidence {
    pub case: usize,
    /// The hash of the findings.
    pub hash: u64,
}

/// The pages that each branch has.
#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Overview,
    Runs,
    Flaky,
    Known,
    Slowest,
}

impl Tab {
    pub const ALL: [Self; 5] = [
        Self::Overview,
        Self::Runs,
        Self::Flaky,
        Self::Known,
        Self::Slowest,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Runs => "Runs",
            Self::Flaky => "Flaky",
            Self::Known => "Known",
            Self::Slowest => "Slowest",
        }
    }

    /// What the names of its pages start with.
    pub fn slug(self) -> String {
        self.title().to_lowercase()
    }
}

/// A hash that stands for a case's id or a branch in a file's name, whatever characters they have.
pub fn key_of(name: &str) -> String {
    format!("{:016x}", Digest::of(name.as_bytes()).first_word())
}

pub fn run_link(run: &Entry) -> String {
    format!("run-{}.html", run.head.id)
}

impl Site {
    pub fn open(history: History) -> Result<Self> {
        let run_ids = history.ids();
        let timeline = history.timeline()?;
        Ok(Self {
            branches: timeline.branches().into_iter().map(str::to_owned).collect(),
            case_keys: timeline.cases.iter().map(|id| key_of(id)).collect(),
            history,
            timeline,
            left_out: HashSet::new(),
            run_ids,
            cached_findings: Mutex::default(),
        })
    }

    /// Reads the history again if runs have been added or removed.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if self.history.ids() != self.run_ids {
            *self = Self::open(History::open(&self.history.folder)?)?;
        }
        Ok(())
    }

    pub(super) fn case_id(&self, case: usize) -> &str {
        &self.timeline.cases[case]
    }

    pub(super) fn case_with_key(&self, key: &str) -> Option<usize> {
        self.case_keys.iter().position(|own| own == key)
    }

    pub(super) fn is_first_branch(&self, branch: &str) -> bool {
        self.branches.first().is_some_and(|first| first == branch)
    }

    /// What `run` found of the case, if there is a page for that.
    pub(super) fn evidence(&self, case: usize, run: &Entry) -> Option<Evidence> {
        let hash = *run.evidence.get(&case)?;
        let evidence = Evidence { case, hash };
        if self.left_out.contains(&evidence) {
            return None;
        }
        Some(evidence)
    }

    /// The overview of the first branch goes by the name `index.html`.
    pub(super) fn is_first_page(&self, tab: Tab, branch: &str) -> bool {
        tab == Tab::Overview && self.is_first_branch(branch)
    }

    pub(super) fn tab_link(&self, tab: Tab, branch: &str) -> String {
        if self.is_first_page(tab, branch) {
            FIRST_PAGE.to_owned()
        } else {
            format!("{}-{}.html", tab.slug(), key_of(branch))
        }
    }

    /// The case's page with its newest findings.
    pub(super) fn case_link(&self, case: usize) -> String {
        format!("case-{}.html", self.case_keys[case])
    }

    pub(super) fn evidence_link(&self, Evidence { case, hash }: Evidence) -> String {
        format!("case-{}-{hash:016x}.html", self.case_keys[case])
    }

    /// The case's page with what `run` found, if there is one.
    pub(super) fn case_link_at(&self, case: usize, run: &Entry) -> String {
        match self.evidence(case, run) {
            Some(evidence) => self.evidence_link(evidence),
            None => self.case_link(case),
        }
    }

    /// The stored run, with at least those of its cases that have findings.
    pub(super) fn findings_of(&self, run: &Entry) -> Result<Arc<Run>> {
        let id = &run.head.id;
        let mut cached = self
            .cached_findings
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some((cached_id, findings)) = &*cached
            && cached_id == id
        {
            return Ok(Arc::clone(findings));
        }
        let findings = Arc::new(self.history.findings(id)?);
        *cached = Some((id.clone(), Arc::clone(&findings)));
        Ok(findings)
    }
}
