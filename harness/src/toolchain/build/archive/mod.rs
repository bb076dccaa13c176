//! A target's build as one file, so that it is built once and run on many machines. A build that
//! failed is archived too, as its findings, because the run that gets it has to say why.

mod format;
mod llvm;
mod manifest;
mod tarball;
mod unpacked;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use self::tarball::{Checksum, MANIFEST, PRODUCTS};
use super::checkout::Checkout;
use super::{Built, Survey, UnfitCode};
use crate::base::digest::Digest;
use crate::base::system::files::{read, read_untrusted};
use crate::project::config::{Config, Target};
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::warm::shim;

pub use self::llvm::LlvmFolders;
pub use self::manifest::{BuildTimePaths, Manifest};

/// The name in an archive of the code that its steps must not use.
const UNFIT: &str = "unfit-code.json";

/// Writes the archive that `manifest` describes into `folder`, and returns its path. `shim` is the
/// library that is preloaded into a tool so that one process can serve many runs. It goes with the
/// build, as the machines that run it may have no cross compiler.
pub fn write(
    folder: &Path,
    manifest: &Manifest,
    shim: Option<&Path>,
    unfit: Option<&UnfitCode>,
    llvm: Option<&LlvmFolders>,
) -> Result<PathBuf> {
    let mut attachments = Vec::new();
    for name in manifest.log_names() {
        let log = Path::new(&manifest.logs).join(&name);
        if log.exists() {
            attachments.push((log, name));
        }
    }
    if let Some(shim) = shim {
        attachments.push((shim.to_owned(), shim::file_name()));
    }
    let unfit_file = tempfile::NamedTempFile::new()?;
    if let Some(unfit) = unfit {
        std::fs::write(&unfit_file, serde_json::to_vec(unfit)?)?;
        attachments.push((unfit_file.path().to_owned(), UNFIT.to_owned()));
    }
    let build = manifest
        .places
        .as_ref()
        .and_then(|places| places.build.as_deref());
    let json = serde_json::to_vec(&format::Manifest::from(manifest))?;
    let path = archive_path(folder, &manifest.target);
    tarball::pack(&path, &json, &attachments, build.map(Path::new), llvm)?;
    Ok(path)
}

/// Opens the archive for `target` in `folder`, if it was built from this checkout's sources.
pub fn open(
    folder: &Path,
    config: &Config,
    target: &Target,
    cache: &Cache,
) -> Result<(Manifest, Built)> {
    let path = archive_path(folder, &target.name);
    open_file(&path, config, target, cache)
        .with_context(|| format!("the archive {} cannot be used", path.display()))
}

/// The shim that `write` packed, if one came in the archive of `built`.
pub fn shim_with(built: &Built) -> Option<PathBuf> {
    let shim = built.folder.with_file_name(shim::file_name());
    shim.is_file().then_some(shim)
}

fn archive_path(folder: &Path, target: &str) -> PathBuf {
    folder.join(format!("{target}.tar.gz"))
}

/// An archive is unpacked into the cache under its hash, and again only if that is damaged.
fn open_file(
    path: &Path,
    config: &Config,
    target: &Target,
    cache: &Cache,
) -> Result<(Manifest, Built)> {
    let entry = cache.entry(Area::Builds, "archive", &Digest::of_file(path)?)?;
    unpacked::provide(&entry, |folder| unpack_and_verify(path, folder))?;
    let manifest = Manifest::from(read_manifest(&entry.folder)?);
    manifest.check_matches(config, target)?;
    let unfit_file = entry.folder.join(UNFIT);
    let mut unfit = UnfitCode::default();
    if unfit_file.exists() {
        unfit = serde_json::from_slice(&read_untrusted(&unfit_file)?).context("it is damaged")?;
    }
    let built = Built {
        folder: entry.folder.join(PRODUCTS),
        survey: Survey::default(),
        unfit,
        _in_use: None,
        checkout: Arc::new(Checkout::take_turn(config, cache)?),
    };
    Ok((manifest, built))
}

fn unpack_and_verify(path: &Path, folder: &Path) -> Result<()> {
    let checksum = match tarball::unpack(path, folder) {
        Ok(checksum) => checksum,
        Err(error) if is_disk_full(&error) => return Err(error.context("it cannot be unpacked")),
        Err(error) => return Err(error.context("it is damaged")),
    };
    // That is accepted only of an archive whose manifest says that it never had a checksum.
    if checksum == Checksum::MissingOrWrong {
        ensure!(
            !read_manifest(folder)?.is_sealed,
            "it is damaged: it has been changed since it was packed"
        );
    }
    Ok(())
}

fn is_disk_full(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::StorageFull)
}

fn read_manifest(folder: &Path) -> Result<format::Manifest> {
    let json =
        read(&folder.join(MANIFEST)).context("`samebits build --archive` did not make it")?;
    format::parse(&json)
}
