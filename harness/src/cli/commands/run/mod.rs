//! `samebits run`: select, prepare, execute, record, judge.

mod records;

use std::num::NonZeroU64;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::select::{Selected, outline, remember_failures, select};
use crate::analysis::judge::judge;
use crate::base::digest::Digest;
use crate::base::system::files::text_of;
use crate::base::system::process::interrupted;
use crate::model::report::Report;

use crate::base::progress::{self, Event, OptionalStep};
use crate::cli::args::RunArgs;
use crate::engine::cases::{self, Case};
use crate::engine::execute::{Executor, FEWEST_WARM_CASES, Repeats};
use crate::engine::investigate::{self, Scope, WhyOptions};
use crate::engine::prepare::{Prepared, Request, prepare};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::{CaseRecord, FORMAT, Run, Selection};
use crate::project::config::Config;
use crate::project::repository;
use crate::store::cache::Cache;
use crate::store::golden::Goldens;
use crate::store::project::Project;
use crate::store::run::RunFolder;
use records::{execute, new_record};

pub fn command(
    config: Option<&Path>,
    options: &RunArgs,
    why: Option<NonZeroU64>,
) -> Result<Report> {
    let config = Config::load(config)?;
    let cache = Cache::open()?;
    let brief = why.map(|seconds| WhyOptions {
        budget: Duration::from_secs(seconds.get()),
        is_cold: options.cold,
        scope: Scope::EachCause,
    });
    let (run, folder) = record(
        &config,
        &cache,
        cases::discover(&config)?,
        options,
        brief.as_ref(),
    )?;
    let report = judge(&run, &folder.store)?;
    let remembered =
        Project::of(&cache, &config).and_then(|project| remember_failures(&project, &report));
    remembered.unwrap_or_else(|error| {
        progress::report(Event::Skipped {
            step: OptionalStep::RememberFailures,
            error: &error,
        })
    });
    // A shard is no run of its own, and an interrupted one says nothing of its commit.
    if !run.is_a_shard() && !interrupted() && folder.is_finished() {
        super::history::record(&config, &cache, &folder, run, &report);
    }
    Ok(report)
}

