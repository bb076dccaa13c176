//! The history (a project's stored runs) that the dashboard's pages are made from. A `case: usize`
//! is a test case's number: its index in `timeline.cases`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::address::key_of;
use super::branch::Branch;
use crate::model::record::Run;
use crate::store::history::History;
use crate::store::history::entry::Entry;
use crate::store::history::timeline::Timeline;

pub struct Site {
    pub(super) history: History,
    /// The history in memory, with an `Entry` for each run.
    pub(super) timeline: Timeline,
    /// The default branch is the first.
    pub(super) branches: Vec<Branch>,
    /// For each run, the index of its branch.
    branch_indexes: Vec<usize>,
    /// For each case's number, the hash of its id that names its page. Unlike the number, the hash
    /// stays the same when the history's index is rebuilt.
    pub(super) case_keys: Vec<String>,
    pub(super) case_pages: CasePages,
    /// The findings that an export has no room for.
    pub(super) left_out: HashSet<Evidence>,
    /// What was on disk when the timeline was read.
    contents: Contents,
    /// The id and the findings of the run that was read last. One is enough, as an export goes run
    /// by run.
    cached_findings: Mutex<Option<(String, Arc<Run>)>>,
}

#[derive(PartialEq)]
struct Contents {
    runs: BTreeMap<String, String>,
    bisections: BTreeSet<String>,
}

/// Which cases have a page on a branch other than the default.
#[derive(Clone, Copy, PartialEq)]
pub enum CasePages {
    All,
    Notable,
}

/// One set of findings of one case. All the runs of a branch that found just this share a page.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Evidence {
    pub case: usize,
    /// The hash of the findings.
    pub hash: u64,
    /// An index into the site's branches.
    pub branch: usize,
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

impl Contents {
    fn of(history: &History) -> Self {
        Self {
            runs: history.stamps(),
            bisections: history.bisection_names(),
        }
    }
}

impl Site {
    pub fn open(history: History) -> Result<Self> {
        let contents = Contents::of(&history);
        let timeline = history.timeline()?;
        let names = timeline.branches();
        let branch_index = |run: &Entry| {
            names
                .iter()
                .position(|name| *name == run.head.branch)
                .unwrap_or(0)
        };
        Ok(Self {
            branches: names
                .iter()
                .map(|name| Branch::new(&timeline, name))
                .collect(),
            branch_indexes: timeline.entries.iter().map(branch_index).collect(),
            case_keys: timeline.cases.iter().map(|id| key_of(id)).collect(),
            case_pages: CasePages::All,
            history,
            timeline,
            left_out: HashSet::new(),
            contents,
            cached_findings: Mutex::default(),
        })
    }

    /// Reads the history again if it has changed.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if Contents::of(&self.history) != self.contents {
            *self = Self::open(History::open(&self.history.folder)?)?;
        }
        Ok(())
    }

    pub(super) fn case_id(&self, case: usize) -> &str {
        &self.timeline.cases[case]
    }

    pub(super) fn branch_of(&self, run: &Entry) -> &Branch {
        &self.branches[self.branch_indexes[run.number()]]
    }

    pub(super) fn tip(&self, branch: &Branch) -> Option<&Entry> {
        Some(&self.timeline.entries[branch.tip?])
    }

    /// As `Branch::runs`.
    pub(super) fn runs_with_ancestors(&self, branch: &Branch) -> Vec<&Entry> {
        branch
            .runs
            .iter()
            .map(|run| &self.timeline.entries[*run])
            .collect()
    }

    pub(super) fn own_runs(&self, branch: &Branch) -> Vec<&Entry> {
        let mut runs = self.runs_with_ancestors(branch);
        runs.retain(|run| run.head.branch == branch.name);
        runs
    }

    /// Whether `run` is of a commit that its branch no longer has, as after a rebase.
    pub(super) fn is_rewritten(&self, run: &Entry) -> bool {
        self.is_rewritten_for(run, self.branch_of(run))
    }

    pub(super) fn is_rewritten_for(&self, run: &Entry, branch: &Branch) -> bool {
        let is_off_the_line = |tip: &Entry| {
            tip.number() != run.number()
                && !tip.has_commit_of(run)
                && !self.timeline.is_ancestor(run, tip)
        };
        run.speaks_for_commit() && self.tip(branch).is_some_and(is_off_the_line)
    }

    pub(super) fn has_case_page(&self, case: usize, branch: &Branch) -> bool {
        self.case_pages == CasePages::All
            || branch.is_default
            || branch.notable_cases(&self.timeline).contains(&case)
    }

    /// What `run` found of the case, if there is a page for that.
    pub(super) fn evidence(&self, case: usize, run: &Entry) -> Option<Evidence> {
        let evidence = Evidence {
            case,
            hash: *run.evidence.get(&case)?,
            branch: self.branch_indexes[run.number()],
        };
        if self.left_out.contains(&evidence) {
            return None;
        }
        Some(evidence)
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
