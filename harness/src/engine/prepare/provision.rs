//! The steps that come before the project's build: host programs, sysroots, LLVM and lit's helpers.

use std::path::PathBuf;

use anyhow::Result;

use super::archives::Archived;
use super::{Prepared, Request, host_programs, llvm};
use crate::base::system::process::in_parallel;
use crate::model::kind::Kind;
use crate::project::config::Target;
use crate::toolchain::build::archive::LlvmFolders;
use crate::toolchain::build::llvm::LlvmBuild;
use crate::toolchain::provision::host::Missing;
use crate::toolchain::provision::llvm::version_in;
use crate::toolchain::provision::shortage::Shortages;
use crate::toolchain::provision::sysroot::{self, Sysroot};

/// A target that has its sysroot and its LLVM.
pub struct Provisioned<'a> {
    pub target: &'a Target,
    pub sysroot: Sysroot,
    /// The folder of its LLVM's programs for the host.
    pub host_llvm: Option<PathBuf>,
    /// Its LLVM, if samebits built that.
    pub built_llvm: Option<LlvmFolders>,
}

impl Provisioned<'_> {
    /// Whether its LLVM is still to be built, which `samebits doctor` does not do.
    pub fn awaits_llvm(&self) -> bool {
        self.target.llvm.is_some() && self.sysroot.own_llvm.is_none()
    }
}

/// Which missing host programs keep a target from being provisioned.
#[derive(Clone, Copy)]
pub enum Blocking {
    /// Any that the target needs.
    AnyProgram,
    /// Only the target's compilers, which decide what packages its sysroot gets.
    Compilers,
}

impl Blocking {
    fn stops(self, target: &Target, missing: &Missing) -> bool {
        let is_needed = missing.targets.contains(&target.name);
        let is_compiler = missing.program == target.cc || missing.program == target.cxx;
        match self {
            Self::AnyProgram => is_needed,
            Self::Compilers => is_needed && is_compiler,
        }
    }
}

/// Returns the targets that came through. Each of the others has a problem in `prepared`.
pub fn provision<'a>(
    request: &Request<'a>,
    archives: &[Archived],
    blocking: Blocking,
    prepared: &mut Prepared<'a>,
) -> Result<Vec<Provisioned<'a>>> {
    let mut targets = request.targets.to_vec();
    if request.archive.is_some() {
        targets.retain(|target| archives.iter().any(|archived| archived.is_for(target)));
    }
    let missing = host_programs::check(request, &targets, prepared)?;
    targets.retain(|target| {
        !missing
            .iter()
            .any(|program| blocking.stops(target, program))
    });

    // Fetching mostly waits for the network, so more run at once than there are jobs.
    let sysroots = in_parallel(&targets, request.jobs.max(2) * 2, |target| {
        provide_sysroot(request, target, archives)
    });
    let mut provisioned = Vec::new();
    let mut shortages = Shortages::new(request.config, request.cache);
    for (target, sysroot) in targets.into_iter().zip(sysroots) {
        let result = sysroot.and_then(|sysroot| llvm::provide(request, target, sysroot, archives));
        let result = result.map_err(|error| shortages.explain(error, &request.sysroot_log(target)));
        if let Some(done) = prepared.keep(result, target, Kind::Dependency, "sysroot") {
            record_versions(&done, prepared);
            provisioned.push(done);
        }
    }

    // lit's helpers, such as FileCheck, may come from a sysroot or an LLVM. With none to look in,
    // their absence would be a false alarm.
    if let Some(first) = provisioned.iter().find(|target| !target.awaits_llvm()) {
        let host_llvm = host_llvm_folders(&provisioned);
        let to_install = host_programs::required_packages(request, &host_llvm, &first.sysroot);
        host_programs::find_helpers(request, &host_llvm, to_install, prepared)?;
    }
    Ok(provisioned)
}

/// Builds only LLVM's programs for the host, which CI does once, ahead of the targets' jobs.
pub fn provision_host_llvm<'a>(request: &Request<'a>) -> Result<Prepared<'a>> {
    let mut prepared = Prepared::new(request);
    for target in request.targets {
        let Some(build) = LlvmBuild::for_host(request.config, target)? else {
            continue;
        };
        let host = Target {
            name: target.name.clone(),
            llvm: target.llvm.clone(),
            ..build.target
        };
        if host_programs::check(request, &[&host], &mut prepared)?.is_empty() {
            let result = llvm::build_for_host(request, target);
            prepared.keep(result, target, Kind::Dependency, "LLVM");
        }
    }
    Ok(prepared)
}

/// Every target's folder of LLVM's programs for the host.
pub fn host_llvm_folders(provisioned: &[Provisioned<'_>]) -> Vec<PathBuf> {
    provisioned
        .iter()
        .filter_map(|target| target.host_llvm.clone())
        .collect()
}

pub(super) fn provide_sysroot(
    request: &Request<'_>,
    target: &Target,
    archives: &[Archived],
) -> Result<Sysroot> {
    let packages = sysroot_packages(request, target, archives);
    sysroot::provide(
        request.cache,
        target,
        &packages,
        &request.sysroot_log(target),
    )
}

/// An archived target gets the packages that it was built with.
pub(super) fn sysroot_packages(
    request: &Request<'_>,
    target: &Target,
    archives: &[Archived],
) -> Vec<String> {
    match archives.iter().find(|archived| archived.is_for(target)) {
        Some(archived) => archived.manifest.packages.clone(),
        None => sysroot::packages_for(request.config, target),
    }
}

fn record_versions(provisioned: &Provisioned<'_>, prepared: &mut Prepared<'_>) {
    let sysroot = &provisioned.sysroot;
    let record = prepared.record_of(provisioned.target);
    record.packages.clone_from(&sysroot.packages);
    record.llvm = sysroot
        .llvm_for_builds("bin")
        .and_then(|prefix| version_in(&prefix));
}
