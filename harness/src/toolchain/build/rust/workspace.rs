//! Where Cargo is run, so that it never writes into the project.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{create_folder, read};
use crate::base::system::lock::Mode;
use crate::base::system::process::{ask, run_logged};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache};
use crate::toolchain::provision::rust::Rust;

/// The start of the name of a mirror's entry in the cache.
pub const MIRROR: &str = "unlocked";

pub struct Workspace {
    /// The folder of the top Cargo.toml.
    pub root: PathBuf,
    /// For a project without a Cargo.lock: the package's folder in a tree of links, which has one.
    pub mirror: Option<PathBuf>,
}

impl Workspace {
    pub fn open(rust: &Rust, source: &Path, cache: &Cache, log: &Path) -> Result<Self> {
        let cargo = || {
            let mut command = Command::new(&rust.cargo);
            rust.confine(command.current_dir(source));
            command
        };
        let refuse = |message: &str, output: &str| {
            Problem::error(Kind::Build, "build", message)
                .with_output(first_errors(output))
                .into()
        };
        let answer =
            ask(cargo().args(["locate-project", "--workspace", "--message-format=plain"]))?;
        let manifest = answer
            .text
            .lines()
            .rfind(|line| answer.success && line.starts_with('/'));
        let Some(root) = manifest.and_then(|manifest| Path::new(manifest).parent()) else {
            return Err(refuse(
                &format!("the Cargo of {} cannot read the project", rust.version),
                &answer.text,
            ));
        };
        if root.join("Cargo.lock").exists() {
            return Ok(Self {
                root: root.to_owned(),
                mirror: None,
            });
        }

        let entry = cache.entry(Area::Builds, MIRROR, &(source, &rust.version))?;
        let _alone = entry.lock(Mode::Exclusive, "the project's Cargo.lock")?;
        let mirror = mirror(source, root, &entry.folder)
            .context("cannot mirror the project in the cache")?;
        let mut resolve = cargo();
        // Dependencies that ask for a newer compiler than this one would stop the build.
        resolve.env("CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS", "fallback");
        if !run_logged(
            resolve
                .args(["update", "--workspace", "--manifest-path"])
                .arg(mirror.join("Cargo.toml")),
            log,
        )? {
            return Err(refuse(
                "Cargo cannot choose the dependencies",
                &String::from_utf8_lossy(&read(log)?),
            ));
        }
        Ok(Self {
            root: root.to_owned(),
            mirror: Some(mirror),
        })
    }
}

/// Repeats the ways down to `source` and `root` below `top`, with links to all that lies beside them: a
/// dependency's path may lead anywhere.
fn mirror(source: &Path, root: &Path, top: &Path) -> Result<PathBuf> {
    let mirrored = |path: &Path| top.join(path.strip_prefix("/").unwrap_or(path));
    for folder in source
        .ancestors()
        .chain(root.ancestors())
        .collect::<BTreeSet<_>>()
    {
        if mirrored(folder).is_symlink() {
            fs::remove_file(mirrored(folder))?;
        }
        create_folder(&mirrored(folder))?;
        for old in fs::read_dir(mirrored(folder))?
            .flatten()
            .map(|entry| entry.path())
        {
            if old.is_symlink() && !old.exists() {
                fs::remove_file(old)?;
            }
        }
        for path in fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            // git would take the links for changes.
            if !path.ends_with(".git") && mirrored(&path).symlink_metadata().is_err() {
                symlink(&path, mirrored(&path))?;
            }
        }
    }
    Ok(mirrored(source))
}
