//! `samebits run`, stage by stage: select the cases, prepare (build) the targets, execute,
//! investigate the causes of findings if asked, save the run, judge it to get the report, and
//! remember it for `--failed` and the history.

mod execution;
mod failed;
mod options;
mod preparation;
mod selection;

use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;

use crate::analysis::judge::judge;
use crate::base::digest::Digest;
use crate::base::progress::{self, OptionalStep};
use crate::base::system::files::text_of;
use crate::base::system::process::interrupted;
use crate::engine::cases::{self, Case};
use crate::engine::history::{self, FlakyCase, News};
use crate::engine::investigate;
use crate::engine::prepare::{Prepared, Request};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{FORMAT, Run};
use crate::model::report::Report;
use crate::project::config::Config;
use crate::project::repository;
use crate::store::cache::Cache;
use crate::store::golden::Goldens;
use crate::store::history::History;
use crate::store::project::Project;
use crate::store::run::RunFolder;
pub use options::{CaseChoice, Filter, RunOptions};
use selection::Selector;
pub use selection::matching;

/// A run that has ended, and the folder that holds its outputs.
pub struct Recorded {
    pub run: Run,
    pub folder: RunFolder,
    /// The cases that the history knew as flaky, by their ids.
    pub flaky: HashMap<String, FlakyCase>,
}

/// The report, and what is new in the history if the run was added to it.
pub fn run(config: &Config, options: &RunOptions) -> Result<(Report, Option<News>)> {
    let cache = Cache::open()?;
    let Recorded { run, folder, .. } = record(config, &cache, cases::discover(config)?, options)?;
    let report = judge(&run, &folder.store)?;
    progress::carry_on(
        OptionalStep::RememberFailures,
        failed::remember(config, &cache, &report),
    );
    // A shard is only one part of a run, and an interrupted run says nothing about its commit. So
    // neither goes into the history.
    if run.is_a_shard() || interrupted() || !folder.is_finished() {
        return Ok((report, None));
    }
    let news = history::record(config, &cache, &folder, run, &report);
    Ok((report, news))
}

/// Runs those of `cases` that `options` select.
pub fn record(
    config: &Config,
    cache: &Cache,
    cases: Vec<Case<'_>>,
    options: &RunOptions,
) -> Result<Recorded> {
    let clock = Instant::now();
    let mut run = new_run(config);

    // Select. All that the user can have got wrong is checked before anything is written or built.
    let targets = config.select_targets(&options.build.targets)?;
    let project = Project::of(cache, config)?;
    let selector = Selector::new(config, &project, &options.cases, &cases)?;
    let mut selected = selector.before_build(cases)?;
    let goldens = open_goldens(config)?;
    let past = match &options.flaky_from {
        Some(folder) => History::open(folder),
        None => history::of_config(config, cache),
    };
    let flaky = past.and_then(|past| history::flaky_cases(&past, &run));
    let flaky = progress::carry_on(OptionalStep::ReadHistory, flaky).unwrap_or_default();
    let folder = create_folder(&project, options)?;
    run.cases = execution::new_records(&selected.cases, goldens.as_ref(), &folder)?;

    // Prepare. Registered passes and lit tests can be selected only once the tools are built.
    let mut request = preparation::request(config, cache, &targets, &selected, options, &folder);
    let mut prepared = preparation::prepare_targets(&request);
    if selected.is_pending() {
        selected = preparation::select_with_tools(&selector, selected, &mut request, &mut prepared);
        run.cases = execution::new_records(&selected.cases, goldens.as_ref(), &folder)?;
    }
    run.partial = selected.is_partial() || targets.len() < config.targets.len();
    run.selection = Some(selected.record);
    if let Some(origin) = run.origin.as_mut().filter(|origin| !origin.is_dirty) {
        let files = selected
            .cases
            .iter()
            .flat_map(|case| case.staged_files().into_iter().chain([case.file.as_str()]));
        origin.is_dirty = repository::has_untracked_inputs(config, files);
    }
    run.policy.known = run.policy.known_among(&run.all_cases());

    execution::execute(
        &request,
        &mut prepared,
        &selected.cases,
        options.repeats,
        &flaky,
        &folder,
        &mut run,
    )?;
    run.milliseconds = clock.elapsed().as_millis() as u64;
    investigate(
        options,
        &request,
        &mut prepared,
        &selected.cases,
        &folder,
        &mut run,
    );
    save(&mut run, &folder, clock);
    Ok(Recorded { run, folder, flaky })
}

/// A run's record, with only what is known before anything runs.
fn new_run(config: &Config) -> Run {
    Run {
        format: FORMAT,
        samebits: env!("CARGO_PKG_VERSION").to_owned(),
        started: format!("{:.3}", jiff::Timestamp::now()),
        milliseconds: 0,
        config: config.source.name.clone(),
        config_in_repository: repository::config_in_repository(config),
        config_sha256: Digest::of(config.source.text.as_bytes()),
        commit: repository::commit(config),
        origin: Some(repository::origin(config)),
        logs: None,
        partial: false,
        selection: None,
        policy: config.policy.clone(),
        targets: Vec::new(),
        findings: Vec::new(),
        cases: Vec::new(),
    }
}

fn open_goldens(config: &Config) -> Result<Option<Goldens>> {
    match &config.golden {
        Some(folder) => Ok(Some(Goldens::open(folder, &config.root)?)),
        None => Ok(None),
    }
}

fn create_folder(project: &Project, options: &RunOptions) -> Result<RunFolder> {
    match &options.out {
        Some(path) => RunFolder::create(path),
        None => project.new_run(),
    }
}

/// With `options.why`, looks for the cause of each finding and adds it to `run`. The run's results
/// stand even if this fails.
fn investigate<'a>(
    options: &RunOptions,
    request: &Request<'a>,
    prepared: &mut Prepared<'a>,
    cases: &[Case<'a>],
    folder: &RunFolder,
    run: &mut Run,
) {
    if let Some(why) = &options.why
        && !interrupted()
    {
        let explained = investigate::explain(why, request, prepared, cases, run, &folder.store);
        progress::carry_on(OptionalStep::Investigate, explained);
    }
}

/// A run that cannot be saved is incomplete, and what it found is still worth showing.
fn save(run: &mut Run, folder: &RunFolder, clock: Instant) {
    run.logs = Some(text_of(&folder.logs()));
    match folder.finish(run) {
        Ok(()) => progress::report(progress::Run::Recorded {
            folder: &folder.path,
            took: clock.elapsed(),
        }),
        Err(error) => {
            let message = format!("the run was not recorded: {error:#}");
            run.findings
                .push(Problem::error(Kind::Harness, "run", message));
        }
    }
}
