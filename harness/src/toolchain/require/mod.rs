//! Checks an entry of the configuration's `requires:` for one target, by looking for it the way
//! that the build will. A missing dependency is then reported with advice, and does not silently
//! leave something untested.

mod cmake;
pub mod helpers;
mod library;
mod pkg_config;
pub mod program;
mod python;
mod rejection;
mod search;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::analysis::diagnose::catalog;
use crate::base::system::files::text_of;
use crate::model::problem::{DependencyKind, Problem};
use crate::model::record::Dependency;
use crate::project::config::{Config, Requirement, Target};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;
use rejection::Flaw;
use search::Search;

/// The target for which requirements are looked for, and the means to look with.
pub struct SearchScope<'a> {
    pub config: &'a Config,
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
    /// `None` if nothing is built. Then only files can be looked at.
    pub toolchain: Option<&'a Toolchain<'a>>,
    /// The folders of LLVM's programs for the host.
    pub host_llvm: &'a [PathBuf],
    pub depth: Depth,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Files that look right are trusted.
    Quick,
    /// CMake and the linker try the files out, and well-known programs are asked for their version.
    /// It takes seconds.
    Thorough,
}

pub struct Checked {
    /// What the run's record says of it, whether or not it was found.
    pub dependency: Dependency,
    /// Set if the requirement is not met, even if it is optional.
    pub problem: Option<Problem>,
}

/// `from_build` is what the target's build recorded of a dependency with the same name. Where that
/// settles the matter, no search overrules it. An unmet requirement is in `Checked::problem`, and
/// is no `Err`.
pub fn check(
    requirement: &Requirement,
    scope: &SearchScope<'_>,
    from_build: Option<&Dependency>,
) -> Result<Checked> {
    // The build's record says nothing about a requirement of another kind with the same name.
    let from_build = match requirement.sought {
        None | Some(DependencyKind::Cmake) => from_build,
        Some(_) => None,
    };
    let search = resolve(requirement, scope, from_build)?;
    let location = from_build.and_then(|recorded| recorded.location.clone());

    let mut dependency = Dependency {
        name: requirement.name.clone(),
        found: false,
        path: None,
        version: None,
        location: location.clone(),
        fix: None,
    };
    if let Some(found) = search.found {
        dependency.found = true;
        dependency.path = Some(scope.sysroot.abbreviate(&text_of(&found.path)));
        dependency.version = found.version;
        return Ok(Checked {
            dependency,
            problem: None,
        });
    }
    let mut problem = search
        .problem(advice_if_absent(requirement, scope))
        .on(&scope.target.name);
    problem.location = location;
    for text in problem.searched.iter_mut().chain(&mut problem.instead) {
        *text = scope.sysroot.abbreviate(text);
    }
    dependency.fix.clone_from(&problem.fix);
    Ok(Checked {
        dependency,
        problem: Some(problem),
    })
}

/// Takes the build's answer where that settles the matter, and searches otherwise.
fn resolve<'a>(
    requirement: &'a Requirement,
    scope: &SearchScope<'_>,
    from_build: Option<&Dependency>,
) -> Result<Search<'a>> {
    let mut search = Search::new(requirement);
    if let Some(recorded) = from_build
        && is_conclusive(recorded, requirement)
    {
        search.note_place("by the project's own find_package");
        let path = recorded.path.as_deref().unwrap_or("the build's choice");
        search.consider(Path::new(path), recorded.version.clone());
        return Ok(search);
    }
    for kind in kinds_to_try(requirement) {
        look_as(kind, &mut search, scope)?;
        if search.found.is_some() {
            break;
        }
    }
    // A CMake package that the project's find_package missed is of no use, wherever it is.
    if from_build.is_some_and(|recorded| !recorded.found)
        && requirement.sought.is_some()
        && let Some(found) = search.found.take()
    {
        let version = found.version;
        search.reject(&found.path, Flaw::RefusedByProject { version });
    }
    Ok(search)
}

/// Whether the build found the dependency, and recorded enough of it to check `requirement`.
fn is_conclusive(recorded: &Dependency, requirement: &Requirement) -> bool {
    // CMake's cache remembers a program after it has gone.
    let path = recorded.path.as_deref().map(Path::new);
    let has_gone = path.is_some_and(|path| path.is_absolute() && !path.exists());
    let lacks_version = requirement.version.is_some() && recorded.version.is_none();
    recorded.found && !has_gone && !lacks_version
}

fn kinds_to_try(requirement: &Requirement) -> Vec<DependencyKind> {
    if let Some(kind) = requirement.sought {
        return vec![kind];
    }
    let mut kinds = vec![
        DependencyKind::Program,
        DependencyKind::PkgConfig,
        DependencyKind::Library,
        DependencyKind::Cmake,
    ];
    if kind_in_catalog(requirement) == Some(DependencyKind::Python) {
        kinds.push(DependencyKind::Python);
    }
    kinds
}

fn kind_in_catalog(requirement: &Requirement) -> Option<DependencyKind> {
    catalog::exactly(&requirement.name).map(|entry| entry.is)
}

fn look_as(kind: DependencyKind, search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    match kind {
        DependencyKind::Program => {
            program::look(search, scope.host_llvm, Some(scope.sysroot), scope.depth);
            Ok(())
        }
        DependencyKind::Cmake => cmake::look(search, scope),
        DependencyKind::PkgConfig => pkg_config::look(search, scope),
        DependencyKind::Python => python::look(search, scope),
        DependencyKind::Library | DependencyKind::Header => library::look(search, scope),
    }
}

fn advice_if_absent(requirement: &Requirement, scope: &SearchScope<'_>) -> String {
    let name = &requirement.name;
    let package = requirement.package.as_deref();
    let kind = requirement.sought.or(kind_in_catalog(requirement));
    if kind == Some(DependencyKind::Python) {
        return python::advice(requirement, scope);
    }
    if kind.is_none() && package.is_none() && !catalog::is_well_known(name) {
        return "add the package that has it to `packages:`; for a program, install it on the host"
            .to_owned();
    }
    let kind = kind.unwrap_or(DependencyKind::Library);
    catalog::advice(name, kind, scope.sysroot.audience(), package)
}
