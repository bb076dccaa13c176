//! Checks the programs that are needed on the host, and with `--install` installs the missing ones.

use std::path::PathBuf;

use anyhow::Result;

use super::{Prepared, Request};
use crate::analysis::diagnose::catalog;
use crate::base::debian;
use crate::base::progress;
use crate::base::system::programs;
use crate::model::lit_helpers;
use crate::model::problem::DependencyKind;
use crate::project::config::Target;
use crate::toolchain::provision::host::{self, Missing, Work};
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::require::{helpers, program};

/// Checks the compilers, emulators and build tools for `targets`. Returns those that stay missing.
pub fn check(
    request: &Request<'_>,
    targets: &[&Target],
    prepared: &mut Prepared<'_>,
) -> Result<Vec<Missing>> {
    let work = Work {
        builds: request.archive.is_none(),
        compiles_own_library: request.shake,
    };
    if request.install {
        host::install(&host::missing(request.config, targets, work))?;
        if work.builds {
            install_ccache(request, targets);
        }
        if request.may_start_warm {
            install_compilers_for_warm_starts(request, targets);
        }
    }
    let missing = host::missing(request.config, targets, work);
    for problem in host::problems(&missing) {
        prepared.add(problem);
    }
    Ok(missing)
}

/// A failure is no error, as ccache only saves time.
fn install_ccache(request: &Request<'_>, targets: &[&Target]) {
    if !host::would_use_ccache(request.config, targets) || programs::find("ccache").is_some() {
        return;
    }
    if let Err(error) = debian::host::install(&[debian::packages::CCACHE]) {
        progress::report(progress::Event::Skipped {
            step: progress::OptionalStep::InstallCcache,
            error: &error,
        });
    }
}

/// An emulated target needs a C compiler for the library that lets it reuse a tool's process (a
/// warm start). A failure is no error, as tools can also start cold.
fn install_compilers_for_warm_starts(request: &Request<'_>, targets: &[&Target]) {
    let mut emulated = targets.to_vec();
    emulated.retain(|target| target.qemu.is_some());
    let work = Work {
        builds: false,
        compiles_own_library: true,
    };
    if let Err(error) = host::install(&host::missing(request.config, &emulated, work)) {
        progress::report(progress::Event::Skipped {
            step: progress::OptionalStep::InstallCompilersForWarmStarts,
            error: &error,
        });
    }
}

/// The packages that `--install` should add for the programs under `requires:`. A program that is
/// there in an unusable form is left alone, and so is one whose package is not known.
pub fn required_packages(
    request: &Request<'_>,
    host_llvm: &[PathBuf],
    sysroot: &Sysroot,
) -> Vec<String> {
    let mut packages = Vec::new();
    if !request.install {
        return packages;
    }
    for requirement in &request.config.requires {
        let name = &requirement.name;
        let is_required_program =
            requirement.sought == Some(DependencyKind::Program) && !requirement.is_optional;
        // `find_helpers` installs FileCheck and lit's other helpers.
        let is_lit_helper = lit_helpers::helper_names().any(|helper| helper == name);
        if !is_required_program
            || is_lit_helper
            || !program::is_absent(requirement, host_llvm, sysroot)
        {
            continue;
        }
        let configured = requirement.package.as_deref();
        if let Some(package) = catalog::package(
            name,
            DependencyKind::Program,
            sysroot.audience(),
            configured,
        ) {
            packages.push(package.name);
        }
    }
    packages
}

/// Finds FileCheck and lit's other helpers. With `--install`, the missing ones are installed in
/// one command with the packages `to_install`.
pub fn find_helpers(
    request: &Request<'_>,
    host_llvm: &[PathBuf],
    mut to_install: Vec<String>,
    prepared: &mut Prepared<'_>,
) -> Result<()> {
    let needed = request.needed_helpers();
    let (helpers, problem) = helpers::find(request.config, &needed, host_llvm);
    if request.install && !helpers.missing.is_empty() {
        to_install.insert(0, debian::llvm::lit_helpers_package());
    }
    let (helpers, problem) = if to_install.is_empty() {
        (helpers, problem)
    } else {
        debian::host::install(&Vec::from_iter(to_install.iter().map(String::as_str)))?;
        helpers::find(request.config, &needed, host_llvm)
    };
    prepared.helpers = helpers;
    if let Some(problem) = problem {
        prepared.add(problem);
    }
    Ok(())
}
