//! Finds a project's history, which is the record of its past runs, and adds runs to it.
//!
//! The history is what tells a new failure from an old or flaky one. A `Timeline` is its runs in
//! order, with an `Entry` for each, whose `head` says when and at which commit it ran.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::judge::judge;
use crate::base::progress::{self, OptionalStep};
use crate::model::record::Run;
use crate::model::report::{Report, Verdict};
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::history::changes::{self, Change, Trend};
use crate::store::history::reference::resolve;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::{Entry, Timeline};
use crate::store::history::{Added, History};
use crate::store::project::Project;
use crate::store::run::RunFolder;

/// Which history is meant.
#[derive(Clone, Copy)]
pub enum WhichHistory<'a> {
    /// This folder, which must be there.
    Existing(&'a Path),
    /// This folder, which the first run that is added creates.
    ExistingOrNew(&'a Path),
    /// The history of this configuration file, or with `None`, of the nearest samebits.yaml.
    Configuration(Option<&'a Path>),
}

pub struct Opened {
    pub history: History,
    /// How many runs the configuration keeps, if the history came from one.
    pub keep: Option<NonZeroUsize>,
}

pub fn open(which: WhichHistory<'_>) -> Result<Opened> {
    if let WhichHistory::Existing(folder) = which {
        ensure!(
            folder.exists(),
            "there is no history at {}; `samebits history import` starts one",
            folder.display()
        );
    }
    match which {
        WhichHistory::Existing(folder) | WhichHistory::ExistingOrNew(folder) => Ok(Opened {
            history: History::open(folder)?,
            keep: None,
        }),
        WhichHistory::Configuration(path) => {
            let config = Config::load(path)
                .context("without --history DIR, the configuration says where the history is")?;
            Ok(Opened {
                history: of_config(&config, &Cache::open()?)?,
                keep: Some(config.history.keep),
            })
        }
    }
}

fn of_config(config: &Config, cache: &Cache) -> Result<History> {
    match &config.history.folder {
        Some(folder) => History::open(folder),
        None => History::open(&Project::of(cache, config)?.history()),
    }
}

/// How a run that was just added differs from those before it.
pub struct News {
    /// How many cases are new, fixed and so on, without the counts of 0. Empty for a branch's first
    /// run.
    pub trends: Vec<(Trend, usize)>,
    /// The configuration's path, if `samebits dashboard` would not find it without `-c`.
    pub config: Option<String>,
}

/// Adds a new run to the configuration's history, if it keeps one. The run stands even if this
/// fails.
pub fn record(
    config: &Config,
    cache: &Cache,
    folder: &RunFolder,
    run: Run,
    report: &Report,
) -> Option<News> {
    if !config.history.records {
        return None;
    }
    progress::carry_on(
        OptionalStep::AddToHistory,
        add_and_prune(config, cache, folder, run, report),
    )
}

fn add_and_prune(
    config: &Config,
    cache: &Cache,
    folder: &RunFolder,
    run: Run,
    report: &Report,
) -> Result<News> {
    let history = of_config(config, cache)?;
    // This fails if a newer samebits has written to the history, before anything is added.
    history.timeline()?;
    let Added { id, .. } = history.add(folder, run, report, None)?;
    let mut timeline = history.timeline()?;
    let mut news = News {
        trends: Vec::new(),
        config: None,
    };
    let comparable = timeline
        .get(&id)
        .map(|entry| timeline.comparable_runs(entry))
        .unwrap_or_default();
    if comparable.len() > 1 {
        news.trends = count_trends(&changes::of_last(&comparable));
        news.trends.retain(|(_, cases)| *cases > 0);
    }
    if !config.is_found_unaided() {
        news.config = Some(config.source.name.clone());
    }
    history.prune(&mut timeline, config.history.keep)?;
    Ok(news)
}

pub fn count_trends(changes: &[Change<'_>]) -> Vec<(Trend, usize)> {
    let mut counts =
        Vec::from(Trend::ALL.map(|trend| (trend, changes::cases_with(changes, trend))));
    // It comes about only once, after an upgrade or a change of settings.
    counts.retain(|count| *count != (Trend::NewlySeen, 0));
    counts
}

/// Adds the recorded run in `path`.
pub fn import(history: &History, path: &Path, branch: Option<&str>) -> Result<Added> {
    let folder = RunFolder::at(path);
    let run = folder.read_verified()?;
    let report = judge(&run, &folder.store)?;
    history.add(&folder, run, &report, branch)
}

/// Leaves in `timeline` only the runs that can be the baseline that the run in `path` is compared
/// with.
pub fn keep_possible_bases(timeline: &mut Timeline, path: &Path) -> Result<()> {
    let folder = RunFolder::at(path);
    let own = Summary::of_folder(&folder, &folder.read()?)?.head;
    // A later commit's run may have finished first, and would have this one's findings.
    timeline.entries.retain(|Entry { head, .. }| {
        head.position < own.position
            && head.commit != own.commit
            && head.verdict != Verdict::Incomplete
    });
    Ok(())
}

/// The run named by the first of `references` (such as ids or branches) that names one, or else the
/// last one's error.
pub fn first_found<'t>(timeline: &'t Timeline, references: &[String]) -> Result<&'t Entry> {
    let found = references
        .iter()
        .map(|reference| resolve(timeline, reference));
    found.reduce(Result::or).context("name a run")?
}
