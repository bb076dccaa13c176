//! Takes each target from the configuration to tools that are proved to start. A target that
//! falls on the way becomes a finding, and the others go on.

mod archives;
mod own_llvm;
mod provision;
mod tools;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use indexmap::IndexMap;
use tools::prove_tools;

use crate::analysis::diagnose::catalog::Audience;
use crate::base::system::programs;
use crate::model::problem::DependencyKind;
use crate::project::config::{Config, Target};
use crate::toolchain::build::archive::Formerly;
use crate::toolchain::build::{self, Built};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::shell::Places;

use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::Cache;
use crate::toolchain::launch::Invocation;
use crate::toolchain::provision::sysroot::Sysroot;

use crate::base::progress;
use crate::base::system::files::is_disk_full;
use crate::base::system::process::{first_line, interrupted};
use crate::model::record::TargetRecord;
use crate::toolchain::require;
use crate::toolchain::require::helpers::Helpers;
pub use provision::{Provisioned, host_llvm_folders};

const LEAST_ROOM: u64 = 16 << 20;

/// What the user chose about building.
#[derive(Clone)]
pub struct BuildOptions {
    /// Empty for every target of the configuration.
    pub targets: Vec<String>,
    pub jobs: usize,
    /// Missing host programs may be installed.
    pub install: bool,
}

pub struct Request<'a> {
    pub config: &'a Config,
    pub cache: &'a Cache,
    pub targets: &'a [&'a Target],
    /// Which of FileCheck and its companions the selected cases name.
    pub helpers: BTreeSet<&'static str>,
    pub install: bool,
    /// `--shake` compiles a library, so it needs compilers even where nothing is built.
    pub shake: bool,
    /// Warm starts need a compiler too, and do without.
    pub may_start_warm: bool,
    pub jobs: usize,
    pub logs: PathBuf,
    /// The folder of builds to use in place of building.
    pub archive: Option<&'a Path>,
    /// Problems are not told as they arise.
    pub is_quiet: bool,
    /// An `llvm:` script may run.
    pub builds_llvm: bool,
}

impl<'a> Request<'a> {
    pub fn new(
        config: &'a Config,
        cache: &'a Cache,
        targets: &'a [&'a Target],
        options: &BuildOptions,
        logs: &Path,
    ) -> Self {
        let (install, jobs, logs) = (options.install, options.jobs, logs.to_owned());
        Self {
            config,
            cache,
            targets,
            helpers: BTreeSet::new(),
            install,
            shake: false,
            may_start_warm: false,
            jobs,
            logs,
            archive: None,
            is_quiet: false,
            builds_llvm: true,
        }
    }
}

/// A target on which cases can run.
pub struct Ready<'a> {
    pub target: &'a Target,
    pub sysroot: Sysroot,
    pub places: Places,
    pub env: Vec<(String, String)>,
    pub tools: IndexMap<String, Invocation>,
    /// The optional requirements that it meets.
    pub features: Vec<String>,
    pub audience: Audience,
    /// For tools from an archive.
    pub formerly: Option<Formerly>,
    /// The warm launcher's library, if an archive brought it.
    pub archived_shim: Option<PathBuf>,
    /// The folder of its LLVM's programs for the host.
    pub host_llvm: Option<PathBuf>,
    /// Words that run any of its programs.
    pub launcher: Vec<String>,
    _built: Option<Built>,
}

#[derive(Default)]
pub struct Prepared<'a> {
    pub ready: Vec<Ready<'a>>,
    pub helpers: Helpers,
    /// One for each requested target, ready or not.
    pub records: Vec<TargetRecord>,
    pub findings: Vec<Problem>,
    is_quiet: bool,
}

