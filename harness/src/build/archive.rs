//! A target's build as one file, so that it is built once and run on many machines. A build that
//! failed travels too, as its findings: the run that gets it has to say why.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::{Built, Survey};
use crate::cases::shell::Places;
use crate::config::{Config, Target};
use crate::launch::elf::Program;
use crate::launch::warm::shim;
use crate::provision::cache::{Area, Cache};
use crate::provision::sysroot::Sysroot;
use crate::record::{Digest, origin};
use crate::system::files::{create_folder, read, read_untrusted, remove_tree, text_of, write_unsynced};
use crate::system::lock::Mode;

const FORMAT: u32 = 1;
const MANIFEST: &str = "samebits-build.json";
const PRODUCTS: &str = "build";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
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
            .flat_map(|build| products(Path::new(build)))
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
        let moves = [self.build.as_ref().zip(now.build.as_ref()), Some((&self.sysroot, &now.sysroot))];
        let moved =
            moves.into_iter().flatten().filter(|(old, new)| old != new && !old.is_empty()).flat_map(|(old, new)| {
                self.library_folders
                    .iter()
                    .filter_map(move |folder| Some(format!("{new}{}", folder.strip_prefix(old.as_str())?)))
            });
        Some(moved.collect::<Vec<_>>().join(":")).filter(|path| !path.is_empty())
    }
}

impl Manifest {
    /// `sources` is from before the build, which may change the tree.
    pub fn new(config: &Config, target: &Target, sources: Digest, logs: &Path) -> Self {
        Self {
            format: FORMAT,
            target: target.name.clone(),
            commit: origin::commit(config),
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
        self.survey.findings.iter_mut().for_each(|finding| finding.move_logs(&self.logs, &text_of(logs)));
        Ok(())
    }
}

fn file_of(folder: &Path, target: &str) -> PathBuf {
    folder.join(format!("{target}.tar.gz"))
}

/// Without CMake's and Ninja's working files, which are most of a build folder.
fn products(build: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    let is_product = |entry: &walkdir::DirEntry| {
        entry.file_name() != "CMakeFiles" && !entry.file_name().to_string_lossy().starts_with(".ninja")
    };
    walkdir::WalkDir::new(build).into_iter().filter_entry(is_product).flatten()
}

/// The warm launcher's library travels with a build, as its runs may have no cross compiler.
pub fn shim_with(built: &Built) -> Option<PathBuf> {
    Some(built.folder.with_file_name(shim::file_name())).filter(|path| path.is_file())
}

pub fn write(folder: &Path, manifest: &Manifest, shim: Option<&Path>) -> Result<PathBuf> {
    let path = file_of(folder, &manifest.target);
    let attempt = || -> Result<()> {
        create_folder(folder)?;
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let file = tempfile::Builder::new().prefix(".samebits-").permissions(permissions).tempfile_in(folder)?;
        let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::fast()));
        archive.follow_symlinks(false);
        let text = serde_json::to_vec(manifest)?;
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, MANIFEST, text.as_slice())?;
        for name in manifest.log_names().into_iter().filter(|name| Path::new(&manifest.logs).join(name).exists()) {
            archive.append_path_with_name(Path::new(&manifest.logs).join(&name), name)?;
        }
        if let Some(shim) = shim {
            archive.append_path_with_name(shim, shim::file_name())?;
        }
        if let Some(build) = manifest.places.as_ref().and_then(|places| places.build.as_deref()) {
            products(Path::new(build)).try_for_each(|entry| append(&mut archive, Path::new(build), &entry))?;
        }
        archive.into_inner()?.finish()?.persist(&path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

fn append(archive: &mut tar::Builder<impl std::io::Write>, build: &Path, entry: &walkdir::DirEntry) -> Result<()> {
    let name = Path::new(PRODUCTS).join(entry.path().strip_prefix(build)?);
    if !entry.path_is_symlink() {
        return Ok(archive.append_path_with_name(entry.path(), name)?);
    }
    let link = fs::read_link(entry.path())?;
    let Ok(inside) = link.strip_prefix(build) else {
        // A link into the sources, as MLIR's Python packages have, would dangle in another checkout.
        let is_copied = link.is_absolute() && entry.path().is_file();
        return Ok(if is_copied {
            archive.append_file(name, &mut File::open(entry.path())?)
        } else {
            archive.append_path_with_name(entry.path(), name)
        }?);
    };
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    let up: PathBuf = std::iter::repeat_n("..", entry.depth() - 1).collect();
    Ok(archive.append_link(&mut header, name, Path::new(".").join(up).join(inside))?)
}

/// Unpacks `target`'s archive in `folder` into the cache, unless it is there.
pub fn open(folder: &Path, config: &Config, target: &Target, cache: &Cache) -> Result<(Manifest, Built)> {
    let path = file_of(folder, &target.name);
    let attempt = || -> Result<(Manifest, Built)> {
        let entry = cache.entry(Area::Builds, "archive", &Digest::of_file(&path)?)?;
        let lock = entry.lock(if entry.folder.exists() { Mode::Shared } else { Mode::Exclusive }, "an archive")?;
        if !entry.folder.exists() {
            let partial = entry.folder.with_added_extension("partial");
            remove_tree(&partial)?;
            unpack(&path, &partial).inspect_err(|_| drop(remove_tree(&partial))).context("it is damaged")?;
            fs::rename(&partial, &entry.folder)?;
        }
        lock.share()?;
        let manifest =
            parse(&read(&entry.folder.join(MANIFEST)).context("`samebits build --archive` did not make it")?)?;
        ensure!(manifest.target == target.name, "it is for {}", manifest.target);
        ensure!(
            manifest.config_sha256 == Digest::of(config.source.text.as_bytes()),
            "it was built with another configuration"
        );
        match (&manifest.commit, origin::commit(config)) {
            (Some(built), Some(here)) if *built != here => {
                bail!("it was built at the commit {built}, and this is {here}")
            }
            _ if manifest.sources != origin::build_sources(config)? => {
                bail!("it was built from other sources: the build's inputs or uncommitted changes differ")
            }
            _ => {
                Ok((manifest, Built { folder: entry.folder.join(PRODUCTS), survey: Survey::default(), _in_use: lock }))
            }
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

fn unpack(path: &Path, folder: &Path) -> Result<()> {
    create_folder(&folder.join(PRODUCTS))?;
    let mut archive = tar::Archive::new(GzDecoder::new(BufReader::new(File::open(path)?)));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        let is_expected =
            name.starts_with(PRODUCTS) || (name.components().count() == 1 && entry.header().entry_type().is_file());
        ensure!(is_expected && entry.unpack_in(folder)?, "it holds {}, which is outside the build", name.display());
    }
    // The checksum is at the very end.
    std::io::copy(&mut archive.into_inner().take(1 << 20), &mut std::io::sink())?;
    Ok(())
}
