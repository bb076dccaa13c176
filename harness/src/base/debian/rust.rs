//! Debian's Rust: which releases are on offer, and the packages that make up one.
//!
//! A Rust project needs a compiler for the host and a standard library for each target, all of one
//! release. This finds such a release, to be downloaded and unpacked.

use std::collections::BTreeMap;

use anyhow::Result;

use super::repository::Repository;
use super::version::pin;

/// Where the packages put rustc and Cargo, below the root.
pub const PROGRAM_FOLDER: &str = "usr/bin";
/// Where they put the standard libraries.
pub const RUSTLIB_FOLDER: &str = "usr/lib/rustlib";

/// A stable Debian also has a newer Rust for its browsers, in packages whose names have `-web`.
const FLAVOURS: [&str; 2] = ["", "-web"];

/// One version of Rust.
pub struct Release {
    /// Such as `1.63.0`.
    pub number: String,
    /// One of `FLAVOURS`.
    flavour: &'static str,
    /// The packages' version for each architecture. A rebuild can change it for one alone.
    package_versions: BTreeMap<String, String>,
}

impl Release {
    /// The packages of rustc and Cargo. `architecture` must be one that has this release.
    pub fn compiler_packages(&self, architecture: &str) -> [String; 2] {
        let rustc = format!("rustc{}", self.flavour);
        [
            pin(&rustc, &self.package_versions[architecture]),
            format!("cargo{}", self.flavour),
        ]
    }

    /// `architecture` must be one that has this release.
    pub fn standard_library_package(&self, architecture: &str) -> String {
        pin(
            &standard_library(self.flavour),
            &self.package_versions[architecture],
        )
    }
}

fn standard_library(flavour: &str) -> String {
    format!("libstd-rust{flavour}-dev")
}

/// Whether `package` holds a part of the standard library, and is not just a dependency of it.
pub fn is_standard_library(package: &str) -> bool {
    package.starts_with("libstd-rust")
}

/// The releases that have been seen on offer, for any architecture.
#[derive(Default)]
pub struct Releases {
    /// Keyed by the version's numbers and then the flavour, so that the newest is last.
    by_age: BTreeMap<(Vec<u32>, &'static str), Release>,
}

impl Releases {
    /// Adds the releases that `repository` offers for its architecture.
    pub fn add_from(&mut self, repository: &Repository<'_>) -> Result<()> {
        repository.update_lists()?;
        for flavour in FLAVOURS {
            for package_version in repository.versions(&standard_library(flavour))? {
                self.add(repository.architecture, flavour, &package_version);
            }
        }
        Ok(())
    }

    /// Of several packagings of one release, the first to be added is kept.
    fn add(&mut self, architecture: &str, flavour: &'static str, package_version: &str) {
        let Some(number) = pattern!(r"^\d+(\.\d+)*").find(package_version) else {
            return;
        };
        let number = number.as_str();
        let parts = number.split('.').filter_map(|part| part.parse().ok());
        let release = self
            .by_age
            .entry((parts.collect(), flavour))
            .or_insert_with(|| Release {
                number: number.to_owned(),
                flavour,
                package_versions: BTreeMap::new(),
            });
        release
            .package_versions
            .entry(architecture.to_owned())
            .or_insert_with(|| package_version.to_owned());
    }

    /// The newest release that every one of `architectures` has.
    pub fn newest_for_all(self, architectures: &[String]) -> Option<Release> {
        self.by_age.into_values().rfind(|release| {
            architectures
                .iter()
                .all(|architecture| release.package_versions.contains_key(architecture))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn newest(architectures: &[&str]) -> Option<Release> {
        let mut releases = Releases::default();
        for (architecture, flavour, version) in [
            ("amd64", "", "1.63.0+dfsg1-2"),
            ("amd64", "-web", "1.100.0+dfsg1-1"),
            ("amd64", "-web", "1.78.0+dfsg1-3"),
            ("amd64", "-web", "1.78.0+dfsg1-2"),
            ("s390x", "", "1.63.0+dfsg1-2"),
            ("s390x", "-web", "1.78.0+dfsg1-3+b1"),
            ("armhf", "", "1.63.0+dfsg1-2"),
        ] {
            releases.add(architecture, flavour, version);
        }
        let architectures: Vec<String> = architectures.iter().map(ToString::to_string).collect();
        releases.newest_for_all(&architectures)
    }

    #[test]
    fn the_newest_release_that_every_architecture_has_is_chosen() {
        for (architectures, expected) in [
            (&["amd64"][..], Some("1.100.0")),
            (&["amd64", "s390x"], Some("1.78.0")),
            (&["amd64", "armhf", "s390x"], Some("1.63.0")),
            (&["amd64", "riscv64"], None),
        ] {
            let number = newest(architectures).map(|release| release.number);
            assert_eq!(number.as_deref(), expected, "{architectures:?}");
        }
    }

    #[test]
    fn each_architecture_is_pinned_to_its_own_packaging() {
        let release = newest(&["amd64", "s390x"]).unwrap();
        assert_eq!(
            release.compiler_packages("amd64"),
            ["rustc-web=1.78.0+dfsg1-3", "cargo-web"]
        );
        assert_eq!(
            release.standard_library_package("s390x"),
            "libstd-rust-web-dev=1.78.0+dfsg1-3+b1"
        );
    }
}
