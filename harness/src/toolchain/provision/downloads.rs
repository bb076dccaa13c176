//! Downloads an architecture's Debian packages into the cache, one process at a time. They are
//! unpacked into sysroots and Rust toolchains, and never installed on the host.

use std::path::Path;

use anyhow::{Context, Result};

use crate::analysis::diagnose::first_errors;
use crate::base::debian::advice::{self, PACKAGE_MANAGER, WHERE_SOURCES_FALL_SHORT};
use crate::base::debian::repository::{self, Download, PackageFile, Repository};
use crate::base::system::lock::{Lock, Mode};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache};

/// The cache's package lists and files for one architecture. They are locked while this lives.
pub struct Downloads<'a> {
    pub repository: Repository<'a>,
    _lock: Lock,
}

impl<'a> Downloads<'a> {
    pub fn open(cache: &Cache, architecture: &'a str, log: &'a Path) -> Result<Self> {
        repository::require_tools().context(
            "`packages:` needs Debian's tools; elsewhere, give each target a `sysroot:`",
        )?;
        let entry = cache.entry(Area::Downloads, architecture, &architecture)?;
        let lock = entry.lock(
            Mode::Exclusive,
            &format!("the {architecture} package lists"),
        )?;
        Ok(Self {
            repository: Repository::open(architecture, entry.folder, log)?,
            _lock: lock,
        })
    }

    /// The files of `packages` and of all that they depend on.
    pub fn fetch(&self, packages: &[String]) -> Result<Vec<PackageFile>> {
        match self.repository.download(packages)? {
            Download::Complete(files) => Ok(files),
            Download::Failed { unavailable, log } => {
                let name = unavailable.as_deref().unwrap_or("packages");
                Err(self.failure(name, &log).into())
            }
        }
    }

    fn failure(&self, name: &str, log_text: &str) -> Problem {
        let architecture = self.repository.architecture;
        let message = format!("{PACKAGE_MANAGER} could not get {name} for {architecture}");
        let fix = format!(
            "check `packages:`, and that {} ({WHERE_SOURCES_FALL_SHORT}); the whole log is {}",
            advice::sources_carry(architecture),
            self.repository.log.display()
        );
        Problem::error(Kind::Dependency, name, message)
            .with_output(first_errors(log_text))
            .with_fix(fix)
    }
}
