//! `samebits history`: imports, lists, shares and prunes the runs in a history, the folder of past
//! runs that the dashboard and `samebits compare` read.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::text::count;
use crate::cli::args::{HistoryCommand, HistoryPlace};
use crate::cli::status::Status;
use crate::engine::base_run::Placed;
use crate::engine::history::{self, Opened, WhichHistory};
use crate::present::output::{print, print_json, show_error};
use crate::present::progress::announce;
use crate::present::{json, text};
use crate::project::config::DEFAULT_KEEP;
use crate::store::history::remote::{Pushed, Remote};
use crate::store::history::{Added, History};

pub fn command(
    config: Option<&Path>,
    place: &HistoryPlace,
    command: HistoryCommand,
) -> Result<Status> {
    // Only the commands that add runs may start a history in the folder that the user names.
    let which = match (&place.history, &command) {
        (Some(folder), HistoryCommand::Import { .. } | HistoryCommand::Pull(_)) => {
            WhichHistory::ExistingOrNew(folder)
        }
        _ => place.which(config),
    };
    let Opened {
        history,
        keep: configured_keep,
    } = history::open(which)?;
    // The timeline is the history's runs in memory. Its `problems` are the unreadable ones.
    let mut timeline = match command {
        HistoryCommand::Reindex => history.rebuild_index()?,
        _ => history.timeline()?,
    };
    for problem in &timeline.problems {
        announce("Warning", &format!("a run is left out: {problem}"));
    }

    match command {
        HistoryCommand::Import {
            folders,
            branch,
            keep,
        } => {
            return import(
                &history,
                &folders,
                branch.as_deref(),
                keep.or(configured_keep),
            );
        }
        HistoryCommand::List { json: true } => print_json(&json::history::runs(&timeline))?,
        HistoryCommand::List { json: false } => print(text::history::runs(&timeline))?,
        HistoryCommand::Path { runs, base_for } => {
            // A base is an earlier run, against which the findings of the run in `base_for` are
            // marked as new, existing or fixed.
            let id = match base_for {
                Some(run) => Placed::new(History::open(&history.folder)?, &run)?.base_id(&runs)?,
                None => history::first_found(&timeline, &runs)?.head.id.clone(),
            };
            print(format!("{}\n", history.path_of(&id).display()))?;
        }
        HistoryCommand::Prune { keep } => {
            let keep = keep.or(configured_keep).unwrap_or(DEFAULT_KEEP);
            let removed = history.prune(&mut timeline, keep)?;
            print(format!("Removed {}\n", count(removed, "run")))?;
        }
        HistoryCommand::Reindex => print(format!(
            "Indexed {}\n",
            count(timeline.entries.len(), "run")
        ))?,
        HistoryCommand::Pull(remote) => {
            let pulled = Remote::new(&remote.repository, &remote.branch)?.pull(&history)?;
            print(format!("Pulled {}\n", count(pulled, "new run")))?;
        }
        // The configuration's `keep` does not apply to the shared branch: it may be meant for one
        // developer's machine, and be far smaller.
        HistoryCommand::Push { remote, keep } => {
            let Pushed { added, removed } =
                Remote::new(&remote.repository, &remote.branch)?.push(&history, keep)?;
            print(format!(
                "Pushed {}, and removed {}\n",
                count(added, "new run"),
                count(removed, "old one")
            ))?;
        }
    }
    Ok(Status::Success)
}

/// Adds the runs in `folders`, then prunes. A run that cannot be read does not hold up the others.
fn import(
    history: &History,
    folders: &[PathBuf],
    branch: Option<&str>,
    keep: Option<NonZeroUsize>,
) -> Result<Status> {
    let mut status = Status::Success;
    for folder in folders {
        match history::import(history, folder, branch) {
            Ok(Added { id, is_new: true }) => print(format!("Imported {id}\n"))?,
            Ok(Added { id, is_new: false }) => print(format!("Already there: {id}\n"))?,
            Err(error) => {
                show_error(&error);
                status = Status::Undecided;
            }
        }
    }
    let mut timeline = history.timeline()?;
    if let Some(keep) = keep {
        let removed = history.prune(&mut timeline, keep)?;
        if removed > 0 {
            print(format!("Removed {}\n", count(removed, "old run")))?;
        }
    }
    Ok(status)
}
