//! Works out which programs, such as cross compilers and QEMU, the host needs to build and run the
//! tests for each target, and which of those are missing.

use anyhow::Result;
use indexmap::IndexMap;

use crate::base::debian::packages::{self, Architecture};
use crate::base::debian::{self, advice};
use crate::base::system::container::current_image;
use crate::base::system::programs;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Build, Config, OwnLlvm, Target, target};

/// What the host is to do besides running cases.
#[derive(Clone, Copy)]
pub struct Work {
    /// Whatever the configuration builds is built here, and does not come from an archive.
    pub builds: bool,
    /// samebits compiles a C library to preload into the programs under test: to vary their heap,
    /// clock and so on (`--shake`), or to reuse their processes (warm starts).
    pub compiles_own_library: bool,
}

/// A host program that is not there.
pub struct Missing {
    pub program: String,
    /// The package that has it, where that is known.
    pub package: Option<String>,
    /// The targets that cannot go on without it.
    pub targets: Vec<String>,
}

/// The programs that `work` on `targets` needs and the host lacks.
pub fn missing(config: &Config, targets: &[&Target], work: Work) -> Vec<Missing> {
    let mut missing: IndexMap<&str, Missing> = IndexMap::new();
    let host = target::host().ok();
    for target in targets {
        let needed = needed_programs(config, target, work).into_iter();
        let mut needed = Vec::from_iter(needed.map(|program| (program, architecture_of(target))));
        // LLVM's generators are compiled for the host, whatever the target is.
        if let Some(host) = &host
            && work.builds
            && target.llvm_source().is_some()
        {
            needed.extend([&host.cc, &host.cxx].map(|program| (&**program, Architecture::Host)));
        }
        for (program, architecture) in needed {
            if programs::find(program).is_some() {
                continue;
            }
            let entry = missing.entry(program).or_insert_with(|| Missing {
                program: program.to_owned(),
                package: packages::for_program(program, architecture),
                targets: Vec::new(),
            });
            if !entry.targets.contains(&target.name) {
                entry.targets.push(target.name.clone());
            }
        }
    }
    missing.into_values().collect()
}

fn needed_programs<'a>(config: &Config, target: &'a Target, work: Work) -> Vec<&'a str> {
    let compiles = work.builds && config.compiles_for(target);
    let llvm_script = match &target.llvm {
        Some(OwnLlvm::Script(own)) => own.script.as_str(),
        _ => "",
    };
    let has_llvm_source = target.llvm_source().is_some();
    // Without a sysroot, a foreign program runs against the libraries that come with its compiler.
    let runs_on_compilers_libraries = config.build.is_some()
        && !target.is_host_architecture()
        && target.packages.is_empty()
        && target.sysroot.is_none();
    let uses_cmake = matches!(config.build, Some(Build::Cmake { .. }))
        || llvm_script.contains("cmake")
        || has_llvm_source;

    let mut programs = vec!["bash"];
    if needs_git(config) {
        programs.push("git");
    }
    if !config.lit_suites.is_empty() || (compiles && has_llvm_source) {
        programs.push("python3");
    }
    if let Some(qemu) = &target.qemu {
        programs.push(qemu);
    }
    if compiles || runs_on_compilers_libraries || work.compiles_own_library {
        programs.push(&target.cc);
    }
    if compiles && (config.cargo().is_none() || !llvm_script.is_empty() || has_llvm_source) {
        programs.push(&target.cxx);
    }
    if compiles && uses_cmake {
        programs.extend(["cmake", "ninja"]);
    }
    programs
}

/// Whether C or C++ is compiled on the host. A Rust project has little of either.
pub fn would_use_ccache(config: &Config, targets: &[&Target]) -> bool {
    let builds_llvm = |target: &&Target| target.llvm.is_some() && config.compiles_for(target);
    (config.build.is_some() && config.cargo().is_none()) || targets.iter().any(builds_llvm)
}

/// Without git, a command in a container would not know the commit, though the host does.
fn needs_git(config: &Config) -> bool {
    current_image().is_some() && config.root.ancestors().any(|top| top.join(".git").exists())
}

/// git comes before the other programs, as it is asked before any target is prepared.
pub fn install_git_if_needed(config: &Config) -> Result<()> {
    if needs_git(config) && programs::find("git").is_none() {
        debian::host::install(&[packages::GIT])?;
    }
    Ok(())
}

pub fn architecture_of(target: &Target) -> Architecture {
    if target.is_host_architecture() {
        Architecture::Host
    } else {
        Architecture::Foreign
    }
}

/// Installs those of the programs whose package is known.
pub fn install(missing: &[Missing]) -> Result<()> {
    debian::host::install(&known_packages(missing))
}

/// One problem for each program. All give the same command, which installs them all.
pub fn problems(missing: &[Missing]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for absent in missing {
        let fix = match absent.package {
            Some(_) => install_advice(&known_packages(missing)),
            None => "install it, or name another program in the configuration".to_owned(),
        };
        let message = programs::absence_of(&absent.program);
        problems.push(Problem {
            targets: absent.targets.clone(),
            blocks_target: true,
            ..Problem::error(Kind::Dependency, &absent.program, message).with_fix(fix)
        });
    }
    problems
}

pub fn install_advice(packages: &[&str]) -> String {
    if let Some(image) = current_image() {
        return format!(
            "pass --install, which adds {} to {image}",
            packages.join(" ")
        );
    }
    if !debian::host::has_package_manager() {
        return format!(
            "install it, or pass --install --container {}",
            debian::images::DEFAULT
        );
    }
    format!(
        "pass --install, or run: {}",
        advice::install_command(packages)
    )
}

fn known_packages(missing: &[Missing]) -> Vec<&str> {
    missing
        .iter()
        .filter_map(|absent| absent.package.as_deref())
        .collect()
}
