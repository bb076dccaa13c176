//! Finds in a history what a recorded run is held against, for a check that fails only on what is new.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::analysis::judge::{judge, judge_case};
use crate::engine::history::first_found;
use crate::model::report::{Report, Verdict};
use crate::store::history::History;
use crate::store::history::changes::{Change, Comparison};
use crate::store::history::entry::Entry;
use crate::store::history::lineage::Basis;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Timeline;
use crate::store::run::RunFolder;

/// A run among those of a history, which need not have it on disk.
pub struct Placed {
    history: History,
    pub timeline: Timeline,
    number: usize,
}

pub enum Base<'t> {
    Ancestor(&'t Entry),
    /// No ancestor has a complete run.
    None,
    /// The recorded ancestry ends before it comes to a run.
    Unknown,
}

impl Placed {
    pub fn new(history: History, run: &Path) -> Result<Self> {
        let folder = RunFolder::at(run);
        let mut timeline = history.timeline()?;
        let id = timeline.add(Summary::of_folder(&folder, &folder.read()?)?);
        let number = timeline.get(&id).context("a run has gone")?.number();
        Ok(Self {
            history,
            timeline,
            number,
        })
    }

    fn run(&self) -> &Entry {
        &self.timeline.entries[self.number]
    }

    pub fn base(&self) -> Base<'_> {
        let run = self.run();
        match self.timeline.complete_base(run) {
            Some(base) if self.timeline.basis(run) == Basis::Ancestry => Base::Ancestor(base),
            _ if self.timeline.knows_every_ancestor(run) => Base::None,
            _ => Base::Unknown,
        }
    }

    /// The id of the base. Where the ancestry does not tell, it is the first of `references` that
    /// names an older, complete run.
    pub fn base_id(mut self, references: &[String]) -> Result<String> {
        match self.base() {
            Base::Ancestor(base) => return Ok(base.head.id.clone()),
            Base::None => {
                bail!("no ancestor of that run's commit has a complete run in the history")
            }
            Base::Unknown if references.is_empty() => {
                bail!("that run's recorded ancestry leads to no run; name a branch to fall back on")
            }
            Base::Unknown => {}
        }
        let own = self.run();
        // A later commit's run may have finished first, and would have this one's findings. One whose
        // ancestry meets this one's, and that was not found as an ancestor, is on another line.
        let is_possible = |run: &&Entry| {
            run.head.position < own.head.position
                && run.head.commit != own.head.commit
                && run.head.verdict != Verdict::Incomplete
                && !self.timeline.have_common_ancestor(run, own)
        };
        let possible: HashSet<usize> = self
            .timeline
            .entries
            .iter()
            .filter(is_possible)
            .map(Entry::number)
            .collect();
        self.timeline.retain(|run| possible.contains(&run.number()));
        Ok(first_found(&self.timeline, references)?.head.id.clone())
    }

    pub fn changes(&self) -> Vec<Change<'_>> {
        Comparison::with_ancestors(&self.timeline, self.run()).changes()
    }

    /// The report of `base`, in which each changed case is taken from the run that it was held against.
    pub fn report_of(&self, base: &Entry, changes: &[Change<'_>]) -> Result<Report> {
        let folder = RunFolder::at(&self.history.path_of(&base.head.id));
        let mut report = judge(&folder.read_verified()?, &folder.store)?;
        // The first change of a case is its most urgent.
        let mut own_bases: HashMap<&str, &Entry> = HashMap::new();
        for change in changes {
            let id = &self.timeline.cases[change.case];
            own_bases.entry(id).or_insert(change.base.unwrap_or(base));
        }
        own_bases.retain(|_, own| own.number() != base.number());
        report
            .cases
            .retain(|case| !own_bases.contains_key(case.id.as_str()));

        let mut others = Vec::from_iter(own_bases.values().copied());
        others.sort_by_key(|other| other.number());
        others.dedup_by_key(|other| other.number());
        for other in others {
            let run = self.history.findings(&other.head.id)?;
            for case in &run.cases {
                if own_bases
                    .get(case.id.as_str())
                    .is_some_and(|own| own.number() == other.number())
                {
                    report
                        .cases
                        .push(judge_case(&run, case, &self.history.store)?);
                }
            }
        }
        Ok(report)
    }
}
