//! Works out what is new, still failing, flaky and fixed between two runs.
//!
//! This serves `samebits compare`. A reference is the user's name for a run: its folder, or
//! something that picks it from the history of stored runs, such as a branch. A `Timeline` is that
//! history in order, with an `Entry` for each run.

use std::path::Path;

use anyhow::{Context, Result};

use crate::engine::history::{self, WhichHistory};
use crate::store::history::changes::{self, Change};
use crate::store::history::reference::resolve;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::{Entry, Timeline};
use crate::store::run::RunFolder;

pub struct Comparison<'t> {
    pub timeline: &'t Timeline,
    pub before: &'t Entry,
    pub after: &'t Entry,
    pub changes: Vec<Change<'t>>,
    /// A run in the history could not be read, and may be the one that a reference meant.
    pub is_in_doubt: bool,
}

/// The runs in the history. If both references are runs' folders, the configuration's history need
/// not exist.
pub fn timeline_for(which: WhichHistory<'_>, references: [&str; 2]) -> Result<Timeline> {
    let needs_no_history = matches!(which, WhichHistory::Configuration(_))
        && references.into_iter().all(is_run_folder);
    match history::open(which) {
        Ok(opened) => opened.history.timeline(),
        Err(_) if needs_no_history => Ok(Timeline::default()),
        Err(error) => Err(error),
    }
}

/// Each reference is a run's folder, or names a run in `timeline`. The earlier comes first.
pub fn compare<'t>(timeline: &'t mut Timeline, references: [&str; 2]) -> Result<Comparison<'t>> {
    let before_id = find_or_add(timeline, references[0])?;
    let after_id = find_or_add(timeline, references[1])?;
    timeline.sort();
    let timeline = &*timeline;
    let before = timeline.get(&before_id).context("a run has gone")?;
    let after = timeline.get(&after_id).context("a run has gone")?;

    // If `before` is among the runs that lead up to `after`, those in between tell at which commit
    // each change came.
    let line = timeline.comparable_runs(after);
    let earlier = &line[..line.len() - 1];
    let changes = match earlier.iter().position(|entry| entry.head.id == before_id) {
        Some(index) => changes::against(&line, index + 1),
        None => changes::against(&[before, after], 1),
    };
    let is_in_doubt = !timeline.problems.is_empty() && !references.into_iter().all(is_run_folder);
    Ok(Comparison {
        timeline,
        before,
        after,
        changes,
        is_in_doubt,
    })
}

fn is_run_folder(reference: &str) -> bool {
    RunFolder::at(Path::new(reference)).is_finished()
}

/// Returns the id of the run that `reference` names. A run's folder is added to `timeline`.
fn find_or_add(timeline: &mut Timeline, reference: &str) -> Result<String> {
    let folder = RunFolder::at(Path::new(reference));
    if folder.is_finished() {
        let summary = Summary::of_folder(&folder, &folder.read_verified()?)?;
        let entry = Entry::of(summary, &mut timeline.cases);
        let id = entry.head.id.clone();
        if timeline.get(&id).is_none() {
            timeline.entries.push(entry);
        }
        return Ok(id);
    }
    // A branch may share its name with a folder, so what is wrong with the folder is reported only
    // if there is no such run.
    match resolve(timeline, reference) {
        Ok(entry) => Ok(entry.head.id.clone()),
        Err(error) if folder.path.is_dir() => Err(folder.manifest().err().unwrap_or(error)),
        Err(error) => Err(error),
    }
}
