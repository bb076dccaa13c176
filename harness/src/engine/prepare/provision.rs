//! The part of preparation that builds nothing: host programs, sysroots and LLVM's helpers.

use std::path::PathBuf;

use anyhow::Result;

use super::archives::Archived;
use super::{Prepared, Request};
use crate::analysis::diagnose::catalog::{self, Audience};
use crate::base::progress;
use crate::base::system::process::in_parallel;
use crate::model::kind::Kind;
use crate::model::lit_helpers;
use crate::model::problem::DependencyKind;
use crate::model::problem::Problem;
use crate::project::config::{Build, Target};
use crate::toolchain::host_llvm;
use crate::toolchain::provision::host::{self, Missing};
use crate::toolchain::provision::llvm;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::require::{Search, helpers, program};

pub struct Provisioned<'a> {
    pub target: &'a Target,
    pub sysroot: Sysroot,
    pub host_llvm: Option<PathBuf>,
}

/// The folders of LLVM's programs for the host.
pub fn host_llvm_folders(provisioned: &[Provisioned<'_>]) -> Vec<PathBuf> {
    provisioned
        .iter()
        .filter_map(|each| each.host_llvm.clone())
        .collect()
}

impl Request<'_> {
    /// Those of FileCheck and its companions that must be there.
    pub fn needed_helpers(&self) -> Vec<&'static str> {
        let is_required = |name: &str| {
            self.config
                .requires
                .iter()
                .any(|each| each.name == name && !each.is_optional)
        };
        let needed = lit_helpers::helper_names()
            .filter(|name| self.helpers.contains(name) || is_required(name));
        needed
            .filter(|name| !self.config.tools.contains_key(*name))
            .collect()
    }

    pub(super) fn fetch_log(&self, target: &Target) -> PathBuf {
        self.logs.join(format!("sysroot-{}.log", target.name))
    }

    pub(super) fn builds(&self) -> bool {
        self.config.build.is_some() && self.archive.is_none()
    }

    fn install_for_warm_starts(&self, targets: &[&Target]) {
        let emulated: Vec<&Target> = targets
            .iter()
            .copied()
            .filter(|target| self.may_start_warm && target.qemu.is_some())
            .collect();
        if let Err(error) = host::install(&host::missing(self.config, &emulated, false, true)) {
            progress::report(progress::Event::Skipped {
                step: progress::OptionalStep::InstallCompilersForWarmStarts,
                error: &error,
            });
        }
    }

    pub(super) fn packages_of(&self, target: &Target, archives: &[Archived]) -> Vec<String> {
        let archived = archives.iter().find(|each| each.target == target.name);
        archived.map_or_else(
            || Sysroot::packages_for(target, self.config.compiles_for(target)),
            |each| each.manifest.packages.clone(),
        )
    }

    fn host_llvm(
        &self,
        target: &Target,
        sysroot: &mut Sysroot,
        archives: &[Archived],
    ) -> Result<Option<PathBuf>> {
        if let Some(own) = &target.llvm {
            return self.add_own_llvm(target, own, sysroot);
        }
        let is_required = self
            .config
            .requires
            .iter()
            .any(|each| catalog::exactly(&each.name).is_some_and(catalog::WellKnown::is_llvms));
        if self.needed_helpers().is_empty()
            && !is_required
            && self.config.lit_suites.is_empty()
            && !(self.builds() && matches!(self.config.build, Some(Build::Cmake { .. })))
        {
            return Ok(None);
        }
        match llvm::native_sysroot(
            self.config,
            self.cache,
            target,
            |other| self.packages_of(other, archives),
            &self.fetch_log(target),
        )? {
            Some(native) => native
                .llvm_with("bin")
                .map(|prefix| host_llvm::wrap_programs(self.cache, &native, &prefix))
                .transpose(),
            None => Ok(None),
        }
    }
}

impl<'a> Prepared<'a> {
    /// Goes on with every target that lacks no program for which `blocks` holds.
    pub fn provision(
        &mut self,
        request: &Request<'a>,
        archives: &[Archived],
        blocks: impl Fn(&Target, &str) -> bool,
    ) -> Result<Vec<Provisioned<'a>>> {
        let has_tools = |target: &&Target| {
            request.archive.is_none() || archives.iter().any(|each| each.target == target.name)
        };
        let mut targets: Vec<&Target> = request.targets.iter().copied().filter(has_tools).collect();
        let missing = || {
            host::missing(
                request.config,
                &targets,
                request.archive.is_none(),
                request.shake,
            )
        };
        if request.install {
            host::install(&missing())?;
            request.install_for_warm_starts(&targets);
        }
        let missing = missing();
        host::findings(&missing).into_iter().for_each(|finding| {
            self.add(Problem {
                blocks_target: true,
                ..finding
            })
        });
        let is_blocked = |target: &Target| {
            missing.iter().any(|missing| {
                missing.targets.contains(&target.name) && blocks(target, &missing.program)
            })
        };
        targets.retain(|target| !is_blocked(target));