/// Runs those of `cases` that `options` select, and returns the finished run.
pub fn record(
    config: &Config,
    cache: &Cache,
    cases: Vec<Case<'_>>,
    options: &RunArgs,
    brief: Option<&WhyOptions>,
) -> Result<(Run, RunFolder)> {
    let (started, clock) = (jiff::Timestamp::now(), Instant::now());
    let targets = config.select_targets(&options.build.options().targets)?;
    let project = Project::of(cache, config)?;
    let outline = outline(config, &cases, options)?;
    // Without cases that the tools tell of, a selection that is wrong is refused before anything is built.
    let (mut selected, waiting) = match outline.discovered.is_empty() {
        true => (select(cases, &outline, options, &project)?, None),
        false => (
            Selected {
                helpers: cases::helpers_named(&cases),
                selection: outline,
                cases: Vec::new(),
            },
            Some(cases),
        ),
    };
    let goldens = config
        .golden
        .as_ref()
        .map(|folder| Goldens::open(folder, &config.root))
        .transpose()?;
    let origin = Some(repository::origin(config));
    let (commit, config_in_repository) = (
        repository::commit(config),
        repository::config_in_repository(config),
    );

    // Everything that the user can have got wrong has been checked; only now is anything written.
    let folder = options
        .out
        .as_deref()
        .map_or_else(|| project.new_run(), RunFolder::create)?;
    let new_records = |cases: &[Case<'_>]| -> Result<Vec<CaseRecord>> {
        cases
            .iter()
            .map(|case| new_record(case, goldens.as_ref(), &folder.store))
            .collect()
    };
    let mut records = new_records(&selected.cases)?;
    let may_be_many = waiting.is_some() || selected.cases.len() >= FEWEST_WARM_CASES;
    let repeats = Repeats {
        count: options.repeat.map(Into::into),
        shake: options.shake,
        is_cold: options.cold,
    };
    let mut request = Request {
        helpers: selected.helpers.clone(),
        // An archive brings the warm launcher's library with it.
        may_start_warm: options.archive.is_none()
            && ((repeats.may_start_warm() && may_be_many)
                || brief.is_some_and(|brief| !brief.is_cold)),
        archive: options.archive.as_deref(),
        shake: options.shake,
        ..Request::new(
            config,
            cache,
            &targets,
            &options.build.options(),
            &folder.logs(),
        )
    };
    let mut prepared = prepare(&request).unwrap_or_else(|error| {
        let mut prepared = Prepared::new(&request);
        prepared.findings.extend(
            (!interrupted()).then(|| Problem::from_error(error, Kind::Dependency, "preparation")),
        );
        prepared
    });
    if let Some(fixed) = waiting {
        match select_with_tools(
            fixed,
            &selected.selection,
            &mut request,
            &mut prepared,
            options,
        ) {
            Ok(all) => (records, selected) = (new_records(&all.cases)?, all),
            // With no target to ask, a filter is bound to miss.
            Err(_) if interrupted() || prepared.ready.is_empty() => prepared.ready.clear(),
            Err(error) => {
                prepared.ready.clear();
                prepared.findings.push(Problem::from_error(
                    error,
                    Kind::Configuration,
                    "selection",
                ));
            }
        }
    }
    let Selected {
        cases, selection, ..
    } = selected;
    let partial = selection.shard.is_some()
        || !selection.cases.is_empty()
        || targets.len() < config.targets.len();
    if !prepared.ready.is_empty() {
        progress::report(progress::Run::Started {
            cases: cases.len(),
            targets: prepared.ready.len(),
        });
        let executor = Executor::new(
            config,
            &cases,
            &prepared.ready,
            &prepared.helpers,
            &folder.store,
            request.jobs,
        )?;
        let findings = execute(executor, config, cache, repeats, &prepared, &mut records);
        prepared.findings.extend(
            findings.unwrap_or_else(|error| {
                vec![Problem::from_error(error, Kind::Dependency, "--shake")]
            }),
        );
    }
    if interrupted() {
        prepared.findings.push(Problem::error(
            Kind::Harness,
            "interrupted",
            "the run was interrupted",
        ));
    }

    let mut run = Run {
        format: FORMAT,
        samebits: env!("CARGO_PKG_VERSION").to_owned(),
        started: format!("{started:.3}"),
        milliseconds: clock.elapsed().as_millis() as u64,
        config: config.source.name.clone(),
        config_sha256: Digest::of(config.source.text.as_bytes()),
        commit,
        origin,
        config_in_repository,
        logs: Some(text_of(&folder.logs())),
        partial,
        selection: Some(selection),
        policy: config.policy.clone(),
        targets: std::mem::take(&mut prepared.records),
        findings: std::mem::take(&mut prepared.findings),
        cases: records,
    };
    if let Some(brief) = brief.filter(|_| !interrupted()) {
        let explained = investigate::explain(
            brief,
            &request,
            &mut prepared,
            &cases,
            &mut run,
            &folder.store,
        );
        // The results stand, however that went.
        explained.unwrap_or_else(|error| {
            progress::report(Event::Skipped {
                step: OptionalStep::Investigate,
                error: &error,
            })
        });
    }
    match folder.finish(&run) {
        Ok(()) => progress::report(progress::Run::Recorded {
            folder: &folder.path,
            took: clock.elapsed(),
        }),
        // What it found is still worth showing.
        Err(error) => run.findings.push(Problem::error(
            Kind::Harness,
            "run",
            format!("the run was not recorded: {error:#}"),
        )),
    }
    Ok((run, folder))
}

/// Asks the tools for their cases, and selects among those and the `fixed` ones.
fn select_with_tools<'a>(
    mut fixed: Vec<Case<'a>>,
    outline: &Selection,
    request: &mut Request<'a>,
    prepared: &mut Prepared<'_>,
    options: &RunArgs,
) -> Result<Selected<'a>> {
    cases::add_built(&mut fixed, request.config, prepared, request.jobs)?;
    let selected = select(
        fixed,
        outline,
        options,
        &Project::of(request.cache, request.config)?,
    )?;
    request.helpers.clone_from(&selected.helpers);
    if !prepared.ready.is_empty() {
        prepared.find_more_helpers(request)?;
    }
    Ok(selected)
}
