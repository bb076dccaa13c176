//! Finds a target's sysroot, the tree of headers and libraries that its programs are built and run
//! against, or makes one in the cache by unpacking Debian's packages.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Origin, Sysroot};
use crate::base::debian;
use crate::base::debian::repository::PackageFile;
use crate::base::debian::unpack::unpack;
use crate::base::progress;
use crate::base::system::files::{create_folder, read, write_atomically};
use crate::base::system::process::first_line;
use crate::project::config::{Config, Target};
use crate::store::cache::{Area, Cache};
use crate::toolchain::provision::downloads::Downloads;

/// Part of every sysroot's identity in the cache. Raise it when unpacking changes.
const LAYOUT: u32 = 1;
/// A cache entry holds the tree itself, and the version of each package in it.
const ROOT_FOLDER: &str = "root";
const VERSIONS_FILE: &str = "packages.json";

/// The packages that the user named for `target`, and those that a build against them needs.
pub fn packages_for(config: &Config, target: &Target) -> Vec<String> {
    let mut packages = target.packages.clone();
    if config.compiles_for(target) && !packages.is_empty() {
        packages.extend(debian::packages::for_compiling(
            gcc_major_version(target).as_deref(),
        ));
        packages.extend(debian::llvm::undeclared_dependencies(&target.packages));
    }
    packages
}

/// The user's own sysroot, or else one made of `packages`, or else the compiler's.
pub fn provide(cache: &Cache, target: &Target, packages: &[String], log: &Path) -> Result<Sysroot> {
    if let Some(root) = &target.sysroot {
        return Ok(Sysroot::new(root.clone(), Origin::User));
    }
    if let Some(architecture) = &target.debian
        && !packages.is_empty()
    {
        return from_packages(cache, architecture, packages, log);
    }
    Ok(Sysroot::new(toolchain_root(target), Origin::Toolchain))
}

/// The sysroot that holds `packages` and all that they depend on. It is fetched only once.
pub fn from_packages(
    cache: &Cache,
    architecture: &str,
    packages: &[String],
    log: &Path,
) -> Result<Sysroot> {
    let packages = debian::version::normalize(packages);
    let identity = (LAYOUT, debian::host::release(), &packages);
    let entry = cache.shared_entry(Area::Sysroots, architecture, &identity)?;
    entry.make_once(&format!("the {architecture} sysroot"), |folder| {
        progress::report(progress::Prepare::FetchingSysroot {
            architecture,
            packages: &packages,
        });
        let downloads = Downloads::open(cache, architecture, log)?;
        fill_entry(folder, &downloads.fetch(&packages)?)
    })?;
    let versions = read_versions(&entry.folder).with_context(|| {
        let folder = entry.folder.display();
        format!("the sysroot {folder} is damaged; run `samebits clean`")
    })?;
    Ok(Sysroot {
        packages: versions,
        ..Sysroot::new(entry.folder.join(ROOT_FOLDER), Origin::Packages)
    })
}

fn fill_entry(folder: &Path, files: &[PackageFile]) -> Result<()> {
    let root = folder.join(ROOT_FOLDER);
    create_folder(&root.join("etc"))?;
    unpack(files, &root)?;
    // Without this file, QEMU would show the host's library cache to the guest's loader.
    fs::write(root.join("etc/ld.so.cache"), "")?;
    let versions: BTreeMap<&String, &String> = files
        .iter()
        .map(|file| (&file.package, &file.version))
        .collect();
    write_atomically(
        &folder.join(VERSIONS_FILE),
        &serde_json::to_vec_pretty(&versions)?,
    )
}

fn read_versions(folder: &Path) -> Result<BTreeMap<String, String>> {
    Ok(serde_json::from_slice(&read(&folder.join(VERSIONS_FILE))?)?)
}

/// The GCC whose C++ library the target's compiler uses. Clang names one too.
fn gcc_major_version(target: &Target) -> Option<String> {
    let libgcc = [&target.cxx, &target.cc]
        .into_iter()
        .find_map(|compiler| ask_compiler(target, compiler, "-print-libgcc-file-name"))?;
    let parts = pattern!(r"/(\d+)/libgcc\.a$").captures(&libgcc)?;
    Some(parts[1].to_owned())
}

/// The root of the C library that came with the target's compiler.
fn toolchain_root(target: &Target) -> PathBuf {
    if target.is_host_architecture() {
        return PathBuf::from("/");
    }
    root_reported_by_compiler(target)
        .unwrap_or_else(|| debian::layout::cross_compiler_root(&target.triple))
}

fn root_reported_by_compiler(target: &Target) -> Option<PathBuf> {
    let libc = PathBuf::from(ask_compiler(
        target,
        &target.cc,
        "-print-file-name=libc.so.6",
    )?);
    // A compiler that does not find the file prints its bare name.
    if !libc.is_absolute() {
        return None;
    }
    let folder = libc.parent()?.canonicalize().ok()?;
    let library_folder = folder
        .ancestors()
        .find(|path| path.ends_with("lib") || path.ends_with("lib64"))?;
    library_folder.parent().map(Path::to_owned)
}

fn ask_compiler(target: &Target, compiler: &str, option: &str) -> Option<String> {
    first_line(
        Command::new(compiler)
            .args(target.target_flag(compiler))
            .arg(option),
    )
}
