//! `samebits build` and `samebits exec`: a run's preparation, without the run.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::Status;
use crate::analysis::judge::consolidate;
use crate::base::system::process::stop_if_interrupted;
use crate::base::system::streams::write_error_line;
use crate::base::text::{printable, suggest};
use crate::cli::args::BuildArgs;
use crate::engine::prepare::{Prepared, Request, prepare};
use crate::model::problem::{Problem, Severity};
use crate::present::report::{self, entry};
use crate::project::config::Config;
use crate::project::repository;
use crate::store::cache::Cache;
use crate::store::project::Project;

pub fn build(config: Option<&Path>, options: &BuildArgs, archive: Option<&Path>) -> Result<Status> {
    let config = Config::load(config)?;
    with_tools(&config, options, Severity::Note, archive, |prepared| {
        for ready in &prepared.ready {
            for (name, invocation) in &ready.tools {
                report::print(
                    printable(&format!(
                        "{} {name} {}",
                        ready.target.name,
                        invocation.program.display()
                    )) + "\n",
                )?;
            }
        }
        Ok(if prepared.findings.iter().any(Problem::is_error) {
            Status::Undecided
        } else {
            Status::Success
        })
    })
}

pub fn exec(config: Option<&Path>, options: &BuildArgs, words: &[OsString]) -> Result<Status> {
    let mut config = Config::load(config)?;
    let (tool, args) = words.split_first().context("name a tool")?;
    let tool = tool.to_string_lossy();
    if !config.tools.contains_key(tool.as_ref()) {
        bail!(
            "{} has no tool `{tool}`; {}",
            config.source.name,
            suggest(&tool, config.tools.keys().map(String::as_str))
        );
    }
    // Nothing else is needed to start this one.
    config.tools.retain(|name, _| *name == tool);
    config.requires.clear();
    with_tools(&config, options, Severity::Error, None, |prepared| {
        let Some(ready) = prepared.ready.first() else {
            return Ok(Status::ToolDidNotStart);
        };
        let inherited = std::env::vars_os()
            .filter(|(name, _)| ["PATH", "HOME", "TMPDIR"].iter().any(|kept| name == kept));
        let mut command = ready.tools[0].command_in(&ready.env);
        let error = command.args(args).envs(inherited).exec();
        Err(error).with_context(|| format!("cannot start `{tool}`"))
    })
}

pub(super) fn with_tools(
    config: &Config,
    options: &BuildArgs,
    shown: Severity,
    archive: Option<&Path>,
    then: impl FnOnce(&mut Prepared<'_>) -> Result<Status>,
) -> Result<Status> {
    let targets = config.select_targets(&options.targets)?;
    let cache = Cache::open()?;
    let logs = Project::of(&cache, config)?.fresh_logs()?;
    let request = Request {
        may_start_warm: archive.is_some(),
        ..Request::new(config, &cache, &targets, &options.options(), logs.path())
    };
    let sources = archive
        .map(|_| repository::build_sources(config))
        .transpose()?;
    let mut prepared = prepare(&request)?;
    stop_if_interrupted()?;
    if let Some((folder, sources)) = archive.zip(sources) {
        prepared.write_archives(&request, sources, folder)?;
    }
    for finding in consolidate(prepared.findings.clone()) {
        if finding.severity <= shown {
            write_error_line(&entry::of_problem(&Problem::from(&finding)));
        }
    }
    if !prepared.findings.iter().any(Problem::is_error) {
        logs.close()?;
    } else {
        // The findings point at them.
        let _ = logs.keep();
    }
    then(&mut prepared)
}
