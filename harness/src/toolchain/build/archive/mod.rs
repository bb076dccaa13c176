//! A target's build as one file, so that it is built once and run on many machines. A build that
//! failed travels too, as its findings: the run that gets it has to say why.

mod tarball;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use serde::{Deserialize, Serialize};

use super::{Built, Survey};
use crate::base::digest::Digest;
use crate::base::system::files::{read, read_untrusted, text_of, write_unsynced};
use crate::project::config::{Config, Target};
use crate::project::repository;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::elf::Program;
use crate::toolchain::launch::warm::shim;
use crate::toolchain::provision::sysroot::Sysroot;
use crate::toolchain::shell::Places;

const FORMAT: u32 = 1;
const MANIFEST: &str = "samebits-build.json";
const PRODUCTS: &str = "build";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// Whether the file ends in a hash, which packing it again would lose.
    #[serde(default)]
    is_sealed: bool,
    target: String,
    commit: Option<String>,
    config_sha256: Digest,
    sources: Digest,
    /// The folder that its logs were in.
    logs: String,
    pub compiler: Option<String>,
    /// What was asked of apt for the sysroot, which depends on a compiler that the run need not have.
    pub packages: Vec<String>,
    pub survey: Survey,
    /// `None` if there are no usable tools.
    pub places: Option<Formerly>,
}

/// Where things were when they were built. Programs hold these paths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Formerly {
    pub root: String,
    pub sysroot: String,
    pub build: Option<String>,
    /// The folders in the products' RUNPATHs.
    library_folders: BTreeSet<String>,
}

impl Formerly {
    pub fn of(config: &Config, places: &Places) -> Self {
        let programs = places
            .build
            .iter()
            .flat_map(|build| tarball::products(Path::new(build)))
            .filter(|entry| entry.file_type().is_file());
        let library_folders = programs
            .filter_map(|entry| Program::read(entry.path()).ok())
            .flat_map(|program| program.search_path)
            .collect();
        Self {
            root: text_of(&config.root),
            sysroot: places.sysroot.clone(),
            build: places.build.clone(),
            library_folders,
        }
    }

    /// Where the library folders that have moved are `now`.
    pub fn moved_libraries(&self, now: &Places) -> Option<String> {
        let moves = [
            self.build.as_ref().zip(now.build.as_ref()),
            Some((&self.sysroot, &now.sysroot)),
        ];
        let moved = moves
            .into_iter()
            .flatten()
            .filter(|(old, new)| old != new && !old.is_empty())
            .flat_map(|(old, new)| {
                self.library_folders.iter().filter_map(move |folder| {
                    Some(format!("{new}{}", folder.strip_prefix(old.as_str())?))
                })
            });
        Some(moved.collect::<Vec<_>>().join(":")).filter(|path| !path.is_empty())
    }
}

impl Manifest {
    /// `sources` is from before the build, which may change the tree.
    pub fn new(config: &Config, target: &Target, sources: Digest, logs: &Path) -> Self {
        Self {
            format: FORMAT,
            is_sealed: true,
            target: target.name.clone(),
            commit: repository::commit(config),
            config_sha256: Digest::of(config.source.text.as_bytes()),
            sources,
            logs: text_of(logs),
            packages: Sysroot::packages_for(target, config.compiles_for(target)),
            compiler: None,
            survey: Survey::default(),
            places: None,
        }
    }

    fn log_names(&self) -> [String; 2] {
        ["sysroot", "build"].map(|stage| format!("{stage}-{}.log", self.target))
    }

    /// Copies the logs that came with `built` into `logs`, and points the findings there.
    pub fn hand_over_logs(&mut self, built: &Built, logs: &Path) -> Result<()> {
        for name in self.log_names() {
            if let Ok(log) = read_untrusted(&built.folder.with_file_name(&name)) {
                write_unsynced(&logs.join(name), &log)?;
            }
        }
        self.survey
            .findings
            .iter_mut()
            .for_each(|finding| finding.move_logs(&self.logs, &text_of(logs)));
        Ok(())
    }
}

fn file_of(folder: &Path, target: &str) -> PathBuf {
    folder.join(format!("{target}.tar.gz"))
}

/// The warm launcher's library travels with a build, as its runs may have no cross compiler.
pub fn shim_with(built: &Built) -> Option<PathBuf> {
    Some(built.folder.with_file_name(shim::file_name())).filter(|path| path.is_file())
}

pub fn write(folder: &Path, manifest: &Manifest, shim: Option<&Path>) -> Result<PathBuf> {
    let path = file_of(folder, &manifest.target);
    let logs = manifest
        .log_names()
        .into_iter()
        .map(|name| (Path::new(&manifest.logs).join(&name), name));
    let files = logs
        .filter(|(log, _)| log.exists())
        .chain(shim.map(|shim| (shim.to_owned(), shim::file_name())));
    let build = manifest
        .places
        .as_ref()
        .and_then(|places| places.build.as_deref())
        .map(Path::new);
    tarball::pack(&path, &serde_json::to_vec(manifest)?, files, build).map(|()| path)
}

/// Unpacks `target`'s archive in `folder` into the cache, unless it is there.
pub fn open(
    folder: &Path,
    config: &Config,
    target: &Target,
    cache: &Cache,
) -> Result<(Manifest, Built)> {
    let path = file_of(folder, &target.name);
    let attempt = || -> Result<(Manifest, Built)> {
        let entry = cache.entry(Area::Builds, "archive", &Digest::of_file(&path)?)?;
        let manifest_in = |folder: &Path| {
            parse(
                &read(&folder.join(MANIFEST))
                    .context("`samebits build --archive` did not make it")?,
            )
        };
        entry.make_once("an archive", |folder| {
            let has_its_hash = tarball::unpack(&path, folder).map_err(|error| {
                let is_the_disk = format!("{error:#}").contains("No space left on device");
                error.context(if is_the_disk {
                    "it cannot be unpacked"
                } else {
                    "it is damaged"
                })
            })?;
            ensure!(
                has_its_hash || !manifest_in(folder)?.is_sealed,
                "it is damaged: it has been changed since it was packed"
            );
            Ok(())
        })?;
        let manifest = manifest_in(&entry.folder)?;
        ensure!(
            manifest.target == target.name,
            "it is for {}",
            manifest.target
        );
        ensure!(
            manifest.config_sha256 == Digest::of(config.source.text.as_bytes()),
            "it was built with another configuration"
        );
        match (&manifest.commit, repository::commit(config)) {
            (Some(built), Some(here)) if *built != here => {
                bail!("it was built at the commit {built}, and this is {here}")
            }
            _ if manifest.sources != repository::build_sources(config)? => {
                bail!(
                    "it was built from other sources: the build's inputs or uncommitted changes differ"
                )
            }
            _ => Ok((
                manifest,
                Built {
                    folder: entry.folder.join(PRODUCTS),
                    survey: Survey::default(),
                    _in_use: None,
                },
            )),
        }
    };
    attempt().with_context(|| format!("the archive {} cannot be used", path.display()))
}

fn parse(bytes: &[u8]) -> Result<Manifest> {
    let format = serde_json::from_slice::<serde_json::Value>(bytes)?["format"].as_u64();
    ensure!(
        format == Some(FORMAT.into()),
        "its format is not {FORMAT}; use one version of samebits to build and to run"
    );
    Ok(serde_json::from_slice(bytes)?)
}
