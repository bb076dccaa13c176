//! Finds a project's history, which is the record of its past runs, and adds runs to it.
//!
//! The history is what tells a new failure from an old or flaky one. A `Timeline` is its runs in
//! order, with an `Entry` for each, whose `head` says when and at which commit it ran.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::judge::judge;
use crate::base::progress::{self, OptionalStep};
use crate::model::record::Run;
use crate::model::report::Report;
use crate::project::config::Config;
use crate::store::cache::Cache;
use crate::store::history::changes::{Comparison, Trend};
use crate::store::history::entry::Entry;
use crate::store::history::reference::resolve;
use crate::store::history::summary::Summary;
use crate::store::history::timeline::Timeline;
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

pub fn of_config(config: &Config, cache: &Cache) -> Result<History> {
    match &config.history.folder {
        Some(folder) => History::open(folder),
        None => History::open(&Project::of(cache, config)?.history()),
    }
}

/// How a run that was just added differs from those before it.
pub struct News {
    /// How many cases are new, fixed and so on, without the counts of 0. Empty for a run with
    /// none before it.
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
    if let Some(entry) = timeline.get(&id)
        && timeline.previous(entry).is_some()
    {
        let trends = Comparison::with_ancestors(&timeline, entry)
            .trends()
            .into_iter();
        news.trends = count_trends(&trends.map(|(cell, trend, _)| (trend, cell.case)).collect());
        news.trends.retain(|(_, cases)| *cases > 0);
    }
    if !config.is_found_unaided() {
        news.config = Some(config.source.name.clone());
    }
    history.prune(&mut timeline, config.history.keep)?;
    Ok(news)
}

/// `trends` has each case's number under each of its trends.
pub fn count_trends(trends: &BTreeSet<(Trend, usize)>) -> Vec<(Trend, usize)> {
    let cases_with = |wanted| trends.iter().filter(|(trend, _)| *trend == wanted).count();
    let mut counts = Vec::from(Trend::ALL.map(|trend| (trend, cases_with(trend))));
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

/// What the history has against a case.
pub struct FlakyCase {
    /// Those on which it last flaked.
    pub targets: Vec<String>,
    /// The whole runs in which it has been steady since.
    pub steady_runs: usize,
}

/// The cases that count as flaky where `upcoming` is about to run, by their ids.
pub fn flaky_cases(history: &History, upcoming: &Run) -> Result<HashMap<String, FlakyCase>> {
    let mut timeline = history.timeline()?;
    let id = timeline.add(Summary::of_upcoming(upcoming));
    let run = timeline.get(&id).context("a run has gone")?;
    let mut cases = HashMap::new();
    for (case, _) in timeline.flakes() {
        if let Some(flaky) = timeline.flaky(run, case) {
            let flaky = FlakyCase {
                targets: flaky.flake.targets.clone(),
                steady_runs: flaky.steady_runs,
            };
            cases.insert(timeline.cases[case].clone(), flaky);
        }
    }
    Ok(cases)
}

/// The run named by the first of `references` (such as ids or branches) that names one, or else the
/// last one's error.
pub fn first_found<'t>(timeline: &'t Timeline, references: &[String]) -> Result<&'t Entry> {
    let found = references
        .iter()
        .map(|reference| resolve(timeline, reference));
    found.reduce(Result::or).context("name a run")?
}
