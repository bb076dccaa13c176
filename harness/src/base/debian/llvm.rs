//! Debian's LLVM: its versions, the packages that it is split into, and where they install.
//!
//! samebits uses it to find LLVM and lit on the host or in a sysroot, and to choose what to fetch.

use std::cmp::Reverse;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::host;
use super::offer::Offer;
use crate::base::system::programs;

/// The major version to use where nothing names one. Debian 12 and 13 have it for every
/// architecture of a shipped target.
pub const DEFAULT_VERSION: u32 = 19;

/// The script that starts lit, below an installation's prefix: up to LLVM 19, and in LLVM 22.
pub const LIT_SCRIPTS: [&str; 2] = ["build/utils/lit/lit.py", "bin/lit"];

/// LLVM's static libraries are linked against these, and its packages do not depend on them.
const LINKED_LIBRARIES: [&str; 2] = ["zlib1g-dev", "libzstd-dev"];

/// The major versions that are tried as the suffix of a program's name.
const PLAUSIBLE_VERSIONS: Range<u32> = 10..60;

/// The libraries that a project can be built against. MLIR's bring LLVM's with them.
#[derive(Clone, Copy)]
pub enum Libraries {
    Llvm,
    Mlir,
}

impl Libraries {
    /// The `FAMILY` in their package's name, `FAMILY-VERSION-dev`.
    fn family(self) -> &'static str {
        match self {
            Self::Llvm => "llvm",
            Self::Mlir => "libmlir",
        }
    }

    /// The major versions in which the host's package lists have them.
    pub fn versions_on_offer(self) -> Vec<u32> {
        let family = self.family();
        versions_among(
            &host::packages_starting_with(family),
            &format!("{family}-"),
            "-dev",
        )
    }

    /// The major versions in which `offer` has all that `packages` names, and what those demand.
    pub fn versions_in(self, offer: &Offer, with_clang: bool) -> Vec<u32> {
        PLAUSIBLE_VERSIONS
            .filter(|version| {
                let mut packages = self.packages(*version, with_clang);
                packages.extend(undeclared_dependencies(&packages));
                packages.iter().all(|package| offer.has(package))
            })
            .collect()
    }

    /// The packages that a project needs in order to build against them, and perhaps Clang's too.
    pub fn packages(self, version: u32, with_clang: bool) -> Vec<String> {
        let mut packages = vec![format!("{}-{version}-dev", self.family())];
        if with_clang {
            packages.push(format!("libclang-{version}-dev"));
            packages.push(format!("clang-{version}"));
        }
        packages.extend(LINKED_LIBRARIES.map(str::to_owned));
        packages
    }
}

pub struct Installation {
    pub version: u32,
    pub prefix: PathBuf,
}

/// The newest LLVM under `root` that has `file`.
pub fn newest_with(root: &Path, file: &str) -> Option<Installation> {
    let entries = fs::read_dir(root.join("usr/lib")).ok()?.flatten();
    entries
        .filter_map(|entry| {
            let prefix = entry.path();
            let version = version_of_prefix(&prefix)?;
            Some(Installation { version, prefix })
        })
        .filter(|installation| installation.prefix.join(file).exists())
        .max_by_key(|installation| installation.version)
}

/// 19, for a prefix such as `/usr/lib/llvm-19`.
pub fn version_of_prefix(prefix: &Path) -> Option<u32> {
    let name = prefix.file_name()?.to_str()?;
    name.strip_prefix("llvm-")?.parse().ok()
}

/// The prefix of the host's LLVM of this major version, if its programs are installed.
pub fn host_prefix(major_version: &str) -> Option<PathBuf> {
    let prefix = PathBuf::from(format!("/usr/lib/llvm-{major_version}"));
    prefix.join("bin").is_dir().then_some(prefix)
}

/// The newest lit under `root`. It is written in Python, so any architecture's copy will do.
pub fn lit(root: &Path) -> Option<PathBuf> {
    let (script, installation) = LIT_SCRIPTS
        .into_iter()
        .filter_map(|script| Some((script, newest_with(root, script)?)))
        .min_by_key(|(_, installation)| Reverse(installation.version))?;
    Some(installation.prefix.join(script))
}

