//! LLVM's programs that run on the host for every target: tablegen, FileCheck and its companions.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::host::Missing;
use super::sysroot::{Origin, Sysroot};
use crate::analysis::diagnose::catalog::DEBIAN_12_LLVM;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::project::config::target::host_debian;
use crate::project::config::{Config, Target};
use crate::store::cache::Cache;

const DEBIANS_LIT: &str = "build/utils/lit/lit.py";
/// Packages that LLVM's and MLIR's CMake files demand, and Debian does not make them depend on.
pub fn companions(packages: &[String]) -> Vec<String> {
    let of = |package: &String| {
        let version = &pattern!(r"^libmlir-(\d+)-dev(=|$)").captures(package)?[1];
        Some([
            format!("mlir-{version}-tools"),
            format!("llvm-{version}-dev"),
        ])
    };
    packages.iter().filter_map(of).flatten().collect()
}

/// An LLVM installation in Debian's layout.
pub struct Llvm {
    pub version: u32,
    pub prefix: PathBuf,
}

/// The newest LLVM under `root` that has `file`.
pub fn installed(root: &Path, file: &str) -> Option<Llvm> {
    let read = |entry: fs::DirEntry| {
        let version = entry
            .file_name()
            .to_str()?
            .strip_prefix("llvm-")?
            .parse()
            .ok()?;
        entry.path().join(file).exists().then(|| Llvm {
            version,
            prefix: entry.path(),
        })
    };
    fs::read_dir(root.join("usr/lib"))
        .ok()?
        .flatten()
        .filter_map(read)
        .max_by_key(|llvm| llvm.version)
}

fn llvm_packages(target: &Target) -> BTreeSet<&String> {
    target
        .packages
        .iter()
        .filter(|package| package.contains("llvm") || package.contains("mlir"))
        .collect()
}

/// A sysroot of the host's architecture with the same LLVM as `target`. It is a configured
/// target's where one fits, so that nothing is fetched twice.
pub fn native_sysroot(
    config: &Config,
    cache: &Cache,
    target: &Target,
    packages_of: impl Fn(&Target) -> Vec<String>,
    log: &Path,
) -> Result<Option<Sysroot>> {
    let wanted = llvm_packages(target);
    let fits = |other: &&Target| other.is_host_architecture() && llvm_packages(other) == wanted;
    if wanted.is_empty() && target.sysroot.is_none() {
        return Ok(None);
    }
    if let Some(native) = std::iter::once(target).chain(&config.targets).find(fits) {
        let sysroot = Sysroot::provide(cache, native, &packages_of(native), log)?;
        return Ok((sysroot.origin != Origin::Toolchain).then_some(sysroot));
    }
    let Some(architecture) = host_debian().filter(|_| !wanted.is_empty()) else {
        return Ok(None);
    };
    let mut packages: Vec<String> = wanted.into_iter().cloned().collect();
    packages.extend(companions(&packages));
    Sysroot::of_packages(cache, &architecture, &packages, log).map(Some)
}

/// Debian's `NAME-19` and its like on PATH, the newest first.
pub fn versioned(name: &str) -> impl Iterator<Item = PathBuf> {
    (10..60)
        .rev()
        .filter_map(move |version| programs::find(&format!("{name}-{version}")))
}

/// lit is Python, so any architecture's copy serves.
pub fn lit(root: &Path) -> Option<PathBuf> {
    installed(root, DEBIANS_LIT).map(|llvm| llvm.prefix.join(DEBIANS_LIT))
}

pub fn lit_in(prefix: &Path) -> Option<PathBuf> {
    [DEBIANS_LIT, "bin/llvm-lit", "bin/lit"]
        .into_iter()
        .map(|script| prefix.join(script))
        .find(|path| path.is_file())
}

/// As its CMake package gives it, or else the folder's name.
pub fn version_in(prefix: &Path) -> Option<String> {
    let package =
        fs::read_to_string(prefix.join("lib/cmake/llvm/LLVMConfig.cmake")).unwrap_or_default();
    let exact = pattern!(r"set\(LLVM_PACKAGE_VERSION (\d[^)\s]*)\)")
        .captures(&package)
        .map(|found| found[1].to_owned());
    exact.or_else(|| {
        Some(
            prefix
                .file_name()?
                .to_str()?
                .strip_prefix("llvm-")?
                .parse::<u32>()
                .ok()?
                .to_string(),
        )
    })
}

/// `name` as a missing program, with the newest package on offer that has it.
pub fn missing_helper(name: &str) -> Missing {
    let offered = ask(Command::new("apt-cache").args(["pkgnames", "llvm-"]))
        .map(|answer| answer.text)
        .unwrap_or_default();
    let versions: Vec<u32> = offered
        .lines()
        .filter_map(|line| {
            line.strip_prefix("llvm-")?
                .strip_suffix("-tools")?
                .parse()
                .ok()
        })
        .collect();
    let version = versions
        .iter()
        .copied()
        .max()
        .filter(|_| !versions.contains(&DEBIAN_12_LLVM))
        .unwrap_or(DEBIAN_12_LLVM);
    Missing {
        program: name.to_owned(),
        package: Some(format!("llvm-{version}-tools")),
        targets: Vec::new(),
    }
}
