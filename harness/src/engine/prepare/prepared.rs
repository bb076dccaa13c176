//! The result of getting targets ready (fetching sysroots, building, checking that tools start):
//! the targets on which cases can run, a record of each target, and the problems.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::{Purpose, Request, archives, host_programs};
use crate::analysis::diagnose::catalog::Audience;
use crate::base::debian;
use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::process::interrupted;
use crate::model::dialect::{OpDefinitions, add_definitions};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::model::record::TargetRecord;
use crate::project::config::Target;
use crate::project::config::target::Endian;
use crate::toolchain::build::archive::{BuildTimePaths, LlvmFolders};
use crate::toolchain::build::{Alias, Built, Survey};
use crate::toolchain::launch::Invocation;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::require::helpers::Helpers;
use crate::toolchain::shell::Places;

/// A target on which cases can run.
pub struct Ready<'a> {
    pub target: &'a Target,
    pub sysroot: Sysroot,
    /// What placeholders such as `{build}` and `{sysroot}` stand for.
    pub places: Places,
    /// The environment variables of every tool.
    pub env: Vec<(String, String)>,
    /// How to start each tool under test, by its name.
    pub tools: IndexMap<String, Invocation>,
    /// The optional entries of `requires:` that the target meets, which tests can ask for as lit
    /// features.
    pub features: Vec<String>,
    /// Decides which package is advised for a missing dependency.
    pub audience: Audience,
    /// For tools from an archive: where things were when they were built.
    pub build_time_paths: Option<BuildTimePaths>,
    /// The preloaded library that lets a tool's process be reused, if an archive brought it.
    pub archived_shim: Option<PathBuf>,
    /// The folder of its LLVM's programs for the host.
    pub host_llvm: Option<PathBuf>,
    /// Its LLVM, if samebits built that.
    pub built_llvm: Option<LlvmFolders>,
    /// The words to put before any program of this target in order to run it.
    pub launcher: Vec<String>,
    /// Keeps other processes from changing the build while its tools are in use.
    pub built: Option<Built>,
}

impl Ready<'_> {
    /// The paths of this checkout, and of the one that built the archive.
    pub fn checkouts(&self) -> impl Iterator<Item = &Alias> {
        let of_archive = self.build_time_paths.iter().flat_map(|then| &then.checkout);
        self.built.iter().map(Built::checkout).chain(of_archive)
    }
}

pub struct Prepared<'a> {
    pub ready: Vec<Ready<'a>>,
    /// Which of FileCheck and lit's other helper programs were found on the host.
    pub helpers: Helpers,
    /// One for each requested target, ready or not.
    pub records: Vec<TargetRecord>,
    pub findings: Vec<Problem>,
    /// What the `.td` files of all the builds say about the project's ops.
    pub op_definitions: OpDefinitions,
    purpose: Purpose,
}

impl Prepared<'_> {
    pub fn new(request: &Request<'_>) -> Self {
        Self {
            ready: Vec::new(),
            helpers: Helpers::default(),
            records: request.targets.iter().copied().map(blank_record).collect(),
            findings: Vec::new(),
            op_definitions: OpDefinitions::new(),
            purpose: request.purpose,
        }
    }

    /// Returns the value, or else records the error as a problem that blocks `target`. `kind` and
    /// `name` are for an error that is not a `Problem` already.
    pub fn keep<T>(
        &mut self,
        result: Result<T>,
        target: &Target,
        kind: Kind,
        name: &str,
    ) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            // The caller reports an interrupt once, and not for each target.
            Err(_) if interrupted() => None,
            Err(error) => {
                self.add(Problem {
                    blocks_target: true,
                    ..Problem::from_error(error, kind, name).on(&target.name)
                });
                None
            }
        }
    }

    /// Looks for lit's helper programs again, if cases that were found after the build name more.
    pub fn find_more_helpers(&mut self, request: &Request<'_>) -> Result<()> {
        let Helpers { found, missing } = &self.helpers;
        let was_looked_for = |name: &&str| found.contains_key(name) || missing.contains(name);
        if request.needed_helpers().iter().all(was_looked_for) {
            return Ok(());
        }
        let host_llvm: Vec<PathBuf> = self
            .ready
            .iter()
            .filter_map(|ready| ready.host_llvm.clone())
            .collect();
        host_programs::find_helpers(request, &host_llvm, Vec::new(), self)
    }

    /// Writes an archive of each target into `folder`. `sources` identifies what was built.
    pub fn write_archives(
        &self,
        request: &Request<'_>,
        sources: Digest,
        folder: &Path,
    ) -> Result<()> {
        for (target, record) in request.targets.iter().zip(&self.records) {
            archives::write(request, self, target, record, sources, folder)?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, problem: Problem) {
        if problem.is_error() && self.purpose == Purpose::Use {
            progress::report(progress::Prepare::Problem {
                message: &problem.message,
                targets: &problem.targets,
            });
        }
        self.findings.push(problem);
    }

    pub(super) fn add_on(&mut self, target: &Target, problems: Vec<Problem>) {
        for problem in problems {
            self.add(problem.on(&target.name));
        }
    }

    /// Records what `target`'s build found and made.
    pub(super) fn add_survey(&mut self, target: &Target, survey: Survey) {
        let record = self.record_of(target);
        record.dependencies = survey.dependencies;
        record.products = survey.products;
        if survey.compiler.is_some() {
            record.compiler = survey.compiler;
        }
        add_definitions(&mut self.op_definitions, survey.op_definitions);
        self.add_on(target, survey.findings);
    }

    pub(super) fn record_of(&mut self, target: &Target) -> &mut TargetRecord {
        self.records
            .iter_mut()
            .find(|record| record.name == target.name)
            .expect("every requested target has a record")
    }
}

/// What the configuration alone says about `target`.
fn blank_record(target: &Target) -> TargetRecord {
    let named_packages = target
        .packages
        .iter()
        .map(|package| debian::version::without_pin(package).to_owned())
        .collect();
    TargetRecord {
        name: target.name.clone(),
        processor: target.processor.clone(),
        big_endian: target.elf.endian == Endian::Big,
        emulated: target.qemu.is_some(),
        forward_twin: target.forward_twin.clone(),
        compiler: None,
        llvm: None,
        qemu: None,
        packages: BTreeMap::new(),
        named_packages,
        dependencies: Vec::new(),
        products: Vec::new(),
    }
}
