//! Takes each target from the configuration to tools that are proved to start. A target that
//! falls on the way becomes a finding, and the others go on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use indexmap::IndexMap;

use crate::build::{self, Built, Toolchain};
use crate::cases::shell::Places;
use crate::config::{Build, Config, Target};
use crate::execute::fixed_environment;
use crate::finding::{Kind, RunFinding};
use crate::launch::{self, Invocation};
use crate::provision::cache::Cache;
use crate::provision::sysroot::Sysroot;
use crate::provision::{host, llvm, requires};
use crate::record::TargetRecord;
use crate::report::progress::announce;
use crate::system::process::{first_line, in_parallel, interrupted};

pub struct Request<'a> {
    pub config: &'a Config,
    pub cache: &'a Cache,
    pub targets: &'a [&'a Target],
    /// Which of FileCheck and its companions the selected cases name.
    pub helpers: BTreeSet<&'static str>,
    pub install: bool,
    /// `--shake` compiles a library, so it needs compilers even where nothing is built.
    pub shake: bool,
    pub jobs: usize,
    pub logs: PathBuf,
}

/// A target on which cases can run.
pub struct Ready<'a> {
    pub target: &'a Target,
    pub places: Places,
    pub env: Vec<(String, String)>,
    pub tools: IndexMap<String, Invocation>,
    _built: Option<Built>,
}

#[derive(Default)]
pub struct Prepared<'a> {
    pub ready: Vec<Ready<'a>>,
    /// The host's FileCheck and its companions.
    pub helpers: BTreeMap<&'static str, PathBuf>,
    /// One for each requested target, ready or not.
    pub records: Vec<TargetRecord>,
    pub findings: Vec<RunFinding>,
}

pub fn prepare<'a>(request: &Request<'a>) -> Result<Prepared<'a>> {
    let mut prepared = Prepared {
        records: request.targets.iter().map(|target| TargetRecord::of(target)).collect(),
        ..Prepared::default()
    };
    let targets = prepared.find_host_programs(request)?;

    let fetched = in_parallel(&targets, request.jobs.max(2) * 2, |target| {
        Sysroot::provide(request.cache, target, request.config.build.is_some(), &fetch_log(request, target))
    });
    let mut provisioned = Vec::new();
    for (target, sysroot) in targets.into_iter().zip(fetched) {
        let both = sysroot.and_then(|sysroot| Ok((sysroot, host_llvm(request, target)?)));
        if let Some((sysroot, host_llvm)) = prepared.keep(both, target, Kind::Dependency, "sysroot") {
            prepared.check_requirements(request.config, target, &sysroot);
            prepared.record(target, |record| record.packages = sysroot.packages.clone());
            provisioned.push(Provisioned { target, sysroot, host_llvm });
        }
    }
    prepared.find_helpers(request, &provisioned)?;

    for (Provisioned { target, sysroot, .. }, built) in prepared.build(request, &provisioned)? {
        let ready = prove_tools(request.config, target, sysroot, built);
        if let Some(ready) = prepared.keep(ready, target, Kind::Build, "tools") {
            let qemu = target.qemu.as_deref().and_then(host::find);
            prepared.record(target, |record| {
                record.qemu = qemu.and_then(|qemu| first_line(Command::new(qemu).arg("--version")))
            });
            prepared.ready.push(ready);
        }
    }
    Ok(prepared)
}

struct Provisioned<'a> {
    target: &'a Target,
    sysroot: Sysroot,
    host_llvm: Option<PathBuf>,
}

impl<'a> Prepared<'a> {
    /// Returns the targets whose host programs are all there.
    fn find_host_programs(&mut self, request: &Request<'a>) -> Result<Vec<&'a Target>> {
        if request.install {
            host::install(&host::missing(request.config, request.targets, request.shake))?;
        }
        let missing = host::missing(request.config, request.targets, request.shake);
        host::findings(&missing).into_iter().for_each(|finding| self.add(finding));
        let is_blocked = |target: &Target| missing.iter().any(|missing| missing.targets.contains(&target.name));
        Ok(request.targets.iter().copied().filter(|target| !is_blocked(target)).collect())
    }

    fn check_requirements(&mut self, config: &Config, target: &Target, sysroot: &Sysroot) {
        for name in config.requires.iter().filter(|name| llvm::helper_names().all(|helper| helper != *name)) {
            if let Some(finding) = requires::check(name, target, sysroot) {
                self.add(finding.on(&target.name));
            }
        }
    }

    fn find_helpers(&mut self, request: &Request<'_>, provisioned: &[Provisioned<'_>]) -> Result<()> {
        let wrapped: Vec<PathBuf> = provisioned.iter().filter_map(|each| each.host_llvm.clone()).collect();
        let required = required_helpers(request);
        let mut search = || -> Vec<host::Missing> {
            // All are looked for when one is wanted: a test's own scripts may call the others.
            let wanted = llvm::helper_names().filter(|_| !required.is_empty());
            self.helpers = wanted.filter_map(|name| Some((name, llvm::find_helper(name, &wrapped)?))).collect();
            required
                .iter()
                .filter(|name| !self.helpers.contains_key(*name))
                .map(|name| llvm::missing_helper(name))
                .collect()
        };
        let mut missing = search();
        if request.install && !missing.is_empty() {
            host::install(&missing)?;
            missing = search();
        }
        // With no sysroot to look in, their absence would be a false alarm.
        if !provisioned.is_empty() {
            host::findings(&missing).into_iter().for_each(|finding| self.add(finding));
        }
        Ok(())
    }

