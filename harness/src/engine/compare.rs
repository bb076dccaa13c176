//! Works out what is new, still failing, flaky and fixed between two runs, and which outputs changed.
//!
//! This serves `samebits compare`. A reference is the user's name for a run: its folder, or
//! something that picks it from the history of stored runs, such as a branch.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::analysis::judge::changed_outputs::{self, ChangedOutput, RunWithOutputs};
use crate::engine::history::{self, WhichHistory};
use crate::store::history::History;
use crate::store::history::changes::{self, Change};
use crate::store::history::entry::Entry;
use crate::store::history::lineage::Basis;
use crate::store::history::reference::resolve;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Timeline;
use crate::store::run::RunFolder;

/// The runs among which references are looked up.
#[derive(Default)]
pub struct Runs {
    history: Option<History>,
    pub timeline: Timeline,
    /// Of the runs that were named by their folders, by their ids.
    folders: HashMap<String, PathBuf>,
}

pub struct Comparison<'t> {
    pub timeline: &'t Timeline,
    pub before: &'t Entry,
    pub after: &'t Entry,
    pub changes: Vec<Change<'t>>,
    /// Of the cases that pass in both.
    pub changed_outputs: Vec<ChangedOutput>,
    /// A run in the history could not be read, and may be the one that a reference meant.
    pub is_in_doubt: bool,
}

impl Runs {
    /// If both references are runs' folders, the configuration's history need not exist.
    pub fn open(which: WhichHistory<'_>, references: [&str; 2]) -> Result<Self> {
        let needs_no_history = matches!(which, WhichHistory::Configuration(_))
            && references.into_iter().all(is_run_folder);
        match history::open(which) {
            Ok(opened) => Ok(Self {
                timeline: opened.history.timeline()?,
                history: Some(opened.history),
                folders: HashMap::new(),
            }),
            Err(_) if needs_no_history => Ok(Self::default()),
            Err(error) => Err(error),
        }
    }

    /// The earlier reference comes first.
    pub fn compare(&mut self, references: [&str; 2]) -> Result<Comparison<'_>> {
        let before_id = self.find_or_add(references[0])?;
        let after_id = self.find_or_add(references[1])?;
        let number = |id| anyhow::Ok(self.timeline.get(id).context("a run has gone")?.number());
        let (before, after) = (number(&before_id)?, number(&after_id)?);
        if !self.has_line_between(before, after) {
            self.timeline.link_pair(before, after);
        }
        let timeline = &self.timeline;
        let (before, after) = (&timeline.entries[before], &timeline.entries[after]);
        Ok(Comparison {
            timeline,
            before,
            after,
            changes: changes::Comparison::between(timeline, before, after).changes(),
            changed_outputs: changed_outputs(&self.folder_of(before)?, &self.folder_of(after)?)?,
            is_in_doubt: !timeline.problems.is_empty()
                && !references.into_iter().all(is_run_folder),
        })
    }

    /// Whether the history can say where the failures of `after` began. If not, only `before` can.
    fn has_line_between(&self, before: usize, after: usize) -> bool {
        let timeline = &self.timeline;
        let (earlier, later) = (&timeline.entries[before], &timeline.entries[after]);
        before == after
            || timeline.is_ancestor(earlier, later)
            || timeline.is_ancestor(later, earlier)
            || (timeline.basis(later) == Basis::Ancestry && timeline.previous(later).is_some())
    }

    /// The id of the run that `reference` names.
    fn find_or_add(&mut self, reference: &str) -> Result<String> {
        let folder = RunFolder::at(Path::new(reference));
        if folder.is_finished() {
            let summary = Summary::of_folder(&folder, &folder.read_verified()?)?;
            let id = self.timeline.add(summary);
            self.folders.insert(id.clone(), folder.path);
            return Ok(id);
        }
        // A branch may share its name with a folder, so what is wrong with the folder is reported only
        // if there is no such run.
        match resolve(&self.timeline, reference) {
            Ok(entry) => Ok(entry.head.id.clone()),
            Err(error) if folder.path.is_dir() => Err(folder.manifest().err().unwrap_or(error)),
            Err(error) => Err(error),
        }
    }

    fn folder_of(&self, run: &Entry) -> Result<RunFolder> {
        let path = match self.folders.get(&run.head.id) {
            Some(path) => path.clone(),
            None => self
                .history
                .as_ref()
                .context("there is no history")?
                .path_of(&run.head.id),
        };
        Ok(RunFolder::at(&path))
    }
}

fn is_run_folder(reference: &str) -> bool {
    RunFolder::at(Path::new(reference)).is_finished()
}

fn changed_outputs(before: &RunFolder, after: &RunFolder) -> Result<Vec<ChangedOutput>> {
    changed_outputs::between(
        RunWithOutputs {
            run: &before.read()?,
            blobs: &before.store,
        },
        RunWithOutputs {
            run: &after.read()?,
            blobs: &after.store,
        },
    )
}
