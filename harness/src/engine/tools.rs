//! The commands that build the tools under test as a run would, and run no case: `samebits build`,
//! `samebits exec` and `samebits list`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::analysis::judge::consolidate;
use crate::base::system::process::stop_if_interrupted;
use crate::base::text::suggest;
use crate::engine::cases::{self, Case};
use crate::engine::prepare::{BuildOptions, Prepared, Request, prepare, provision_host_llvm};
use crate::engine::run::matching;
use crate::model::problem::Problem;
use crate::model::run_finding::RunFinding;
use crate::project::config::Config;
use crate::project::repository;
use crate::store::cache::Cache;
use crate::store::project::Project;

/// What a tool started by `exec` keeps of the user's environment.
const INHERITED_VARIABLES: [&str; 3] = ["PATH", "HOME", "TMPDIR"];

pub struct Build {
    pub tools: Vec<BuiltTool>,
    pub findings: Vec<RunFinding>,
}

pub struct BuiltTool {
    pub target: String,
    pub name: String,
    pub program: PathBuf,
}

/// With `archive`, each target's build, or why there is none, is also written to that folder.
pub fn build(config: &Config, options: &BuildOptions, archive: Option<&Path>) -> Result<Build> {
    with_prepared(config, options, archive, |prepared| {
        let mut tools = Vec::new();
        for ready in &prepared.ready {
            for (name, invocation) in &ready.tools {
                tools.push(BuiltTool {
                    target: ready.target.name.clone(),
                    name: name.clone(),
                    program: invocation.program.clone(),
                });
            }
        }
        Ok(Build {
            tools,
            findings: consolidate(prepared.findings),
        })
    })
}

/// Builds only LLVM's programs for the host.
pub fn build_host_llvm(config: &Config, options: &BuildOptions) -> Result<Build> {
    let targets = config.select_targets(&options.targets)?;
    let cache = Cache::open()?;
    let mut logs = Project::of(&cache, config)?.fresh_logs()?;
    let request = Request::new(config, &cache, &targets, options, logs.path());
    let prepared = provision_host_llvm(&request)?;
    stop_if_interrupted()?;
    // The logs are kept if a finding points at them.
    logs.disable_cleanup(!prepared.findings.is_empty());
    Ok(Build {
        tools: Vec::new(),
        findings: consolidate(prepared.findings),
    })
}

/// Replaces this process with `tool`. It returns only if the tool is not ready, after `show` has
/// been told why.
pub fn exec(
    mut config: Config,
    options: &BuildOptions,
    tool: &str,
    args: &[OsString],
    show: fn(&RunFinding),
) -> Result<()> {
    if !config.tools.contains_key(tool) {
        let advice = suggest(tool, config.tools.keys().map(String::as_str));
        bail!("{} has no tool `{tool}`; {advice}", config.source.name);
    }
    // Nothing else is needed to start this one.
    config.tools.retain(|name, _| name == tool);
    config.requires.clear();
    with_prepared(&config, options, None, |prepared| {
        show_errors(&prepared.findings, show);
        let Some(ready) = prepared.ready.first() else {
            return Ok(());
        };
        let mut command = ready.tools[tool].command_in(&ready.env);
        for name in INHERITED_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        Err(command.args(args).exec()).with_context(|| format!("cannot start `{tool}`"))
    })
}

/// The cases that `filters` select. The tools are built only if some cases are known only from
/// them.
pub fn list<'a>(
    config: &'a Config,
    filters: &[String],
    options: &BuildOptions,
    show: fn(&RunFinding),
) -> Result<Vec<Case<'a>>> {
    let mut cases = cases::discover(config)?;
    if config.discovered_groups().next().is_some() {
        with_prepared(config, options, None, |mut prepared| {
            show_errors(&prepared.findings, show);
            let already_shown = prepared.findings.len();
            cases::add_built(&mut cases, config, &mut prepared, options.jobs)?;
            for problem in &prepared.findings[already_shown..] {
                show(&problem.clone().into());
            }
            ensure!(
                !prepared.findings.iter().any(Problem::is_error),
                "some cases are known only from the built tools, and those could not be asked"
            );
            Ok(())
        })?;
    }
    matching(cases, filters)
}

fn show_errors(problems: &[Problem], show: fn(&RunFinding)) {
    for finding in consolidate(problems.iter().cloned()) {
        if finding.is_error() {
            show(&finding);
        }
    }
}

/// The cache and the builds stay locked while `then` runs.
pub(super) fn with_prepared<T>(
    config: &Config,
    options: &BuildOptions,
    archive: Option<&Path>,
    then: impl FnOnce(Prepared<'_>) -> Result<T>,
) -> Result<T> {
    let targets = config.select_targets(&options.targets)?;
    let cache = Cache::open()?;
    let mut logs = Project::of(&cache, config)?.fresh_logs()?;
    let request = Request {
        may_start_warm: archive.is_some(),
        ..Request::new(config, &cache, &targets, options, logs.path())
    };
    // The sources are hashed before the build, which may change them.
    let archive = match archive {
        Some(folder) => Some((folder, repository::build_sources(config)?)),
        None => None,
    };
    let prepared = prepare(&request)?;
    stop_if_interrupted()?;
    if let Some((folder, sources)) = archive {
        prepared.write_archives(&request, sources, folder)?;
    }
    if prepared.findings.iter().any(Problem::is_error) {
        // The logs are kept, because the findings point at them.
        logs.disable_cleanup(true);
    } else {
        logs.close()?;
    }
    then(prepared)
}
