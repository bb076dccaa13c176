//! Checks every dependency on every target, and builds nothing of the project's.

mod rust;

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use crate::analysis::diagnose::first_errors;
use crate::analysis::judge::consolidate;
use crate::analysis::judge::versions;
use crate::base::system::files::{text_of, write_unsynced};
use crate::base::system::process::{ask, in_parallel, stop_if_interrupted};
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::engine::cases;
use crate::engine::prepare::BuildOptions;
use crate::engine::prepare::{Prepared, Provisioned, Request, host_llvm_folders};
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::run_finding::RunFinding;
use crate::project::config::{Build, Config, Requirement, Target, VersionRange};
use crate::store::cache::Cache;
use crate::store::project::Project;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::environment::fixed_environment;
use crate::toolchain::launch;
use crate::toolchain::require::program::version_of;
use crate::toolchain::require::{self, helpers};
use crate::toolchain::shell::Places;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    Found,
    Missing,
    /// It is there, and does not work or is too old.
    Unusable,
    /// It is not there, and this configuration can do without it.
    Absent,
    NotNeeded,
    /// Something that the check itself needs is missing.
    #[default]
    NotChecked,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub state: State,
    pub version: Option<String>,
    pub path: Option<String>,
}

pub struct Row {
    pub name: String,
    pub targets: IndexMap<String, Cell>,
}

pub struct Diagnosis {
    pub findings: Vec<RunFinding>,
    pub dependencies: Vec<Row>,
}

pub fn diagnose(config: &Config, options: &BuildOptions) -> Result<Diagnosis> {
    let cases = if config.has_cases() {
        cases::discover(config)?
    } else {
        Vec::new()
    };
    let targets = config.select_targets(&options.targets)?;
    let cache = Cache::open()?;
    let mut logs = Project::of(&cache, config)?.fresh_logs()?;
    let request = Request {
        helpers: cases::helpers_named(&cases),
        is_quiet: true,
        builds_llvm: false,
        ..Request::new(config, &cache, &targets, options, logs.path())
    };
    let diagnosis = examine(&request)?;
    // Such a finding points at its log.
    if diagnosis
        .findings
        .iter()
        .any(|finding| finding.blocks_target)
    {
        logs.disable_cleanup(true);
    }
    Ok(diagnosis)
}

fn examine(request: &Request<'_>) -> Result<Diagnosis> {
    let mut prepared = Prepared::new(request);
    // Which sysroot a build gets depends on its compiler, so only that holds up the other checks.
    let provisioned = prepared.provision(request, &[], |target, program| {
        program == target.cc || program == target.cxx
    })?;
    let host_llvm = host_llvm_folders(&provisioned);
    let rust = request
        .config
        .cargo()
        .map(|settings| rust::Shared::examine(request, settings));
    let columns = in_parallel(
        request.targets,
        request.jobs,
        |target| -> Result<Column<'_>> {
            let mut column = Column {
                request,
                target,
                cells: IndexMap::new(),
                findings: Vec::new(),
                found: Vec::new(),
            };
            column.host_programs();
            rust.iter().for_each(|shared| column.rust(shared));
            column.in_sysroot(
                provisioned
                    .iter()
                    .find(|each| each.target.name == target.name),
                &host_llvm,
            )?;
            Ok(column)
        },
    );
    stop_if_interrupted()?;

    let mut rows: IndexMap<String, Row> = IndexMap::new();
    for (column, record) in columns.into_iter().zip(&mut prepared.records) {
        let column = column?;
        for (name, cell) in column.cells {
            let row = rows.entry(name.clone()).or_insert_with(|| Row {
                name,
                targets: IndexMap::new(),
            });
            row.targets.insert(column.target.name.clone(), cell);
        }
        prepared.findings.extend(column.findings);
        record.dependencies = column.found;
    }
    let mut findings = consolidate(prepared.findings);
    findings.extend(versions::skew(&prepared.records));
    Ok(Diagnosis {
        findings,
        dependencies: rows.into_values().collect(),
    })
}

/// One target's checks.
struct Column<'a> {
    request: &'a Request<'a>,
    target: &'a Target,
    cells: IndexMap<String, Cell>,
    findings: Vec<Problem>,
    found: Vec<crate::model::record::Dependency>,
}

