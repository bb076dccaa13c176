//! Provides the LLVM that the project under test names under `llvm:`, as an installed prefix or a
//! script that builds one.
//!
//! An emulated target also needs that LLVM's programs, such as tablegen, in a form that the host
//! can run. `wrap_programs` makes a folder of wrappers for them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::debian;
use crate::engine::prepare::provision::provide_sysroot;
use crate::engine::prepare::{Purpose, Request};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{OwnLlvm, Target, target};
use crate::toolchain::build::LlvmStep;
use crate::toolchain::host_llvm::wrap_programs;
use crate::toolchain::provision::llvm::version_in;
use crate::toolchain::provision::sysroot::Sysroot;

/// Gives `sysroot` the target's own LLVM. Returns the folder of that LLVM's programs for the host.
pub fn provide(
    request: &Request<'_>,
    target: &Target,
    own_llvm: &OwnLlvm,
    sysroot: &mut Sysroot,
) -> Result<Option<PathBuf>> {
    let cache = request.cache;
    let (prefix, host_programs) = match own_llvm {
        OwnLlvm::Prefix { prefix, host } => {
            let prefix = existing_installation(prefix)?;
            let host_programs = if let Some(host) = host {
                let host = existing_installation(host)?;
                Some(wrap_programs(cache, &Sysroot::of_host(), &host)?)
            } else if is_native(target) {
                Some(wrap_programs(cache, sysroot, &prefix)?)
            } else {
                host_programs_of_same_version(request, &prefix)?
            };
            (prefix, host_programs)
        }
        OwnLlvm::Script {
            script,
            inputs,
            timeout,
        } => {
            // A cross build of LLVM runs the host's tablegen, so the host's LLVM comes first.
            let mut host_programs = None;
            if !is_native(target) {
                host_programs = host_programs_of_same_script(request, target, script)?;
            }
            let step = LlvmStep {
                config: request.config,
                script,
                inputs,
                timeout: *timeout,
                target,
                sysroot,
            };
            let built = step.provide(
                cache,
                host_programs.clone(),
                &request.logs,
                request.jobs,
                request.purpose == Purpose::Use,
            )?;
            // It has not been built yet, and this request may not build it.
            let Some(prefix) = built else {
                return Ok(None);
            };
            if is_native(target) {
                host_programs = Some(wrap_programs(cache, sysroot, &prefix)?);
            }
            (prefix, host_programs)
        }
    };
    sysroot.use_llvm(prefix);
    Ok(host_programs)
}

fn is_native(target: &Target) -> bool {
    target.qemu.is_none()
}

/// The host's programs from a native target's installation of the same version as `prefix`, or else
/// from the host's own.
fn host_programs_of_same_version(request: &Request<'_>, prefix: &Path) -> Result<Option<PathBuf>> {
    let version = version_in(prefix);
    let native = find_native(request, |llvm| match llvm {
        OwnLlvm::Prefix { prefix, .. } => prefix.exists() && version_in(prefix) == version,
        OwnLlvm::Script { .. } => false,
    });
    if let Some(native) = native {
        return host_programs_of(request, native);
    }
    let major = version
        .as_deref()
        .and_then(|version| version.split('.').next());
    match major.and_then(debian::llvm::host_prefix) {
        Some(prefix) => wrap_programs(request.cache, &Sysroot::of_host(), &prefix).map(Some),
        None => Ok(None),
    }
}

/// The host's programs from what `script` builds for the host. That is a configured target's LLVM
/// where there is one, so that it is built only once.
fn host_programs_of_same_script(
    request: &Request<'_>,
    target: &Target,
    script: &str,
) -> Result<Option<PathBuf>> {
    let native = find_native(request, |llvm| match llvm {
        OwnLlvm::Script { script: other, .. } => other == script,
        OwnLlvm::Prefix { .. } => false,
    });
    if let Some(native) = native {
        return host_programs_of(request, native);
    }
    let host = Target {
        llvm: target.llvm.clone(),
        packages: target.packages.clone(),
        ..target::host()?
    };
    host_programs_of(request, &host)
}

/// The first configured target, selected or not, that the host runs itself and whose LLVM `fits`.
fn find_native<'a>(request: &Request<'a>, fits: impl Fn(&OwnLlvm) -> bool) -> Option<&'a Target> {
    let mut targets = request.config.targets.iter();
    targets.find(|target| is_native(target) && target.llvm.as_ref().is_some_and(&fits))
}

fn host_programs_of(request: &Request<'_>, native: &Target) -> Result<Option<PathBuf>> {
    let mut sysroot = provide_sysroot(request, native, &[])?;
    match &native.llvm {
        Some(own_llvm) => provide(request, native, own_llvm, &mut sysroot),
        None => Ok(None),
    }
}

/// The canonical form of `prefix`, which must hold an installation.
fn existing_installation(prefix: &Path) -> Result<PathBuf> {
    if let Ok(canonical) = prefix.canonicalize()
        && (canonical.join("bin").is_dir() || canonical.join("lib").is_dir())
    {
        return Ok(canonical);
    }
    let message = format!("there is no LLVM installation in {}", prefix.display());
    let problem = Problem::error(Kind::Dependency, "LLVM", message)
        .with_fix("under `llvm:`, name the folder that holds its bin/ and lib/cmake/");
    Err(problem.into())
}