        let fetched = in_parallel(&targets, request.jobs.max(2) * 2, |target| {
            Sysroot::provide(
                request.cache,
                target,
                &request.packages_of(target, archives),
                &request.fetch_log(target),
            )
        });
        let mut provisioned = Vec::new();
        for (target, sysroot) in targets.into_iter().zip(fetched) {
            let both = sysroot.and_then(|mut sysroot| {
                request
                    .host_llvm(target, &mut sysroot, archives)
                    .map(|host| (sysroot, host))
            });
            if let Some((sysroot, host_llvm)) = self.keep(both, target, Kind::Dependency, "sysroot")
            {
                let llvm = sysroot
                    .llvm_for_builds("bin")
                    .and_then(|prefix| llvm::version_in(&prefix));
                self.record(target, |record| {
                    (record.packages, record.llvm) = (sysroot.packages.clone(), llvm)
                });
                provisioned.push(Provisioned {
                    target,
                    sysroot,
                    host_llvm,
                });
            }
        }
        // With no sysroot to look in, their absence would be a false alarm.
        if !provisioned.is_empty() {
            self.find_helpers(
                request,
                &host_llvm_folders(&provisioned),
                Some(&provisioned[0].sysroot),
            )?;
        }
        Ok(provisioned)
    }

    /// For helpers that are named by cases which were not known before.
    pub fn find_more_helpers(&mut self, request: &Request<'_>) -> Result<()> {
        let wrapped: Vec<PathBuf> = self
            .ready
            .iter()
            .filter_map(|ready| ready.host_llvm.clone())
            .collect();
        let is_settled = |name: &&str| {
            self.helpers.found.contains_key(name) || self.helpers.missing.contains(name)
        };
        if request.needed_helpers().iter().all(is_settled) {
            Ok(())
        } else {
            self.find_helpers(request, &wrapped, None)
        }
    }

    /// With a `sysroot`, `--install` also covers the programs under `requires:`.
    fn find_helpers(
        &mut self,
        request: &Request<'_>,
        wrapped: &[PathBuf],
        sysroot: Option<&Sysroot>,
    ) -> Result<()> {
        let needed = request.needed_helpers();
        self.helpers = helpers::find(request.config, &needed, wrapped);
        if request.install {
            let mut missing: Vec<Missing> = self
                .helpers
                .missing
                .iter()
                .map(|name| llvm::missing_helper(name))
                .collect();
            missing.extend(
                sysroot
                    .into_iter()
                    .flat_map(|sysroot| required_programs(request, wrapped, sysroot)),
            );
            if !missing.is_empty() {
                host::install(&missing)?;
                self.helpers = helpers::find(request.config, &needed, wrapped);
            }
        }
        if let Some(finding) = self.helpers.finding.take() {
            self.add(finding);
        }
        Ok(())
    }
}

/// The programs under `requires:` that the host lacks altogether, and whose package is known.
fn required_programs(
    request: &Request<'_>,
    wrapped: &[PathBuf],
    sysroot: &Sysroot,
) -> Vec<Missing> {
    let programs = request
        .config
        .requires
        .iter()
        .filter(|each| each.sought == Some(DependencyKind::Program) && !each.is_optional);
    let audience: Audience = sysroot.audience();
    let missing = programs
        .filter(|each| lit_helpers::harmless_arguments(&each.name).is_none())
        .filter_map(|requirement| {
            let mut search = Search::new(requirement);
            program::look(&mut search, wrapped, Some(&sysroot.root), false);
            let known = catalog::package(&requirement.name, DependencyKind::Program, audience)
                .map(|(package, _)| package);
            let package = requirement
                .package
                .clone()
                .or(known)
                .filter(|_| search.found.is_none() && search.instead.is_empty())?;
            Some(Missing {
                program: requirement.name.clone(),
                package: Some(package),
                targets: Vec::new(),
            })
        });
    missing.collect()
}
