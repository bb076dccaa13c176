//! Imports a Python module with the interpreter that cases call as `python3`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Search, Site};
use crate::analysis::diagnose::catalog;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::model::problem::DependencyKind;
use crate::project::config::Requirement;
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::shell::Places;

const IMPORT: &str = "import sys, importlib; module = importlib.import_module(sys.argv[1]); \
    print('samebits', getattr(module, '__version__', ''), getattr(module, '__file__', None) or sys.argv[1], sep='\\t')";

/// The path of the target's interpreter, if `tools:` has one that is not built.
fn targets_own<'a>(requirement: &Requirement, site: &Site<'a>) -> Option<&'a String> {
    site.config
        .tools
        .get("python3")
        .filter(|path| !requirement.is_for_host && !path.contains("{build}"))
}

pub fn look(search: &mut Search<'_>, site: &Site<'_>) -> Result<()> {
    let name = search.requirement.name.as_str();
    let places = Places::new(&site.target.name, site.sysroot, None);
    let env = fixed_environment(site.config, &places);
    let mut command = if let Some(path) = targets_own(search.requirement, site) {
        let path = site.config.root.join(places.fill(path));
        search
            .searched
            .push(format!("import {name}, with {}", path.display()));
        let started = launch::inspect("python3", &path, site.target).and_then(|program| {
            launch::prove("python3", &program, site.target, site.sysroot, &env)
        });
        let Ok(invocation) = started else {
            search.reject(&path, "which does not start");
            return Ok(());
        };
        let mut command = invocation.command_in(&env);
        // It would otherwise take the host's library for its own.
        command.envs(
            path.ancestors()
                .nth(2)
                .filter(|_| !site.config.env.contains_key("PYTHONHOME"))
                .map(|home| ("PYTHONHOME", home)),
        );
        command
    } else {
        search
            .searched
            .push(format!("import {name}, with the host's python3"));
        let Some(python) = programs::find("python3") else {
            search.instead.push("no python3 on PATH".into());
            return Ok(());
        };
        let mut command = Command::new(python);
        command.env_remove("PYTHONPATH").envs(env);
        command
    };
    let empty = Temporary::new()?;
    let answer = ask(command
        .args(["-B", "-s", "-c", IMPORT, name])
        .current_dir(empty.path()))?;
    let last = answer.text.lines().last().unwrap_or("");
    match answer
        .text
        .lines()
        .find_map(|line| line.strip_prefix("samebits\t")?.split_once('\t'))
    {
        Some((version, path)) => search.offer(
            Path::new(path),
            Some(version.to_owned()).filter(|version| !version.is_empty()),
        ),
        None if last.contains(&format!("No module named '{name}'")) => {}
        None => search.instead.push(format!("nothing usable: {last}")),
    }
    Ok(())
}

pub fn fix(requirement: &Requirement, site: &Site<'_>) -> String {
    let known = catalog::package(
        &requirement.name,
        DependencyKind::Python,
        site.sysroot.audience(),
    )
    .map(|(package, _)| package);
    let package = requirement
        .package
        .clone()
        .or(known)
        .unwrap_or_else(|| "the package that has it".into());
    match targets_own(requirement, site) {
        Some(_) => format!("add {package} to `packages:`"),
        None => format!("install {package} on the host"),
    }
}
