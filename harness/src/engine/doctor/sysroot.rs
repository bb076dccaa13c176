//! Fills in the rows of `samebits doctor`'s table that need a target's sysroot: the sysroot itself,
//! the entries of `requires:`, and the tools under test that exist without a build.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;

use super::column::{Column, QEMU, SYSROOT};
use super::{Cell, State, compilers};
use crate::analysis::diagnose::catalog;
use crate::engine::prepare::{Provisioned, Request};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Requirement};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::require::{self, Checked, Depth, SearchScope, helpers};
use crate::toolchain::shell::Places;

/// If the target could not be `provisioned`, its rows are there and say that they were not checked.
pub fn check(
    column: &mut Column<'_>,
    provisioned: Option<&Provisioned<'_>>,
    host_llvm: &[PathBuf],
) -> Result<()> {
    let config = column.request.config;
    let requirements = requirements_by_row(column.request);
    column.set(SYSROOT, Cell::new(State::NotChecked));
    for row in requirements.keys() {
        column.set(row, Cell::new(State::NotChecked));
    }
    for (name, _) in ready_made_tools(config) {
        column.set(&tool_row(name), Cell::new(State::NotChecked));
    }
    let Some(provisioned) = provisioned else {
        return Ok(());
    };

    let sysroot = &provisioned.sysroot;
    column.set(SYSROOT, Cell::found(&sysroot.root));
    let toolchain = working_toolchain(column, provisioned)?;
    let scope = SearchScope {
        config,
        target: column.target,
        sysroot,
        toolchain: toolchain.as_ref(),
        host_llvm,
        depth: Depth::Thorough,
    };
    for (row, requirement) in &requirements {
        if !(provisioned.awaits_llvm() && comes_with_llvm(&requirement.name)) {
            check_requirement(column, row, requirement, &scope)?;
        }
    }
    if column.state(QEMU) != State::Missing {
        check_tools(column, provisioned);
    }
    Ok(())
}

fn comes_with_llvm(name: &str) -> bool {
    catalog::is_llvm_program(name) || ["lit", "LLVM", "MLIR", "Clang"].contains(&name)
}

/// FileCheck and lit always have a row, unless they are tools under test.
fn requirements_by_row(request: &Request<'_>) -> IndexMap<String, Requirement> {
    let config = request.config;
    let mut programs = vec!["FileCheck"];
    programs.extend(request.needed_helpers());
    programs.push("lit");
    programs.retain(|name| !config.tools.contains_key(*name));
    programs
        .into_iter()
        .map(|name| helpers::requirement(config, name))
        .chain(config.requires.iter().cloned())
        .map(|requirement| (requirement.label(), requirement))
        .collect()
}

/// `None` if the host compiles nothing for the target, or its compilers do not work.
fn working_toolchain<'p>(
    column: &mut Column<'_>,
    provisioned: &'p Provisioned<'_>,
) -> Result<Option<Toolchain<'p>>> {
    if !column.is_compiled_on_host() {
        return Ok(None);
    }
    let host_llvm = provisioned.host_llvm.clone();
    let toolchain = Toolchain::new(provisioned.target, &provisioned.sysroot, host_llvm);
    Ok(compilers::check(column, &toolchain)?.then_some(toolchain))
}

fn check_requirement(
    column: &mut Column<'_>,
    row: &str,
    requirement: &Requirement,
    scope: &SearchScope<'_>,
) -> Result<()> {
    let Checked {
        dependency,
        problem,
    } = require::check(requirement, scope, None)?;
    let name = requirement.name.as_str();
    let is_needed_helper = column.request.needed_helpers().contains(&name);
    let is_configured = scope.config.requires.iter().any(|entry| entry.name == name);
    let state = if dependency.found {
        State::Found
    } else if is_needed_helper || (is_configured && !requirement.is_optional) {
        State::Missing
    } else {
        State::Absent
    };
    let cell = Cell {
        state,
        version: dependency.version.clone(),
        path: dependency.path.clone(),
    };
    column.set(row, cell);
    // A missing lit helper, such as FileCheck, has been reported by `prepare::provision` already.
    if is_configured && !is_needed_helper {
        column.problems.extend(problem);
    }
    column.dependencies.push(dependency);
    Ok(())
}

/// The name and the configured path of each tool that the project's build does not make.
fn ready_made_tools(config: &Config) -> impl Iterator<Item = (&String, &String)> {
    config.tools.iter().filter(|(_, path)| {
        let is_outside_project = path.contains("{sysroot}") || path.contains("{llvm}");
        !path.contains("{build}") && (config.build.is_none() || is_outside_project)
    })
}

fn tool_row(name: &str) -> String {
    format!("tool {name}")
}

fn check_tools(column: &mut Column<'_>, provisioned: &Provisioned<'_>) {
    let sysroot = &provisioned.sysroot;
    let config = column.request.config;
    let target = column.target;
    let places = Places::new(&target.name, sysroot, None);
    let env = fixed_environment(config, &places);

    for (name, path) in ready_made_tools(config) {
        let is_pattern = path.contains("/**/");
        if is_pattern || (provisioned.awaits_llvm() && path.contains("{llvm}")) {
            continue;
        }
        let row = tool_row(name);
        let path = config.root.join(places.fill(path));
        column.set(&row, Cell::found(&path));
        let started = launch::inspect(name, &path, target)
            .and_then(|program| launch::prove(name, &program, target, sysroot, &env));
        if let Err(error) = started {
            column.mark_unusable(&row, Problem::from_error(error, Kind::Dependency, name));
        }
    }
}
