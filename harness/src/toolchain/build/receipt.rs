//! The tools, programs and libraries that a build left, so that one that is later removed or
//! damaged is made again. Other files in the build folder may come and go, as cases write there.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::builder::BuildDir;
use super::compiled::{self, Unit};
use super::products::{ToolPath, compiled_below};
use crate::base::digest::Digest;
use crate::base::system::files::write_atomically;

const FILE: &str = "receipt.json";

/// A file's time stamp, in seconds and nanoseconds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(i64, i64);

impl Time {
    /// When the contents were written. Some ways of copying keep it.
    pub fn modified(file: &Metadata) -> Self {
        Self(file.mtime(), file.mtime_nsec())
    }

    /// When anything was last done to the file. No program can set it.
    fn changed(file: &Metadata) -> Self {
        Self(file.ctime(), file.ctime_nsec())
    }
}

/// The time that a file would get now, which can be a tick behind the system's clock.
pub fn now(dir: &BuildDir<'_>) -> Result<Time> {
    let failure = || format!("cannot write in {}", dir.entry.folder.display());
    let file = tempfile::tempfile_in(&dir.entry.folder).with_context(failure)?;
    Ok(Time::modified(&file.metadata()?))
}

pub fn has_changed_since(path: &Path, time: Time) -> bool {
    path.metadata()
        .is_ok_and(|file| Time::changed(&file) >= time)
}

#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    pub products: BTreeMap<PathBuf, Product>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Product {
    pub digest: Digest,
    /// `None` for a script or an archive.
    pub unit: Option<Unit>,
    size: u64,
    mode: u32,
    changed: Time,
}

impl Product {
    fn read(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self {
            digest: Digest::of_file(path).ok()?,
            unit: compiled::unit(path),
            size: file.len(),
            mode: file.mode(),
            changed: Time::changed(&file),
        })
    }

    fn is_untouched(&self, path: &Path) -> bool {
        path.metadata()
            .is_ok_and(|file| Time::changed(&file) == self.changed && file.len() == self.size)
    }

    /// A cache that was restored from elsewhere has new time stamps, and is whole all the same.
    fn is_whole(&self, path: &Path) -> bool {
        let is_executable = |mode: u32| mode & 0o100 != 0;
        let keeps_mode = |file: Metadata| is_executable(file.mode()) == is_executable(self.mode);
        self.is_untouched(path)
            || (path.metadata().is_ok_and(keeps_mode)
                && Digest::of_file(path).ok() == Some(self.digest))
    }
}

impl Receipt {
    pub fn load(dir: &BuildDir<'_>) -> Option<Self> {
        serde_json::from_slice(&fs::read(dir.state(FILE)).ok()?).ok()
    }

    /// Notes what is there after a build that began at `started`. A program that is older and was
    /// not noted before is the output of some case.
    pub fn renew(&self, dir: &BuildDir<'_>, started: Time) -> Result<()> {
        let mut paths = compiled_below(&dir.products());
        paths.retain(|path| self.products.contains_key(path) || has_changed_since(path, started));
        for tool in dir.tools.iter().flat_map(ToolPath::files) {
            // The project's own scripts and the host's programs are not the build's to keep.
            if tool.starts_with(dir.products()) || compiled::is_elf(&tool) {
                paths.insert(tool);
            }
        }
        let mut products = BTreeMap::new();
        for path in paths {
            let product = match self.products.get(&path) {
                Some(known) if known.is_untouched(&path) => Some(known.clone()),
                _ => Product::read(&path),
            };
            products.extend(product.map(|product| (path, product)));
        }
        write_atomically(&dir.state(FILE), &serde_json::to_vec(&Self { products })?)
    }

    /// Whether every product is whole. A compiled tool that the receipt lacks is new under
    /// `tools:`.
    pub fn is_current(&self, dir: &BuildDir<'_>) -> bool {
        let is_noted = |tool: &ToolPath| {
            self.products.keys().any(|path| tool.matches(path))
                || !tool.files().iter().any(|path| compiled::is_elf(path))
        };
        self.damaged().is_empty() && dir.tools.iter().all(is_noted)
    }

    /// The products that are gone, or are not as the build left them.
    pub fn damaged(&self) -> Vec<&Path> {
        let products = self.products.iter();
        products
            .filter(|(path, product)| !product.is_whole(path))
            .map(|(path, _)| path.as_path())
            .collect()
    }

    /// Whether a product of the last build has been left alone since `time`.
    pub fn has_untouched(dir: &BuildDir<'_>, time: Time) -> bool {
        let receipt = Self::load(dir).unwrap_or_default();
        let mut own = receipt
            .products
            .keys()
            .filter(|path| path.starts_with(dir.products()));
        own.any(|path| path.exists() && !has_changed_since(path, time))
    }
}

/// Removes those of `files` that are in the cache, under all their names there, because Cargo would
/// link to the same damaged file again.
pub fn remove(dir: &BuildDir<'_>, files: &[&Path]) -> Result<()> {
    let inodes: Vec<u64> = files
        .iter()
        .filter(|path| path.starts_with(&dir.entry.folder))
        .filter_map(|path| Some(path.symlink_metadata().ok()?.ino()))
        .collect();
    if inodes.is_empty() {
        return Ok(());
    }
    for entry in WalkDir::new(&dir.entry.folder).into_iter().flatten() {
        let path = entry.path();
        let is_named = |file: Metadata| !file.is_dir() && inodes.contains(&file.ino());
        if path.symlink_metadata().is_ok_and(is_named) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
