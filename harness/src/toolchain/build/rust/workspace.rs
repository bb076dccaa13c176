//! Where Cargo is run, so that it never writes into the project.
//!
//! Cargo can only write Cargo.lock beside Cargo.toml. So a project without that file is built
//! through a mirror: a tree of links to the project, in the cache, which gets the lock file.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::analysis::diagnose::first_errors;
use crate::base::system::files::create_folder;
use crate::base::system::lock::Mode;
use crate::base::system::process::{ask, run_logged};
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache};
use crate::toolchain::build::survey::first_errors_in;
use crate::toolchain::provision::rust::Rust;

/// The start of the name of a mirror's entry in the cache.
pub const MIRROR: &str = "unlocked";

pub struct Workspace {
    /// The folder of the top Cargo.toml.
    pub root: PathBuf,
    /// The package's folder in the mirror. `None` if the project has its own Cargo.lock.
    pub mirror: Option<PathBuf>,
}

impl Workspace {
    /// Opens the workspace of the package in the folder `source`.
    pub fn open(
        rust: &Rust,
        project_name: &str,
        source: &Path,
        cache: &Cache,
        log: &Path,
    ) -> Result<Self> {
        let root = locate_root(rust, source)?;
        if root.join("Cargo.lock").exists() {
            return Ok(Self { root, mirror: None });
        }
        // Each checkout has its own place in the mirror.
        let entry = cache.entry(Area::Builds, MIRROR, &(project_name, &rust.version))?;
        let _lock = entry.lock(Mode::Exclusive, "the project's Cargo.lock")?;
        update_mirror(source, &root, &entry.folder)
            .context("cannot mirror the project in the cache")?;
        let mirror = path_in_mirror(source, &entry.folder);
        update_lock_file(rust, source, &mirror, log)?;
        Ok(Self {
            root,
            mirror: Some(mirror),
        })
    }
}

fn cargo_in(rust: &Rust, source: &Path) -> Command {
    let mut command = Command::new(&rust.cargo);
    command.current_dir(source);
    rust.confine(&mut command);
    command
}

fn cargo_failed(message: &str, output: Vec<String>) -> anyhow::Error {
    Problem::of_whole_build(message).with_output(output).into()
}

fn locate_root(rust: &Rust, source: &Path) -> Result<PathBuf> {
    let locate = ["locate-project", "--workspace", "--message-format=plain"];
    let answer = ask(cargo_in(rust, source).args(locate))?;
    if answer.success
        && let Some(manifest) = answer.text.lines().rfind(|line| line.starts_with('/'))
        && let Some(root) = Path::new(manifest).parent()
    {
        return Ok(root.to_owned());
    }
    let message = format!("the Cargo of {} cannot read the project", rust.version);
    Err(cargo_failed(&message, first_errors(&answer.text)))
}

fn update_lock_file(rust: &Rust, source: &Path, mirror: &Path, log: &Path) -> Result<()> {
    let mut update = cargo_in(rust, source);
    update
        .args(["update", "--workspace", "--manifest-path"])
        .arg(mirror.join("Cargo.toml"))
        // Dependencies that ask for a newer compiler than this one would stop the build.
        .env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");
    if !run_logged(&mut update, log)? {
        return Err(cargo_failed(
            "Cargo cannot choose the dependencies",
            first_errors_in(log)?,
        ));
    }
    Ok(())
}

/// The mirror in the folder `top` stands for the whole file system.
fn path_in_mirror(path: &Path, top: &Path) -> PathBuf {
    top.join(path.strip_prefix("/").unwrap_or(path))
}

/// Makes real folders from `/` down to `source` and `root`, and links to everything beside them,
/// because a dependency's path may lead anywhere.
fn update_mirror(source: &Path, root: &Path, top: &Path) -> Result<()> {
    // Sorted, so that a folder comes before what is inside it.
    let folders: BTreeSet<&Path> = source.ancestors().chain(root.ancestors()).collect();
    for folder in folders {
        mirror_folder(folder, &path_in_mirror(folder, top))?;
    }
    Ok(())
}

fn mirror_folder(original: &Path, copy: &Path) -> Result<()> {
    // Mirroring the parent may have made it a link.
    if copy.is_symlink() {
        fs::remove_file(copy)?;
    }
    create_folder(copy)?;
    for entry in fs::read_dir(copy)?.flatten() {
        let path = entry.path();
        let is_dangling = path.is_symlink() && !path.exists();
        if is_dangling {
            fs::remove_file(path)?;
        }
    }
    // A folder above the project need not be readable.
    let Ok(entries) = fs::read_dir(original) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let link = copy.join(entry.file_name());
        // With `.git` in the mirror, git would take the links for changes.
        if entry.file_name() != ".git" && link.symlink_metadata().is_err() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}
