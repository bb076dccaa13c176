//! Looks for a Python module that the configuration's `requires:` names, by importing it with the
//! interpreter that tests call as `python3`. That is the host's, unless `tools:` lists one for the
//! target among the programs under test.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::SearchScope;
use super::rejection::{Flaw, Rejection};
use super::search::Search;
use crate::analysis::diagnose::catalog;
use crate::base::debian::advice::install_beside_samebits;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::model::problem::DependencyKind;
use crate::project::config::{Config, Requirement};
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::shell::Places;

/// Imports the module that its argument names, and prints `samebits`, its version and its path.
const PROBE: &str = "import sys, importlib; module = importlib.import_module(sys.argv[1]); \
    print('samebits', getattr(module, '__version__', ''), getattr(module, '__file__', None) or sys.argv[1], sep='\\t')";

/// Records in `search` the module, or why it cannot be imported. Not finding it is no `Err`.
pub fn look(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    match interpreter(search, scope) {
        Some(command) => import(search, command),
        None => Ok(()),
    }
}

/// The target's `python3` as `tools:` gives it, if the module is for that one and not the host's.
/// One that the project builds is left out, as it may not exist yet.
fn target_interpreter<'a>(requirement: &Requirement, config: &'a Config) -> Option<&'a str> {
    let path = config.tools.get("python3")?;
    if requirement.is_for_host || path.contains("{build}") {
        return None;
    }
    Some(path)
}

/// The command that starts the interpreter. If there is none, `search` is told why.
fn interpreter(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Option<Command> {
    let name = search.name();
    let places = Places::new(&scope.target.name, scope.sysroot, None);
    let env = fixed_environment(scope.config, &places);

    if let Some(path) = target_interpreter(search.requirement, scope.config) {
        let path = scope.config.root.join(places.fill(path));
        search.note_place(format!("import {name}, with {}", path.display()));
        let command = command_on_target(&path, scope, &env).ok();
        if command.is_none() {
            search.reject(&path, Flaw::DoesNotStart);
        }
        return command;
    }

    search.note_place(format!("import {name}, with the host's python3"));
    let Some(python) = programs::find("python3") else {
        search.rejections.push(Rejection::NoPython);
        return None;
    };
    let mut command = Command::new(python);
    command.env_remove("PYTHONPATH").envs(env);
    Some(command)
}

fn command_on_target(
    python: &Path,
    scope: &SearchScope<'_>,
    env: &[(String, String)],
) -> Result<Command> {
    let program = launch::inspect("python3", python, scope.target)?;
    let invocation = launch::prove("python3", &program, scope.target, scope.sysroot, env)?;
    let mut command = invocation.command_in(env);
    // Without PYTHONHOME, `PREFIX/bin/python3` would take the host's library for its own.
    if !scope.config.env.contains_key("PYTHONHOME")
        && let Some(prefix) = python.ancestors().nth(2)
    {
        command.env("PYTHONHOME", prefix);
    }
    Ok(command)
}

fn import(search: &mut Search<'_>, mut interpreter: Command) -> Result<()> {
    let name = search.name();
    // Python also imports from the current folder.
    let empty_folder = Temporary::new()?;
    interpreter
        .args(["-B", "-s", "-c", PROBE, name])
        .current_dir(empty_folder.path());
    let output = ask(&mut interpreter)?.text;

    let reported = output
        .lines()
        .find_map(|line| line.strip_prefix("samebits\t")?.split_once('\t'));
    if let Some((version, path)) = reported {
        let version = (!version.is_empty()).then(|| version.to_owned());
        search.consider(Path::new(path), version);
        return Ok(());
    }
    let complaint = output.lines().last().unwrap_or("").to_owned();
    if !complaint.contains(&format!("No module named '{name}'")) {
        search.rejections.push(Rejection::ProbeFailed { complaint });
    }
    Ok(())
}

/// How to get a module that is not there.
pub fn advice(requirement: &Requirement, scope: &SearchScope<'_>) -> String {
    let package = catalog::package(
        &requirement.name,
        DependencyKind::Python,
        scope.sysroot.audience(),
        requirement.package.as_deref(),
    );
    let package = package
        .as_ref()
        .map_or("the package that has it", |package| &package.name);
    match target_interpreter(requirement, scope.config) {
        Some(_) => format!("add {package} to `packages:`"),
        None => install_beside_samebits(package),
    }
}
