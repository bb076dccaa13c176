//! A project's own LLVM: the installation for a target, and the one whose programs run on the host.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Request;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{OwnLlvm, Target, target};
use crate::toolchain::build;
use crate::toolchain::host_llvm;
use crate::toolchain::provision::llvm;
use crate::toolchain::provision::sysroot::Sysroot;

impl Request<'_> {
    /// Gives `sysroot` the target's own LLVM. Returns the folder of that LLVM's programs for the host.
    pub(super) fn add_own_llvm(
        &self,
        target: &Target,
        own: &OwnLlvm,
        sysroot: &mut Sysroot,
    ) -> Result<Option<PathBuf>> {
        let is_native = target.qemu.is_none();
        let (prefix, host) = match own {
            OwnLlvm::Prefix { prefix, host } => {
                let prefix = installation(prefix)?;
                let host = match host {
                    Some(host) => self.wrap(&Sysroot::of_host(), &installation(host)?)?,
                    None if is_native => self.wrap(sysroot, &prefix)?,
                    None => self.host_beside(&prefix)?,
                };
                (prefix, host)
            }
            OwnLlvm::Script { script, inputs } => {
                let host = if is_native {
                    None
                } else {
                    self.host_by_script(target, script)?
                };
                let step = build::LlvmStep {
                    config: self.config,
                    script,
                    inputs,
                    target,
                    sysroot,
                };
                let Some(prefix) = step.provide(
                    self.cache,
                    host.clone(),
                    &self.logs,
                    self.jobs,
                    self.builds_llvm,
                )?
                else {
                    return Ok(None);
                };
                let host = if is_native {
                    self.wrap(sysroot, &prefix)?
                } else {
                    host
                };
                (prefix, host)
            }
        };
        sysroot.use_llvm(prefix);
        Ok(host)
    }

    fn wrap(&self, sysroot: &Sysroot, prefix: &Path) -> Result<Option<PathBuf>> {
        host_llvm::wrap_programs(self.cache, sysroot, prefix).map(Some)
    }

    fn natives(&self) -> impl Iterator<Item = &Target> {
        self.config
            .targets
            .iter()
            .filter(|other| other.qemu.is_none())
    }

    fn host_programs_of(&self, native: &Target) -> Result<Option<PathBuf>> {
        let mut sysroot = Sysroot::provide(
            self.cache,
            native,
            &self.packages_of(native, &[]),
            &self.fetch_log(native),
        )?;
        native
            .llvm
            .as_ref()
            .map_or(Ok(None), |own| self.add_own_llvm(native, own, &mut sysroot))
    }

    /// A native target's installation of the same version as `prefix`, or else the host's own.
    fn host_beside(&self, prefix: &Path) -> Result<Option<PathBuf>> {
        let version = llvm::version_in(prefix);
        let fits = |other: &&Target| matches!(&other.llvm, Some(OwnLlvm::Prefix { prefix, .. }) if prefix.exists() && llvm::version_in(prefix) == version);
        if let Some(native) = self.natives().find(fits) {
            return self.host_programs_of(native);
        }
        let major = version
            .as_deref()
            .and_then(|version| version.split('.').next())
            .unwrap_or("");
        let debians = PathBuf::from(format!("/usr/lib/llvm-{major}"));
        if debians.join("bin").is_dir() {
            self.wrap(&Sysroot::of_host(), &debians)
        } else {
            Ok(None)
        }
    }

    /// The same script's LLVM for the host: a configured target's, so that it is built only once.
    fn host_by_script(&self, target: &Target, script: &str) -> Result<Option<PathBuf>> {
        let fits = |other: &&Target| matches!(&other.llvm, Some(OwnLlvm::Script { script: own, .. }) if own == script);
        match self.natives().find(fits) {
            Some(native) => self.host_programs_of(native),
            None => self.host_programs_of(&Target {
                llvm: target.llvm.clone(),
                packages: target.packages.clone(),
                ..target::host()?
            }),
        }
    }
}

fn installation(prefix: &Path) -> Result<PathBuf> {
    let found = prefix
        .canonicalize()
        .ok()
        .filter(|prefix| ["bin", "lib"].iter().any(|part| prefix.join(part).is_dir()));
    let finding = || {
        Problem::error(
            Kind::Dependency,
            "LLVM",
            format!("there is no LLVM installation in {}", prefix.display()),
        )
        .with_fix("under `llvm:`, name the folder that holds its bin/ and lib/cmake/")
    };
    Ok(found.ok_or_else(finding)?)
}
