//! Provides the LLVM that the project names under `llvm:`: an installation of the user's, one that
//! samebits builds, or the one that came in an archive.
//!
//! Every target also needs that LLVM's programs, such as tablegen, in a form that the host can run.
//! `wrap_programs` makes a folder of wrappers for them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::debian;
use crate::engine::prepare::archives::Archived;
use crate::engine::prepare::provision::provide_sysroot;
use crate::engine::prepare::{Purpose, Request};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{OwnLlvm, Target};
use crate::project::submodules;
use crate::toolchain::build::archive::LlvmFolders;
use crate::toolchain::build::llvm::LlvmBuild;
use crate::toolchain::host_llvm::wrap_programs;
use crate::toolchain::provision::llvm::version_in;
use crate::toolchain::provision::sysroot::Sysroot;

#[derive(Default)]
pub struct Provided {
    /// The folder of its programs for the host.
    pub host_programs: Option<PathBuf>,
    /// What samebits built, and an archive has to carry.
    pub built: Option<LlvmFolders>,
}

/// Gives `sysroot` the target's own LLVM.
pub fn provide(
    request: &Request<'_>,
    target: &Target,
    sysroot: &mut Sysroot,
    archives: &[Archived],
) -> Result<Provided> {
    if let Some(OwnLlvm::Prefix { prefix, host }) = &target.llvm {
        let prefix = existing_installation(prefix)?;
        let host_programs = if let Some(host) = host {
            let host = existing_installation(host)?;
            Some(wrap_programs(request.cache, &Sysroot::of_host(), &host)?)
        } else if is_native(target) {
            Some(wrap_programs(request.cache, sysroot, &prefix)?)
        } else {
            host_programs_of_same_version(request, &prefix)?
        };
        sysroot.use_llvm(prefix);
        return Ok(Provided {
            host_programs,
            built: None,
        });
    }
    provide_built(request, target, sysroot, archives)
}

fn provide_built(
    request: &Request<'_>,
    target: &Target,
    sysroot: &mut Sysroot,
    archives: &[Archived],
) -> Result<Provided> {
    let for_host = LlvmBuild::for_host(request.config, target)?;
    let Some((for_host, own)) = for_host.zip(LlvmBuild::for_target(request.config, target)) else {
        return Ok(Provided::default());
    };
    let host_sysroot = provide_sysroot(request, &for_host.target, archives)?;
    let wrap = |prefix: &Path| wrap_programs(request.cache, &host_sysroot, prefix);

    let archived = archives.iter().find(|archived| archived.is_for(target));
    let folders = match archived.and_then(|archived| LlvmFolders::with(&archived.built)) {
        Some(folders) => folders,
        None => {
            let Some(host) = finished(request, &for_host, &host_sysroot, None)? else {
                return Ok(Provided::default());
            };
            let Some(target) = finished(request, &own, sysroot, Some(wrap(&host)?))? else {
                return Ok(Provided::default());
            };
            LlvmFolders { target, host }
        }
    };
    sysroot.use_llvm(folders.target.clone());
    sysroot.llvm_is_from_source = target.llvm_source().is_some();
    Ok(Provided {
        host_programs: Some(wrap(&folders.host)?),
        built: Some(folders),
    })
}

/// Builds only what gives the host the programs of `target`'s LLVM.
pub fn build_for_host(request: &Request<'_>, target: &Target) -> Result<()> {
    if let Some(build) = LlvmBuild::for_host(request.config, target)? {
        let sysroot = provide_sysroot(request, &build.target, &[])?;
        finished(request, &build, &sysroot, None)?;
    }
    Ok(())
}

/// The prefix of `build`. `None` if it has not been built, and this request may not build it.
fn finished(
    request: &Request<'_>,
    build: &LlvmBuild<'_>,
    sysroot: &Sysroot,
    host_programs: Option<PathBuf>,
) -> Result<Option<PathBuf>> {
    let kept = build.kept(request.cache)?;
    if !kept.is_finished() {
        if request.purpose == Purpose::Examine {
            return Ok(None);
        }
        let settings = request.build_settings();
        build.finish(request.cache, sysroot, host_programs, &settings)?;
    }
    Ok(Some(kept.prefix()))
}

fn is_native(target: &Target) -> bool {
    target.qemu.is_none()
}

/// The host's programs from a native target's installation of the same version as `prefix`, or else
/// from the host's own.
fn host_programs_of_same_version(request: &Request<'_>, prefix: &Path) -> Result<Option<PathBuf>> {
    let version = version_in(prefix);
    let fits = |target: &&Target| match &target.llvm {
        Some(OwnLlvm::Prefix { prefix, .. }) => {
            is_native(target) && prefix.exists() && version_in(prefix) == version
        }
        _ => false,
    };
    if let Some(native) = request.config.targets.iter().find(fits) {
        let mut sysroot = provide_sysroot(request, native, &[])?;
        return Ok(provide(request, native, &mut sysroot, &[])?.host_programs);
    }
    let major = version
        .as_deref()
        .and_then(|version| version.split('.').next());
    match major.and_then(debian::llvm::host_prefix) {
        Some(prefix) => wrap_programs(request.cache, &Sysroot::of_host(), &prefix).map(Some),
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
    let mut fix = "under `llvm:`, name the folder that holds its bin/ and lib/cmake/";
    if prefix.join("llvm/CMakeLists.txt").exists() || submodules::empty_one_at(prefix).is_some() {
        fix = "to have samebits build LLVM from its sources, write `llvm: { source: FOLDER }`";
    }
    let message = format!("there is no LLVM installation in {}", prefix.display());
    Err(Problem::error(Kind::Dependency, "LLVM", message)
        .with_fix(fix)
        .into())
}
