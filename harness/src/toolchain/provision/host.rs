//! Programs on the host: finding them, and installing the missing ones with apt.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use indexmap::{IndexMap, IndexSet};

use crate::base::progress;
use crate::base::system::process::stop_if_interrupted;
use crate::base::system::programs::{absence_of, find};
use crate::base::text::command_line;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Build, Config, OwnLlvm, Target};

/// A host program that is not there.
pub struct Missing {
    pub program: String,
    /// The Debian package that has it, where that is known.
    pub package: Option<String>,
    /// The targets that cannot go on without it.
    pub targets: Vec<String>,
}

/// The programs that running on `targets` needs and the host lacks; with `builds`, building too.
pub fn missing(config: &Config, targets: &[&Target], builds: bool, needs_c: bool) -> Vec<Missing> {
    let mut missing: IndexMap<&str, Missing> = IndexMap::new();
    for target in targets {
        let mut programs = vec!["bash"];
        programs.extend((!config.lit_suites.is_empty()).then_some("python3"));
        let script = if let Some(OwnLlvm::Script { script, .. }) = &target.llvm {
            script.as_str()
        } else {
            ""
        };
        let builds = builds && config.compiles_for(target);
        programs.extend(target.qemu.as_deref());
        // Without a sysroot, a foreign program runs against the libraries that come with its compiler.
        let has_sysroot = !target.packages.is_empty()
            || target.sysroot.is_some()
            || target.is_host_architecture();
        let needs_compilers = builds || (config.build.is_some() && !has_sysroot);
        programs.extend((needs_compilers || needs_c).then_some(target.cc.as_str()));
        programs.extend(
            (builds && (config.cargo().is_none() || !script.is_empty()))
                .then_some(target.cxx.as_str()),
        );
        if builds && (matches!(config.build, Some(Build::Cmake { .. })) || script.contains("cmake"))
        {
            programs.extend(["cmake", "ninja"]);
        }
        for program in programs
            .into_iter()
            .filter(|program| find(program).is_none())
        {
            let new = || Missing {
                program: program.to_owned(),
                package: package_of(program, target),
                targets: Vec::new(),
            };
            missing
                .entry(program)
                .or_insert_with(new)
                .targets
                .push(target.name.clone());
        }
    }
    missing.into_values().collect()
}

fn package_of(program: &str, target: &Target) -> Option<String> {
    if let Some(parts) = pattern!(r"^(?:(\w+-linux-\w+)-)?g(?:cc|\+\+)(-\d+)?$").captures(program) {
        // The C++ package brings the C compiler and the C library's headers with it.
        let version = parts.get(2).map_or("", |version| version.as_str());
        return Some(
            match parts.get(1).filter(|_| !target.is_host_architecture()) {
                Some(triple) => format!("g++{version}-{}", triple.as_str().replace('_', "-")),
                None => format!("g++{version}"),
            },
        );
    }
    match program {
        "bash" | "cmake" | "python3" => Some(program.to_owned()),
        "ninja" => Some("ninja-build".to_owned()),
        _ if pattern!(r"^clang(\+\+)?(-\d+)?$").is_match(program) => {
            Some(program.replace("++", ""))
        }
        _ if pattern!(r"^qemu-\w+$").is_match(program) => Some("qemu-user".to_owned()),
        _ if pattern!(r"^qemu-\w+-static$").is_match(program) => {
            Some("qemu-user-static".to_owned())
        }
        _ => None,
    }
}

fn packages(missing: &[Missing]) -> IndexSet<&str> {
    missing
        .iter()
        .filter_map(|missing| missing.package.as_deref())
        .collect()
}

fn as_root<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let sudo = (!nix::unistd::geteuid().is_root()).then_some("sudo");
    sudo.into_iter().chain(words).collect()
}

const INSTALL: [&str; 4] = ["apt-get", "install", "-y", "--no-install-recommends"];

pub fn install_advice(missing: &[Missing]) -> String {
    format!(
        "pass --install, or run: {}",
        command_line(as_root(INSTALL.into_iter().chain(packages(missing))))
    )
}

/// One finding for each program. All give the same install line, which covers them all.
pub fn findings(missing: &[Missing]) -> Vec<Problem> {
    let finding = |Missing {
                       program,
                       package,
                       targets,
                   }: &Missing| {
        let fix = match package {
            Some(_) => install_advice(missing),
            None => "install it, or name another program in the configuration".to_owned(),
        };
        let finding = Problem::error(Kind::Dependency, program, absence_of(program)).with_fix(fix);
        Problem {
            targets: targets.clone(),
            ..finding
        }
    };
    missing.iter().map(finding).collect()
}

pub fn install(missing: &[Missing]) -> Result<()> {
    let packages = packages(missing);
    if packages.is_empty() {
        return Ok(());
    }
    progress::report(progress::Prepare::InstallingPackages {
        packages: &Vec::from_iter(packages.iter().copied()),
    });
    // A broken third-party source fails the update without mattering to these packages.
    run_apt(&as_root(["apt-get", "update", "-qq"]))?;
    stop_if_interrupted()?;
    let install = as_root(INSTALL.into_iter().chain(packages));
    if !run_apt(&install)? {
        bail!("`{}` failed; its output is above", command_line(install));
    }
    Ok(())
}

/// Runs in the foreground, where sudo can ask for a password, and keeps standard output clean.
/// A signal to samebits alone lets it finish: half an installation would leave the host broken.
fn run_apt(words: &[&str]) -> Result<bool> {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .stdin(Stdio::null())
        .stdout(std::io::stderr());
    let status = command
        .status()
        .with_context(|| format!("--install needs `{}`, which cannot be started", words[0]))?;
    Ok(status.success())
}
