//! `samebits history`, and the recording that `run` and `why` do.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Status, show_error};
use crate::analysis::judge::judge;
use crate::base::progress::{self, Event, OptionalStep};
use crate::base::text::{command_line, count, list, printable};
use crate::cli::args::{HistoryCommand, HistoryPlace, RemoteArgs};
use crate::model::record::Run;
use crate::model::report::{Report, Verdict};
use crate::present::progress::announce;
use crate::present::report::{self, print};
use crate::project::config::{Config, DEFAULT_KEEP};
use crate::store::cache::Cache;
use crate::store::history::History;
use crate::store::history::changes::{self, Trend};
use crate::store::history::remote::Remote;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Entry;
use crate::store::project::Project;
use crate::store::run::RunFolder;

fn of_config(config: &Config, cache: &Cache) -> Result<History> {
    History::open(&config.history.folder.clone().map_or_else(
        || Project::of(cache, config).map(|project| project.history()),
        Ok,
    )?)
}

/// The history that was named, or else the configuration's; and that configuration's retention.
pub fn open(
    config: Option<&Path>,
    place: &HistoryPlace,
    may_be_new: bool,
) -> Result<(History, Option<NonZeroUsize>)> {
    if let Some(folder) = &place.history {
        ensure!(
            may_be_new || folder.exists(),
            "there is no history at {}; `samebits history import` starts one",
            folder.display()
        );
        return Ok((History::open(folder)?, None));
    }
    let config = Config::load(config)
        .context("without --history DIR, the configuration says where the history is")?;
    Ok((
        of_config(&config, &Cache::open()?)?,
        Some(config.history.keep),
    ))
}

/// The run stands whatever becomes of this.
pub fn record(config: &Config, cache: &Cache, folder: &RunFolder, run: Run, report: &Report) {
    let attempt = || -> Result<()> {
        let history = of_config(config, cache)?;
        // A newer run in it stops this before anything is written.
        history.timeline()?;
        let (id, _) = history.add(folder, run, report, None)?;
        let mut timeline = history.timeline()?;
        let line = timeline
            .get(&id)
            .map(|entry| timeline.story_of(entry))
            .unwrap_or_default();
        let changes = changes::of_last(&line);
        let counted = |trend| {
            Some(changes::cases_with(&changes, trend))
                .filter(|cases| *cases > 0)
                .map(|cases| format!("{cases} {}", Trend::word(trend)))
        };
        let news = list(
            Trend::ALL
                .into_iter()
                .filter_map(counted)
                .filter(|_| line.len() > 1),
        );
        let named = ["-c", &config.source.name]
            .into_iter()
            .filter(|_| !config.is_found_unaided());
        let command = command_line(["samebits", "dashboard"].into_iter().chain(named));
        announce(
            "History",
            &format!(
                "{news}{}to see this run: {command}",
                if news.is_empty() { "" } else { "; " }
            ),
        );
        history.prune(&mut timeline, config.history.keep).map(drop)
    };
    if config.history.records {
        attempt().unwrap_or_else(|error| {
            progress::report(Event::Skipped {
                step: OptionalStep::AddToHistory,
                error: &error,
            })
        });
    }
}

pub fn command(
    config: Option<&Path>,
    place: &HistoryPlace,
    command: HistoryCommand,
) -> Result<Status> {
    let (history, configured) = open(
        config,
        place,
        matches!(
            command,
            HistoryCommand::Import { .. } | HistoryCommand::Pull(_)
        ),
    )?;
    let mut timeline = if matches!(command, HistoryCommand::Reindex) {
        history.rebuild_index()
    } else {
        history.timeline()
    }?;
    timeline
        .problems
        .iter()
        .for_each(|problem| announce("Warning", &format!("a run is left out: {problem}")));
    let remote = |options: &RemoteArgs| Remote::new(&options.repository, &options.branch);
    match command {
        HistoryCommand::Import {
            folders,
            branch,
            keep,
        } => {
            return import(&history, &folders, branch.as_deref(), keep.or(configured));
        }
        HistoryCommand::List { json: true } => {
            let runs: Vec<_> = timeline
                .entries
                .iter()
                .rev()
                .map(|entry| entry.head.brief())
                .collect();
            report::print_json(&serde_json::json!({ "schema": 1, "runs": runs }))?;
        }
        HistoryCommand::List { json: false } => {
            for head in timeline.entries.iter().rev().map(|entry| &entry.head) {
                let (partial, subject) = (
                    if head.partial { " (partial)" } else { "" },
                    head.subject.as_deref().unwrap_or(""),
                );
                let line = format!(
                    "{}  {:20}  {}  {}  {subject}",
                    head.id,
                    format!("{}{partial}", head.verdict),
                    head.branch,
                    head.name()
                );
                print(printable(line.trim_end()) + "\n")?;
            }
        }
        HistoryCommand::Path { runs, base_for } => {
            if let Some(folder) = base_for {
                // A later commit's run may have finished first, and has this one's findings.
                let folder = RunFolder::at(&folder);
                let own = Summary::of_folder(&folder, &folder.read()?)?.head;
                timeline.entries.retain(|Entry { head, .. }| {
                    head.position < own.position
                        && head.commit != own.commit
                        && head.verdict != Verdict::Incomplete
                });
            }
            let found = runs
                .iter()
                .map(|run| timeline.resolve(run))
                .reduce(Result::or)
                .context("name a run")??;
            print(format!("{}\n", history.path_of(&found.head.id).display()))?;
        }
        HistoryCommand::Prune { keep } => {
            let removed =
                history.prune(&mut timeline, keep.or(configured).unwrap_or(DEFAULT_KEEP))?;
            print(format!("Removed {}\n", count(removed, "run")))?;
        }
        HistoryCommand::Reindex => print(format!(
            "Indexed {}\n",
            count(timeline.entries.len(), "run")
        ))?,
        HistoryCommand::Pull(options) => print(format!(
            "Pulled {}\n",
            count(remote(&options)?.pull(&history)?, "new run")
        ))?,
        HistoryCommand::Push {
            remote: options,
            keep,
        } => {
            // Not the configuration's, which may be a desk's and far smaller.
            let (pushed, removed) = remote(&options)?.push(&history, keep)?;
            print(format!(
                "Pushed {}, and removed {}\n",
                count(pushed, "new run"),
                count(removed, "old one")
            ))?;
        }
    }
    Ok(Status::Success)
}

/// One that cannot be read does not hold up the others.
fn import(
    history: &History,
    folders: &[PathBuf],
    branch: Option<&str>,
    keep: Option<NonZeroUsize>,
) -> Result<Status> {
    let mut status = Status::Success;
    for path in folders {
        let folder = RunFolder::at(path);
        let added = folder.read_verified().and_then(|run| {
            let report = judge(&run, &folder.store)?;
            history.add(&folder, run, &report, branch)
        });
        match added {
            Ok((id, is_new)) => print(format!(
                "{} {id}\n",
                if is_new { "Imported" } else { "Already there:" }
            ))?,
            Err(error) => {
                show_error(&error);
                status = Status::Undecided;
            }
        }
    }
    let mut timeline = history.timeline()?;
    if let removed @ 1.. = keep.map_or(Ok(0), |keep| history.prune(&mut timeline, keep))? {
        print(format!("Removed {}\n", count(removed, "old run")))?;
    }
    Ok(status)
}
