//! `toolchain: debian`: assembles a Rust toolchain in the cache, from Debian's packages of rustc,
//! Cargo and every target's standard library.
//!
//! This serves machines without rustup, and installs nothing on the host.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::base::debian;
use crate::base::debian::advice::{self, PACKAGE_MANAGER};
use crate::base::debian::rust::{PROGRAM_FOLDER, RUSTLIB_FOLDER, Release, Releases};
use crate::base::debian::unpack::unpack;
use crate::base::progress;
use crate::base::system::files::{create_folder, remove_tree, write_script};
use crate::base::system::process::ask;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::base::text::list;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Config;
use crate::project::config::target::host_debian;
use crate::store::cache::{Area, Cache};
use crate::toolchain::provision::downloads::Downloads;

/// Part of the folder's identity in the cache. Raise it when the layout changes.
const LAYOUT: u32 = 1;

/// `bin/NAME` starts `libexec/NAME` with the libraries in `lib`. The paths are relative, because
/// cross mounts the folder elsewhere.
const WRAPPER: &str = r#"top=${0%/*}/..
LD_LIBRARY_PATH=$top/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$top/libexec/${0##*/}" "$@""#;

/// Returns the toolchain's folder. It covers every configured target, selected or not, so that
/// machines which each build one target agree on the version.
pub fn provide(config: &Config, cache: &Cache, log: &Path) -> Result<PathBuf> {
    let host =
        host_debian().context("`toolchain: debian` does not know this host's architecture")?;
    let of_targets = config
        .targets
        .iter()
        .filter_map(|target| target.debian.clone());
    let distinct: BTreeSet<String> = of_targets.chain([host.clone()]).collect();
    let architectures = Vec::from_iter(distinct);

    let identity = (LAYOUT, debian::host::release(), &architectures);
    let entry = cache.entry(Area::Sysroots, "rust", &identity)?;
    entry.make_once("the Rust toolchain", |folder| {
        let release = newest_common_release(cache, &architectures, log)?;
        progress::report(progress::Prepare::FetchingRust {
            version: &release.number,
            architectures: &architectures,
        });
        let unpacked = folder.join("unpacked");
        let root = unpacked.join("root");
        unpack_compiler(&Downloads::open(cache, &host, log)?, &release, &root)?;
        for architecture in architectures.iter().filter(|other| **other != host) {
            unpack_standard_library(&Downloads::open(cache, architecture, log)?, &release, &root)?;
        }
        assemble(&root, folder)?;
        remove_tree(&unpacked)
    })?;
    Ok(entry.folder)
}

/// A standard library works only with the compiler that built it, and updates reach some
/// architectures late. So the newest release may not do.
fn newest_common_release(cache: &Cache, architectures: &[String], log: &Path) -> Result<Release> {
    let mut releases = Releases::default();
    for architecture in architectures {
        releases.add_from(&Downloads::open(cache, architecture, log)?.repository)?;
    }
    if let Some(release) = releases.newest_for_all(architectures) {
        return Ok(release);
    }
    let message = format!(
        "{PACKAGE_MANAGER} has no one version of Rust for {}",
        list(architectures)
    );
    let fix = format!(
        "check that {}, or use rustup; the log is {}",
        advice::sources_carry("these"),
        log.display()
    );
    Err(Problem::error(Kind::Dependency, "rustc", message)
        .with_fix(fix)
        .into())
}

/// rustc depends on the host's standard library, so that comes with it.
fn unpack_compiler(downloads: &Downloads<'_>, release: &Release, root: &Path) -> Result<()> {
    let packages = release.compiler_packages(downloads.repository.architecture);
    unpack(&downloads.fetch(&packages)?, root)
}

fn unpack_standard_library(
    downloads: &Downloads<'_>,
    release: &Release,
    root: &Path,
) -> Result<()> {
    let package = release.standard_library_package(downloads.repository.architecture);
    let mut files = downloads.fetch(&[package])?;
    files.retain(|file| debian::rust::is_standard_library(&file.package));
    unpack(&files, root)
}

/// Fills `folder` with the programs and the standard libraries from the packages under `root`.
fn assemble(root: &Path, folder: &Path) -> Result<()> {
    for name in ["lib", "libexec"] {
        create_folder(&folder.join(name))?;
    }
    for name in ["rustc", "cargo"] {
        let program = root.join(PROGRAM_FOLDER).join(name);
        copy_shared_libraries(name, &program, root, &folder.join("lib"))?;
        fs::copy(&program, folder.join("libexec").join(name))?;
        write_script(&folder.join("bin").join(name), WRAPPER)?;
    }
    fs::rename(root.join(RUSTLIB_FOLDER), folder.join("lib/rustlib"))?;
    Ok(())
}

/// Copies every library that `program` loads, except those of glibc, which must match the loader.
fn copy_shared_libraries(
    name: &str,
    program: &Path,
    root: &Path,
    destination: &Path,
) -> Result<()> {
    let search_path = env::join_paths(debian::layout::library_folders(root, env::consts::ARCH))?;
    let listing = ask(Command::new(program)
        .env("LD_LIBRARY_PATH", search_path)
        .env(TRACE_LIBRARIES, "1"))?;
    ensure!(
        listing.success,
        "Debian's {name} does not start on this host: {}",
        listing.text.trim()
    );
    let glibc = pattern!(r"^lib(c|m|dl|rt|pthread|resolv|util)\.so");
    // The loader lists each library as `NAME => PATH (ADDRESS)`.
    for line in pattern!(r"(?m)^\t(\S+) => (/.*) \(0x").captures_iter(&listing.text) {
        let [library, path] = line.extract().1;
        if !glibc.is_match(library) {
            fs::copy(path, destination.join(library))
                .with_context(|| format!("cannot copy {path}"))?;
        }
    }
    Ok(())
}