pub fn prepare<'a>(request: &Request<'a>) -> Result<Prepared<'a>> {
    let mut prepared = Prepared::new(request);
    let mut archives = prepared.open_archives(request);
    let provisioned = prepared.provision(request, &archives, |_, _| true)?;
    let (config, host_llvm) = (request.config, host_llvm_folders(&provisioned));
    let toolchain = |each| {
        let &Provisioned {
            target,
            ref sysroot,
            ref host_llvm,
        } = each;
        Toolchain::new(target, sysroot, host_llvm.clone())
    };
    let toolchains = provisioned
        .iter()
        .filter(|_| request.builds())
        .map(toolchain)
        .collect::<Vec<_>>();
    let builds = config
        .build
        .as_ref()
        .filter(|_| request.builds())
        .map(|build| {
            build::build_all(
                config,
                build,
                request.cache,
                &toolchains,
                &request.logs,
                request.jobs,
                request.install,
            )
        });
    let mut builds = builds.transpose()?.into_iter().flatten();

    for (
        index,
        Provisioned {
            target,
            sysroot,
            host_llvm: own_host_llvm,
        },
    ) in provisioned.iter().enumerate()
    {
        let toolchain = toolchains.get(index);
        if let Some(toolchain) = toolchain.filter(|_| config.cargo().is_none()) {
            prepared.record(target, |record| {
                record.compiler = Some(toolchain.version.clone())
            });
        }
        let archived = archives
            .iter()
            .position(|each| each.target == target.name)
            .map(|index| archives.swap_remove(index));
        let archived_shim = archived
            .as_ref()
            .and_then(|archived| build::archive::shim_with(&archived.built));
        let (built, formerly) = match archived {
            Some(archived) => (
                config.build.as_ref().map(|_| archived.built),
                archived.manifest.places,
            ),
            None => (
                builds
                    .next()
                    .and_then(|attempt| prepared.keep_build(attempt, target)),
                None,
            ),
        };
        let site = require::Site {
            config,
            target,
            sysroot,
            toolchain,
            host_llvm: &host_llvm,
            is_thorough: false,
        };
        let features = prepared.check_requirements(request, &site);
        let Some(features) = prepared.keep(features, target, Kind::Dependency, "requires") else {
            continue;
        };
        if built.is_none() && config.build.is_some() {
            continue;
        }
        if let Some(ready) = prepared.keep(
            prove_tools(config, target, sysroot, built, formerly),
            target,
            Kind::Build,
            "tools",
        ) {
            let qemu = target.qemu.as_deref().and_then(programs::find);
            prepared.record(target, |record| {
                record.qemu = qemu.and_then(|qemu| first_line(Command::new(qemu).arg("--version")))
            });
            prepared.ready.push(Ready {
                features,
                archived_shim,
                host_llvm: own_host_llvm.clone(),
                ..ready
            });
        }
    }
    prepared.suspect_the_disk(request);
    Ok(prepared)
}