const COMPILERS: [(&str, &str, &str); 2] = [
    (
        "C compiler",
        "main.c",
        "#include <stdio.h>\nint main(void) { return puts(\"started\") < 0; }\n",
    ),
    (
        "C++ compiler",
        "main.cpp",
        "#include <iostream>\nint main() { std::cout << \"started\\n\"; }\n",
    ),
];

impl Column<'_> {
    fn host_programs(&mut self) {
        let (config, target) = (self.request.config, self.target);
        let (builds, uses_cmake) = (
            config.build.is_some() && config.compiles_for(target),
            matches!(config.build, Some(Build::Cmake { .. })),
        );
        for (row, program, is_needed) in [
            (COMPILERS[0].0, Some(target.cc.as_str()), builds),
            (
                COMPILERS[1].0,
                Some(target.cxx.as_str()),
                builds && config.cargo().is_none(),
            ),
            ("CMake", Some("cmake"), uses_cmake),
            ("Ninja", Some("ninja"), uses_cmake),
            ("QEMU", target.qemu.as_deref(), true),
        ] {
            let cell = match program.map(programs::find) {
                Some(Some(path)) => Cell {
                    state: State::Found,
                    version: version_of(&path),
                    path: Some(text_of(&path)),
                },
                Some(None) if is_needed => Cell {
                    state: State::Missing,
                    ..Cell::default()
                },
                Some(None) => Cell {
                    state: State::Absent,
                    ..Cell::default()
                },
                None => Cell {
                    state: State::NotNeeded,
                    ..Cell::default()
                },
            };
            self.cells.insert(row.to_owned(), cell);
        }
        if let (Some(found), Some(wanted)) =
            (self.cells["CMake"].version.clone(), least_cmake(config))
            && !wanted.admits(&found)
        {
            let finding = Problem::error(
                Kind::Dependency,
                "CMake",
                format!("the project needs CMake {wanted}"),
            )
            .with_fix("put a newer CMake first on PATH");
            self.fail(
                "CMake",
                Problem {
                    instead: vec![format!("version {found}")],
                    ..finding
                },
            );
        }
        if target.processor == "s390x" && self.cells["QEMU"].version.as_deref() == Some("7.2.0") {
            let message = "QEMU 7.2.0 miscomputes some s390x instructions, among them float-to-integer conversions";
            let finding = Problem::error(Kind::Emulator, "qemu-s390x", message)
                .with_fix("use a later QEMU, such as Debian 12's");
            self.findings
                .push(finding.with_severity(Severity::Note).on(&target.name));
        }
    }

    fn fail(&mut self, row: &str, finding: Problem) {
        self.cells.entry(row.to_owned()).or_default().state = State::Unusable;
        self.findings.push(finding.on(&self.target.name));
    }

    fn in_sysroot(
        &mut self,
        provisioned: Option<&Provisioned<'_>>,
        host_llvm: &[std::path::PathBuf],
    ) -> Result<()> {
        let (config, target) = (self.request.config, self.target);
        let needed = self.request.needed_helpers();
        let always = ["FileCheck"]
            .into_iter()
            .chain(needed.iter().copied())
            .chain(["lit"])
            .filter(|name| !config.tools.contains_key(*name));
        let requirements: IndexMap<String, Requirement> = always
            .map(|name| helpers::requirement(config, name))
            .chain(config.requires.iter().cloned())
            .map(|each| (each.label(), each))
            .collect();
        let ready_made = config.tools.iter().filter(|(_, path)| {
            !path.contains("{build}")
                && (config.build.is_none() || path.contains("{sysroot}") || path.contains("{llvm}"))
        });
        let rows = ["sysroot".to_owned()]
            .into_iter()
            .chain(requirements.keys().cloned())
            .chain(ready_made.clone().map(|(name, _)| format!("tool {name}")));
        self.cells.extend(rows.map(|row| (row, Cell::default())));
        let Some(Provisioned {
            sysroot,
            host_llvm: own_llvm,
            ..
        }) = provisioned
        else {
            return Ok(());
        };
        self.cells["sysroot"] = Cell {
            state: State::Found,
            version: None,
            path: Some(text_of(&sysroot.root)),
        };

        let mut toolchain = (config.build.is_some() && config.compiles_for(target))
            .then(|| Toolchain::new(target, sysroot, own_llvm.clone()));
        if let Some(usable) = &toolchain
            && !self.compilers_work(usable)?
        {
            toolchain = None;
        }
        let site = require::Site {
            config,
            target,
            sysroot,
            toolchain: toolchain.as_ref(),
            host_llvm,
            is_thorough: true,
        };
        for (row, requirement) in &requirements {
            let require::Checked {
                dependency,
                finding,
            } = require::check(requirement, &site, None)?;
            let is_helper = needed.contains(&requirement.name.as_str());
            let is_listed = config
                .requires
                .iter()
                .any(|each| each.name == requirement.name);
            let state = match () {
                () if dependency.found => State::Found,
                () if is_helper || (is_listed && !requirement.is_optional) => State::Missing,
                () => State::Absent,
            };
            self.cells[row] = Cell {
                state,
                version: dependency.version.clone(),
                path: dependency.path.clone(),
            };
            self.findings
                .extend(finding.filter(|_| is_listed && !is_helper));
            self.found.push(dependency);
        }

        let places = Places::new(&target.name, sysroot, None);
        let can_start = self.cells["QEMU"].state != State::Missing;
        // An LLVM that has yet to be built is no fault.
        let is_there = |path: &str| {
            !path.contains("/**/")
                && (!path.contains("{llvm}") || target.llvm.is_none() || places.llvm.is_some())
        };
        for (name, path) in ready_made.filter(|(_, path)| can_start && is_there(path)) {
            let (row, path) = (format!("tool {name}"), config.root.join(places.fill(path)));
            self.cells[&row] = Cell {
                state: State::Found,
                version: None,
                path: Some(text_of(&path)),
            };
            let env = fixed_environment(config, &places);
            if let Err(error) = launch::inspect(name, &path, target)
                .and_then(|program| launch::prove(name, &program, target, sysroot, &env))
            {
                self.fail(&row, Problem::from_error(error, Kind::Dependency, name));
            }
        }
        Ok(())
    }

    /// Builds a small program in each language, and runs it as a tool would be run.
    fn compilers_work(&mut self, toolchain: &Toolchain<'_>) -> Result<bool> {
        let (folder, target) = (Temporary::new()?, self.target);
        let compilers = toolchain
            .write_compilers(folder.path())?
            .into_iter()
            .zip([&target.cc, &target.cxx]);
        let mut all_work = true;
        for ((row, file, source), (wrapper, name)) in COMPILERS.into_iter().zip(compilers) {
            if self.cells[row].state == State::Absent {
                continue;
            }
            write_unsynced(&folder.path().join(file), source.as_bytes())?;
            let answer = ask(toolchain
                .command(wrapper)
                .args([file, "-o", "probe"])
                .current_dir(folder.path()))?;
            let program = launch::inspect("probe", &folder.path().join("probe"), target)
                .ok()
                .filter(|_| answer.success);
            let Some(program) = program else {
                let problem = if answer.success {
                    "makes programs for another architecture"
                } else {
                    "cannot build a small program"
                };
                let finding = Problem::error(Kind::Dependency, name, format!("`{name}` {problem}"))
                    .with_output(first_errors(&answer.text));
                self.fail(
                    row,
                    finding.with_fix("check the target's `cc`, `cxx`, `flags` and sysroot"),
                );
                all_work = false;
                continue;
            };
            let run = || -> Result<()> {
                let answer =
                    ask(
                        &mut launch::prove("probe", &program, target, toolchain.sysroot, &[])?
                            .command_in(&[]),
                    )?;
                ensure!(
                    answer.success && answer.text == "started\n",
                    "a small program does not run: {}",
                    answer.text.trim()
                );
                Ok(())
            };
            let (row, kind) = if target.qemu.is_some() {
                ("QEMU", Kind::Emulator)
            } else {
                ("sysroot", Kind::Dependency)
            };
            if all_work
                && self.cells[row].state == State::Found
                && let Err(error) = run()
            {
                self.fail(row, Problem::from_error(error, kind, row));
            }
        }
        Ok(all_work)
    }
}

fn least_cmake(config: &Config) -> Option<VersionRange> {
    let Some(Build::Cmake { source, .. }) = &config.build else {
        return None;
    };
    let text = std::fs::read_to_string(Path::new(source).join("CMakeLists.txt")).ok()?;
    let least = pattern!(r"(?mi)^\s*cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*)")
        .captures(&text)?;
    VersionRange::parse(&format!(">={}", &least[1]))
}
