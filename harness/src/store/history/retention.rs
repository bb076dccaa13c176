//! Bounds the size of a history (a folder of stored runs): removes the oldest runs, and the outputs
//! that only they had. A *partial* run left out cases or targets, and a *whole* one did not.

use std::collections::HashMap;
use std::fs;
use std::num::NonZeroUsize;

use anyhow::Result;
use foldhash::HashSet;

use super::timeline::Timeline;
use super::{History, OUTPUTS, RUNS};
use crate::base::system::files::remove_tree;
use crate::base::system::gzip;
use crate::project::repository::USUAL_DEFAULT_BRANCHES;

/// Removes the surplus runs from `history` and from `timeline`, and returns how many there were.
pub fn prune(history: &History, timeline: &mut Timeline, keep: NonZeroUsize) -> Result<usize> {
    let surplus = surplus_runs(timeline, keep);
    if surplus.is_empty() {
        return Ok(0);
    }
    let _lock = history.lock()?;
    remove_runs(history, &surplus)?;
    timeline.retain(|run| !surplus.contains(&run.head.id));
    remove_unused_outputs(history)?;
    Ok(surplus.len())
}

/// The ids of the runs that are not among the newest `keep` of their category.
///
/// Partial runs, whole runs of uncommitted changes and runs of commits are counted apart, and so are
/// those of the default branch. So other work cannot push out the runs of its commits.
pub fn surplus_runs(timeline: &Timeline, keep: NonZeroUsize) -> Vec<String> {
    let mut seen_by_category = HashMap::new();
    let mut surplus = Vec::new();
    for run in timeline.entries.iter().rev() {
        let branch = run.head.branch.as_str();
        let is_default = Some(branch) == timeline.default_branch.as_deref()
            || USUAL_DEFAULT_BRANCHES.contains(&branch);
        let category = (run.head.partial, run.speaks_for_commit(), is_default);
        let seen = seen_by_category.entry(category).or_insert(0);
        *seen += 1;
        if *seen > keep.get() {
            surplus.push(run.head.id.clone());
        }
    }
    surplus
}

fn remove_runs(history: &History, ids: &[String]) -> Result<()> {
    // Each is renamed first: a run that is half removed must not look like a damaged one.
    let being_removed = history.folder.join(RUNS).join(".removed");
    for id in ids {
        let folder = history.path_of(id);
        if folder.exists() {
            remove_tree(&being_removed)?;
            fs::rename(folder, &being_removed)?;
        }
    }
    remove_tree(&being_removed)
}

fn remove_unused_outputs(history: &History) -> Result<()> {
    // If any run's list cannot be read, every output stays.
    let Some(used) = used_outputs(history) else {
        return Ok(());
    };
    for (digest, path) in history.store.list() {
        if !used.contains(&digest.first_word()) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// The first eight bytes of the hash of each output that some run refers to. A collision only keeps
/// an output that could have gone. `None` if a run's list cannot be read.
fn used_outputs(history: &History) -> Option<HashSet<u64>> {
    let mut used = HashSet::default();
    for id in history.ids() {
        let list = gzip::read(&history.path_of(&id).join(OUTPUTS)).ok()?;
        let (words, _) = list.as_chunks();
        used.extend(words.iter().copied().map(u64::from_be_bytes));
    }
    Some(used)
}
