//! A run's folder on disk: `run.json`, the outputs that it refers to, and the logs.

mod seal;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use crate::base::digest::Digest;
use crate::base::system::files::{
    create_folder, is_temporary, read_untrusted, remove_tree, write_atomically, write_unsynced,
};
use crate::base::system::gzip;
use crate::base::system::lock::{Lock, Mode};
use crate::model::record::{FORMAT, Run};
use crate::store::format;
use crate::store::objects::{OBJECTS, Store};

/// The manifest: the whole record of the run, with hashes in place of its outputs.
const MANIFEST: &str = "run.json";
/// The manifest of a run in a history. Its outputs are in the history's store, two folders up.
pub(super) const KEPT_MANIFEST: &str = "run.json.gz";
/// Locked while the run is written. If it is there and unlocked, the writer failed or was killed.
const UNFINISHED: &str = ".unfinished";
const LOGS: &str = "logs";

pub struct RunFolder {
    pub path: PathBuf,
    /// The outputs, by their hashes.
    pub store: Store,
    _write_lock: Option<Lock>,
}

/// The fields of `run.json` that are checked before the rest is parsed.
#[derive(Deserialize)]
struct Header {
    format: u32,
    checksum: Option<IgnoredAny>,
}

/// Whether a live process is recording a run in `folder`.
pub(super) fn is_in_progress(folder: &Path) -> bool {
    let marker = folder.join(UNFINISHED);
    marker.exists() && Lock::try_acquire(&marker, Mode::Shared).is_ok_and(|lock| lock.is_none())
}

/// Whether `folder` is empty, or has only what an unfinished run left in it.
fn holds_only_remnants(folder: &Path) -> bool {
    let Ok(entries) = fs::read_dir(folder) else {
        return false;
    };
    let marker = folder.join(UNFINISHED);
    entries.flatten().all(|entry| {
        let path = entry.path();
        let is_ours = path == marker
            || is_temporary(&path)
            || path.ends_with(LOGS)
            || path.ends_with(OBJECTS);
        is_ours && !path.is_symlink() && marker.exists()
    })
}

impl RunFolder {
    /// A run is never overwritten, and nor is anything else but the remains of an unfinished run.
    pub fn check_is_free(path: &Path) -> Result<()> {
        ensure!(
            !path.exists() || holds_only_remnants(path),
            "{} is not an empty folder; remove it, or give --out a new one",
            path.display()
        );
        Ok(())
    }

    /// Starts a run in `path`, and keeps other writers out until the value is dropped.
    pub fn create(path: &Path) -> Result<Self> {
        Self::check_is_free(path)?;
        create_folder(path)?;
        let marker = path.join(UNFINISHED);
        let lock = Lock::try_acquire(&marker, Mode::Exclusive)?.with_context(|| {
            format!(
                "another samebits is recording a run in {}; give --out a new folder",
                path.display()
            )
        })?;
        // Another writer may have finished a run here between the first check and the lock.
        if let Err(error) = Self::check_is_free(path) {
            let _ = fs::remove_file(&marker);
            return Err(error);
        }
        for entry in fs::read_dir(path)?.flatten() {
            let remnant = entry.path();
            if remnant != marker {
                fs::remove_file(&remnant).or_else(|_| remove_tree(&remnant))?;
            }
        }
        create_folder(&path.join(LOGS))?;
        Ok(Self {
            _write_lock: Some(lock),
            ..Self::at(&std::path::absolute(path)?)
        })
    }

    /// For reading. `path` is a run's own folder, or one in a history.
    pub fn at(path: &Path) -> Self {
        let store = if path.join(KEPT_MANIFEST).exists() {
            Store::in_history(&path.join("../.."))
        } else {
            Store::in_run(path)
        };
        Self {
            path: path.to_owned(),
            store,
            _write_lock: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.path.join(MANIFEST).exists() || self.path.join(KEPT_MANIFEST).exists()
    }

    /// `run.json` as it was written.
    pub fn manifest(&self) -> Result<Vec<u8>> {
        ensure!(
            self.is_finished(),
            "{} is not a finished run: it has no {MANIFEST}; name a folder made by `samebits run`",
            self.path.display()
        );
        let kept = self.path.join(KEPT_MANIFEST);
        if kept.exists() {
            gzip::read(&kept)
        } else {
            read_untrusted(&self.path.join(MANIFEST))
        }
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join(LOGS)
    }

    /// For `samebits merge`: copies the outputs with the hashes `digests` from `other`, and its
    /// logs into a folder called `label`.
    pub fn take_from(&self, other: &Self, digests: &BTreeSet<Digest>, label: &str) -> Result<()> {
        for digest in digests {
            self.store.copy_from(&other.store, *digest)?;
        }
        copy_logs(&other.logs(), &self.logs().join(label))
    }

    /// Writes `run.json`. That comes last, as a folder without it is not a run.
    pub fn finish(&self, run: &Run) -> Result<()> {
        write_atomically(&self.path.join(MANIFEST), &seal::to_sealed_json(run)?)?;
        let _ = fs::remove_file(self.path.join(UNFINISHED));
        Ok(())
    }

    /// Reads the run. Each output is checked later, if and when it is read.
    pub fn read(&self) -> Result<Run> {
        let (_, run) = self.parse()?;
        Ok(run)
    }

    /// Reads the run and checks every output now, for a caller that will trust its verdict.
    pub fn read_verified(&self) -> Result<Run> {
        let (header, run) = self.parse()?;
        for digest in run.digests() {
            self.store.check(digest)?;
        }
        // Without a checksum, an edited result can only be noticed by hashing the outputs again.
        if header.checksum.is_none() {
            seal::check_outcomes(&run, &self.store).with_context(|| self.damaged())?;
        }
        Ok(run)
    }

    fn damaged(&self) -> String {
        format!("{} is damaged", self.path.join(MANIFEST).display())
    }

    fn parse(&self) -> Result<(Header, Run)> {
        let json = self.manifest()?;
        let header: Header = serde_json::from_slice(&json).with_context(|| self.damaged())?;
        ensure!(
            header.format == FORMAT,
            "{} has format {}, and this samebits reads {FORMAT}; upgrade it",
            self.path.join(MANIFEST).display(),
            header.format
        );
        ensure!(
            header.checksum.is_none() || seal::has_valid_checksum(&json),
            "{}: it has been changed since it was written; fetch or record the run again",
            self.damaged()
        );
        let stored: format::Run = serde_json::from_slice(&json).with_context(|| self.damaged())?;
        Ok((header, stored.into()))
    }
}

/// Follows no link: a run from another machine could point one at any file on this one.
fn copy_logs(from: &Path, to: &Path) -> Result<()> {
    if from.is_symlink() {
        return Ok(());
    }
    for entry in WalkDir::new(from).into_iter().flatten() {
        if entry.file_type().is_file() {
            let copy = to.join(entry.path().strip_prefix(from)?);
            write_unsynced(&copy, &read_untrusted(entry.path())?)?;
        }
    }
    Ok(())
}
