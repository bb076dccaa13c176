//! Downloads an architecture's Debian packages into the cache, one process at a time. They are
//! unpacked into sysroots and Rust toolchains, and never installed on the host.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::analysis::diagnose::first_errors;
use crate::base::debian::advice::{self, PACKAGE_MANAGER};
use crate::base::debian::complaints::{self, Failure};
use crate::base::debian::offer::Offer;
use crate::base::debian::repository::{self, Download, PackageFile, Repository};
use crate::base::system::files::text_of;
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
            "`packages:` needs Debian's tools; name a Debian image under `container:`, or give each target a `sysroot:`",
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
            Download::Failed { reason, log } => Err(self.failure(reason, packages, &log)?),
        }
    }

    /// The sources are blamed only where apt's output shows that they are at fault.
    fn failure(&self, reason: Failure, packages: &[String], log: &str) -> Result<anyhow::Error> {
        let repository = &self.repository;
        let architecture = repository.architecture;
        let name = match &reason {
            Failure::Unavailable(name) => name.as_str(),
            Failure::Transfer | Failure::Other => "packages",
        };
        let message = format!("{PACKAGE_MANAGER} could not get {name} for {architecture}");
        let mut problem =
            Problem::error(Kind::Dependency, name, message).with_output(first_errors(log));
        problem.logs.push(text_of(repository.log));
        let reach_sources = format!("check that {PACKAGE_MANAGER}'s sources can be reached");
        let fix = match &reason {
            Failure::Transfer => reach_sources,
            Failure::Other => "change `packages:` so that they can be installed together".into(),
            Failure::Unavailable(_) => {
                let offer = Offer::of(repository, packages)?;
                let whole_log = repository.log_text();
                let unreachable_source = complaints::unreachable_source(&whole_log);
                if offer.has_distribution() {
                    return Ok(Unavailable {
                        architecture: architecture.to_owned(),
                        packages: packages.to_vec(),
                        offer,
                        unreachable_source,
                        problem,
                    }
                    .into());
                }
                if complaints::was_refused_a_list(&whole_log) || unreachable_source.is_none() {
                    problem.message += &format!(": its sources have no {architecture} packages");
                    advice::get_architecture(architecture)
                } else {
                    problem.output = Vec::from_iter(unreachable_source);
                    reach_sources
                }
            }
        };
        Ok(problem.with_fix(fix).into())
    }
}

/// The error that an architecture, whose packages apt has listed, lacks the one that `problem` is
/// named after. `shortage::explain` adds what other architectures have.
pub struct Unavailable {
    pub architecture: String,
    /// All that were asked for.
    pub packages: Vec<String>,
    pub offer: Offer,
    /// apt's complaint of a source that did not answer, and so may have the package.
    pub unreachable_source: Option<String>,
    pub problem: Problem,
}

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.problem, formatter)
    }
}

impl fmt::Debug for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.problem, formatter)
    }
}

impl std::error::Error for Unavailable {}