/// The programs on PATH that are called `NAME-19` and the like, the newest first.
pub fn versioned_programs(name: &str) -> impl Iterator<Item = PathBuf> {
    PLAUSIBLE_VERSIONS
        .rev()
        .filter_map(move |version| programs::find(&format!("{name}-{version}")))
}

/// Whether `package` is a part of LLVM or MLIR.
pub fn is_package(package: &str) -> bool {
    package.contains("llvm") || package.contains("mlir")
}

/// Whether `package` has MLIR's shared library.
pub fn is_mlir_runtime(package: &str) -> bool {
    pattern!(r"^libmlir-\d+$").is_match(package)
}

/// The packages that MLIR's CMake files demand, and that `packages` do not depend on.
pub fn undeclared_dependencies(packages: &[String]) -> Vec<String> {
    let mut dependencies = Vec::new();
    for package in packages {
        if let Some(parts) = pattern!(r"^libmlir-(\d+)-dev(=|$)").captures(package) {
            let version = &parts[1];
            dependencies.push(format!("mlir-{version}-tools"));
            dependencies.push(format!("llvm-{version}-dev"));
        }
    }
    dependencies
}

/// The package to install on the host for FileCheck, `not`, `count` and `split-file`.
pub fn lit_helpers_package() -> String {
    let offered = versions_among(&host::packages_starting_with("llvm-"), "llvm-", "-tools");
    format!("llvm-{}-tools", default_or_newest(&offered))
}

/// The versions in those of `packages` whose name is `prefix`, a number and `suffix`.
fn versions_among(packages: &[String], prefix: &str, suffix: &str) -> Vec<u32> {
    let version = |name: &String| {
        name.strip_prefix(prefix)?
            .strip_suffix(suffix)?
            .parse()
            .ok()
    };
    packages.iter().filter_map(version).collect()
}

fn default_or_newest(offered: &[u32]) -> u32 {
    if offered.contains(&DEFAULT_VERSION) {
        return DEFAULT_VERSION;
    }
    offered.iter().copied().max().unwrap_or(DEFAULT_VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_version_is_chosen_unless_only_others_are_on_offer() {
        for (packages, expected) in [
            (&["llvm-14-tools", "llvm-19-tools", "llvm-22-tools"][..], 19),
            (&["llvm-18-tools", "llvm-14-tools", "llvm-19-dev"], 18),
            (&["llvm-spirv-tools"], 19),
            (&[], 19),
        ] {
            let packages: Vec<String> = packages.iter().map(ToString::to_string).collect();
            let offered = versions_among(&packages, "llvm-", "-tools");
            assert_eq!(default_or_newest(&offered), expected, "{packages:?}");
        }
    }

    #[test]
    fn only_mlirs_development_package_has_undeclared_dependencies() {
        for (package, expected) in [
            ("libmlir-19-dev", &["mlir-19-tools", "llvm-19-dev"][..]),
            (
                "libmlir-16-dev=1:16.0.6-15",
                &["mlir-16-tools", "llvm-16-dev"],
            ),
            ("libmlir-19", &[]),
            ("llvm-19-dev", &[]),
        ] {
            assert_eq!(undeclared_dependencies(&[package.to_owned()]), expected);
        }
    }

    #[test]
    fn the_newest_lit_is_found_in_either_layout() {
        let root = tempfile::tempdir().unwrap();
        for script in ["llvm-14/build/utils/lit/lit.py", "llvm-22/bin/lit"] {
            let script = root.path().join("usr/lib").join(script);
            fs::create_dir_all(script.parent().unwrap()).unwrap();
            fs::write(&script, "").unwrap();
            assert_eq!(lit(root.path()), Some(script));
        }
    }

    #[test]
    fn the_newest_installation_that_has_the_file_is_found() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["llvm-9/bin", "llvm-16/bin", "llvm-19/lib", "llvm-next/bin"] {
            fs::create_dir_all(root.path().join("usr/lib").join(folder)).unwrap();
        }
        for (file, expected) in [("bin", Some(16)), ("lib", Some(19)), ("share", None)] {
            let found = newest_with(root.path(), file);
            assert_eq!(found.map(|found| found.version), expected, "{file}");
        }
    }
}