impl Prepared<'_> {
    pub fn new(request: &Request<'_>) -> Self {
        let records = request
            .targets
            .iter()
            .map(|target| new_record(target))
            .collect();
        Self {
            records,
            is_quiet: request.is_quiet,
            ..Self::default()
        }
    }

    /// A program that cannot write blames anything but the disk, and its log may be cut short too.
    fn suspect_the_disk(&mut self, request: &Request<'_>) {
        let full = [&request.cache.root, &request.logs]
            .into_iter()
            .find(|folder| is_disk_full(folder, LEAST_ROOM));
        if let Some(folder) = full.filter(|_| self.findings.iter().any(Problem::is_error)) {
            let finding = Problem::error(
                Kind::Harness,
                "disk",
                format!("the disk of {} is full, or nearly", folder.display()),
            );
            self.add(finding.with_fix(
                "free some space, as with `samebits clean`, or set SAMEBITS_CACHE to another disk",
            ));
        }
    }

    fn keep_build(&mut self, attempt: Result<build::Attempt>, target: &Target) -> Option<Built> {
        let (built, findings) = match self.keep(attempt, target, Kind::Build, "build")? {
            Ok(mut built) => {
                let findings = self.note_survey(target, std::mem::take(&mut built.survey));
                (Some(built), findings)
            }
            Err(findings) => (None, findings),
        };
        findings
            .into_iter()
            .for_each(|finding| self.add(finding.on(&target.name)));
        built
    }

    /// Returns its findings.
    fn note_survey(&mut self, target: &Target, survey: build::Survey) -> Vec<Problem> {
        self.record(target, |record| {
            (record.dependencies, record.products) = (survey.dependencies, survey.products);
            record.compiler = survey.compiler.or(record.compiler.take());
        });
        survey.findings
    }

    /// After the build, whose own answers count for most. Returns the target's further features.
    fn check_requirements(
        &mut self,
        request: &Request<'_>,
        site: &require::Site<'_>,
    ) -> Result<Vec<String>> {
        let helpers = request.needed_helpers();
        let optional = site
            .config
            .requires
            .iter()
            .filter(|each| each.is_optional)
            .map(|each| each.name.clone());
        let mut features: Vec<String> = optional
            .filter(|name| self.helpers.found.contains_key(name.as_str()))
            .collect();
        for requirement in site
            .config
            .requires
            .iter()
            .filter(|each| !helpers.contains(&each.name.as_str()))
        {
            let Some(record) = self
                .records
                .iter_mut()
                .find(|record| record.name == site.target.name)
            else {
                break;
            };
            let built = record
                .dependencies
                .iter()
                .position(|each| each.name == requirement.name);
            // Only the machine that built it could ask CMake and the linker, and its findings came with it.
            if request.archive.is_some()
                && !matches!(
                    requirement.sought,
                    Some(DependencyKind::Program | DependencyKind::Python)
                )
            {
                let is_found = built.is_some_and(|index| record.dependencies[index].found);
                features.extend(
                    (requirement.is_optional && is_found).then(|| requirement.name.clone()),
                );
                continue;
            }
            let checked = require::check(
                requirement,
                site,
                built
                    .map(|index| record.dependencies.remove(index))
                    .as_ref(),
            )?;
            features.extend(
                (requirement.is_optional && checked.dependency.found)
                    .then(|| requirement.name.clone()),
            );
            record.dependencies.push(checked.dependency);
            checked
                .finding
                .into_iter()
                .for_each(|finding| self.add(finding));
        }
        Ok(features)
    }

    fn record(&mut self, target: &Target, change: impl FnOnce(&mut TargetRecord)) {
        self.records
            .iter_mut()
            .find(|record| record.name == target.name)
            .map(change);
    }

    /// The value, or else a finding about `target`. An interrupt is reported once, by the caller.
    pub fn keep<T>(
        &mut self,
        result: Result<T>,
        target: &Target,
        kind: Kind,
        name: &str,
    ) -> Option<T> {
        match result {
            Err(error) if !interrupted() => {
                self.add(Problem {
                    blocks_target: true,
                    ..Problem::from_error(error, kind, name).on(&target.name)
                });
                None
            }
            other => other.ok(),
        }
    }

    fn add(&mut self, finding: Problem) {
        if finding.is_error() && !self.is_quiet {
            progress::report(progress::Prepare::Problem {
                message: &finding.message,
                targets: &finding.targets,
            });
        }
        self.findings.push(finding);
    }
}

fn new_record(target: &Target) -> TargetRecord {
    TargetRecord {
        name: target.name.clone(),
        processor: target.processor.clone(),
        big_endian: target.elf.endian == crate::project::config::target::Endian::Big,
        emulated: target.qemu.is_some(),
        compiler: None,
        llvm: None,
        qemu: None,
        packages: Default::default(),
        named_packages: target
            .packages
            .iter()
            .filter_map(|package| package.split('=').next())
            .map(str::to_owned)
            .collect(),
        dependencies: Vec::new(),
        products: Vec::new(),
    }
}
