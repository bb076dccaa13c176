//! Gives a target its LLVM, and the host the programs of the same LLVM, such as tablegen.
//!
//! A cross build and its tests have to run such programs on the host, in the version that the
//! target links against. The LLVM is the project's own, under `llvm:`, or else the one in the
//! sysroot.

mod own;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::archives::Archived;
use super::provision::sysroot_packages;
use super::{Provisioned, Request};
use crate::analysis::diagnose::catalog;
use crate::base::debian;
use crate::project::config::target::host_debian;
use crate::project::config::{Build, Target};
use crate::toolchain::host_llvm::wrap_programs;
use crate::toolchain::provision::sysroot::{self, Origin, Sysroot};

pub use own::build_for_host;

pub fn provide<'a>(
    request: &Request<'_>,
    target: &'a Target,
    mut sysroot: Sysroot,
    archives: &[Archived],
) -> Result<Provisioned<'a>> {
    let mut provided = own::Provided::default();
    if target.llvm.is_some() {
        provided = own::provide(request, target, &mut sysroot, archives)?;
    } else if uses_llvm_programs(request) {
        provided.host_programs = host_programs_from_sysroot(request, target, archives)?;
    }
    Ok(Provisioned {
        target,
        sysroot,
        host_llvm: provided.host_programs,
        built_llvm: provided.built,
    })
}

/// Whether anything may run one of LLVM's programs on the host.
fn uses_llvm_programs(request: &Request<'_>) -> bool {
    let config = request.config;
    let mut requirements = config.requires.iter();
    !request.needed_helpers().is_empty()
        || !config.lit_suites.is_empty()
        || requirements.any(|requirement| catalog::is_llvm_program(&requirement.name))
        || matches!(request.build_to_run(), Some(Build::Cmake { .. }))
}

/// A folder of wrappers that run LLVM's programs out of a sysroot of the host's architecture.
/// `None` if there is no such LLVM, or the host's own will do.
fn host_programs_from_sysroot(
    request: &Request<'_>,
    target: &Target,
    archives: &[Archived],
) -> Result<Option<PathBuf>> {
    if let Some(native) = native_sysroot(request, target, archives)?
        && let Some(prefix) = native.llvm_with("bin")
    {
        return Ok(Some(wrap_programs(request.cache, &native, &prefix)?));
    }
    Ok(None)
}

/// A sysroot of the host's architecture with the same LLVM as `target`. It is a configured
/// target's where one fits, so that nothing is fetched twice.
fn native_sysroot(
    request: &Request<'_>,
    target: &Target,
    archives: &[Archived],
) -> Result<Option<Sysroot>> {
    let wanted = llvm_packages(target);
    if wanted.is_empty() && target.sysroot.is_none() {
        return Ok(None);
    }
    let log = request.sysroot_log(target);
    let mut targets = std::iter::once(target).chain(&request.config.targets);
    let native =
        targets.find(|other| other.is_host_architecture() && llvm_packages(other) == wanted);
    if let Some(native) = native {
        let packages = sysroot_packages(request, native, archives);
        let sysroot = sysroot::provide(request.cache, native, &packages, &log)?;
        // The host's own LLVM needs no wrappers.
        return Ok((sysroot.origin != Origin::Toolchain).then_some(sysroot));
    }
    match host_debian() {
        Some(architecture) if !wanted.is_empty() => {
            let mut packages: Vec<String> = wanted.into_iter().cloned().collect();
            packages.extend(debian::llvm::undeclared_dependencies(&packages));
            sysroot::from_packages(request.cache, &architecture, &packages, &log).map(Some)
        }
        _ => Ok(None),
    }
}

fn llvm_packages(target: &Target) -> BTreeSet<&String> {
    let packages = target.packages.iter();
    packages
        .filter(|package| debian::llvm::is_package(package))
        .collect()
}