    fn build<'p>(
        &mut self,
        request: &Request<'_>,
        provisioned: &'p [Provisioned<'a>],
    ) -> Result<Vec<(&'p Provisioned<'a>, Option<Built>)>> {
        let Some(build) = &request.config.build else {
            return Ok(provisioned.iter().map(|each| (each, None)).collect());
        };
        let toolchain = |each: &'p Provisioned<'a>| Toolchain::new(each.target, &each.sysroot, each.host_llvm.clone());
        let toolchains = provisioned.iter().map(toolchain).collect::<Result<Vec<_>>>()?;
        let results = build::build_all(request.config, build, request.cache, &toolchains, &request.logs, request.jobs)?;
        let mut finished = Vec::new();
        for ((each, toolchain), result) in provisioned.iter().zip(&toolchains).zip(results) {
            self.record(each.target, |record| record.compiler = Some(toolchain.version.clone()));
            finished.extend(self.keep(result, each.target, Kind::Build, "build").map(|built| (each, Some(built))));
        }
        Ok(finished)
    }

    fn record(&mut self, target: &Target, change: impl FnOnce(&mut TargetRecord)) {
        self.records.iter_mut().find(|record| record.name == target.name).map(change);
    }

    /// The value, or else a finding about `target`. An interrupt is reported once, by the caller.
    fn keep<T>(&mut self, result: Result<T>, target: &Target, kind: Kind, name: &str) -> Option<T> {
        match result {
            Err(error) if !interrupted() => {
                self.add(RunFinding::from_error(error, kind, name).on(&target.name));
                None
            }
            other => other.ok(),
        }
    }

    fn add(&mut self, finding: RunFinding) {
        // At once, because the other targets may take minutes yet.
        announce(
            "Problem",
            &format!(
                "{} {}",
                finding.message,
                if finding.targets.is_empty() { String::new() } else { format!("({})", finding.targets.join(", ")) }
            ),
        );
        self.findings.push(finding);
    }
}

fn required_helpers(request: &Request<'_>) -> Vec<&'static str> {
    let config = request.config;
    let is_required = |name: &&str| request.helpers.contains(name) || config.requires.iter().any(|other| other == name);
    llvm::helper_names().filter(is_required).filter(|name| !config.tools.contains_key(*name)).collect()
}

fn fetch_log(request: &Request<'_>, target: &Target) -> PathBuf {
    request.logs.join(format!("sysroot-{}.log", target.name))
}

fn host_llvm(request: &Request<'_>, target: &Target) -> Result<Option<PathBuf>> {
    if required_helpers(request).is_empty() && !matches!(request.config.build, Some(Build::Cmake { .. })) {
        return Ok(None);
    }
    match llvm::native_sysroot(request.config, request.cache, target, &fetch_log(request, target))? {
        Some(sysroot) => llvm::wrap_programs(request.cache, &sysroot),
        None => Ok(None),
    }
}

fn prove_tools<'a>(config: &Config, target: &'a Target, sysroot: &Sysroot, built: Option<Built>) -> Result<Ready<'a>> {
    let places = Places::new(&target.name, &sysroot.root, built.as_ref().map(|built| built.folder.as_path()));
    let env = fixed_environment(config, &places);
    let mut tools = IndexMap::new();
    for (name, path) in &config.tools {
        let program = launch::inspect(name, &config.root.join(places.fill(path)), target)?;
        tools.insert(name.clone(), launch::prove(name, &program, target, sysroot, &env)?);
    }
    Ok(Ready { target, places, env, tools, _built: built })
}
