//! A run's folder on disk.

mod seal;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::digest::Digest;
use crate::base::system::files::{
    create_folder, is_temporary, read_untrusted, remove_tree, write_atomically, write_unsynced,
};
use crate::base::system::gzip;
use crate::base::system::lock::{Lock, Mode};
use crate::model::record::{Blobs, FORMAT, Run};
use crate::store::objects::Store;

const MANIFEST: &str = "run.json";
/// The same in a history, where the outputs are two folders up.
pub const KEPT_MANIFEST: &str = "run.json.gz";
/// Locked while the run is written. Where it stays unlocked, the writer was killed or failed.
const UNFINISHED: &str = ".unfinished";
const FOLDERS: [&str; 2] = ["logs", "objects"];

pub struct RunFolder {
    pub path: PathBuf,
    pub store: Store,
    _writing: Option<Lock>,
}

pub(super) fn is_in_progress(folder: &Path) -> bool {
    let marker = folder.join(UNFINISHED);
    marker.exists() && Lock::try_acquire(&marker, Mode::Shared).is_ok_and(|lock| lock.is_none())
}

impl RunFolder {
    /// Refuses a folder that holds anything but the remains of an unfinished run: a run is never overwritten.
    pub fn check_is_free(path: &Path) -> Result<()> {
        let marker = path.join(UNFINISHED);
        let is_remnant = |entry: &Path| {
            let is_own = *entry == marker
                || is_temporary(entry)
                || FOLDERS.iter().any(|name| entry.ends_with(name));
            is_own && !entry.is_symlink() && marker.exists()
        };
        let is_free = !path.exists()
            || fs::read_dir(path)
                .is_ok_and(|entries| entries.flatten().all(|entry| is_remnant(&entry.path())));
        ensure!(
            is_free,
            "{} is not an empty folder; remove it, or give --out a new one",
            path.display()
        );
        Ok(())
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::check_is_free(path)?;
        create_folder(path)?;
        let marker = path.join(UNFINISHED);
        let busy = || {
            format!(
                "another samebits is recording a run in {}; give --out a new folder",
                path.display()
            )
        };
        let lock = Lock::try_acquire(&marker, Mode::Exclusive)?.with_context(busy)?;
        // That other one may have finished meanwhile.
        Self::check_is_free(path).inspect_err(|_| _ = fs::remove_file(&marker))?;
        for remnant in fs::read_dir(path)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|entry| *entry != marker)
        {
            fs::remove_file(&remnant).or_else(|_| remove_tree(&remnant))?;
        }
        create_folder(&path.join("logs"))?;
        Ok(Self {
            _writing: Some(lock),
            ..Self::at(&std::path::absolute(path)?)
        })
    }

    pub fn at(path: &Path) -> Self {
        let store = if path.join(KEPT_MANIFEST).exists() {
            Store::in_history(&path.join("../.."))
        } else {
            Store::in_run(path)
        };
        Self {
            path: path.to_owned(),
            store,
            _writing: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        [MANIFEST, KEPT_MANIFEST]
            .iter()
            .any(|name| self.path.join(name).exists())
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
        self.path.join("logs")
    }

    /// Copies the objects `digests` from `other`, and its logs into a folder called `label`.
    pub fn take_from(&self, other: &Self, digests: &BTreeSet<Digest>, label: &str) -> Result<()> {
        digests
            .iter()
            .try_for_each(|digest| self.store.put(&other.store.get(*digest)?).map(drop))?;
        let logs = walkdir::WalkDir::new(other.logs())
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        for log in logs.filter(|_| !other.logs().is_symlink()) {
            write_unsynced(
                &self
                    .logs()
                    .join(label)
                    .join(log.path().strip_prefix(other.logs())?),
                &read_untrusted(log.path())?,
            )?;
        }
        Ok(())
    }

    /// The last write: a folder without it is not a run.
    pub fn finish(&self, run: &Run) -> Result<()> {
        write_atomically(&self.path.join(MANIFEST), &seal::sealed(run)?)?;
        let _ = fs::remove_file(self.path.join(UNFINISHED));
        Ok(())
    }

    /// Its outputs are checked only as they are read.
    pub fn read(&self) -> Result<Run> {
        Ok(self.parse()?.0)
    }

    /// For a run that is to be believed: every output is checked now.
    pub fn read_verified(&self) -> Result<Run> {
        let (run, is_sealed) = self.parse()?;
        run.digests()
            .into_iter()
            .try_for_each(|digest| self.store.get(digest).map(drop))?;
        if !is_sealed {
            seal::check_outcomes(&run, &self.store).with_context(|| self.damaged())?;
        }
        Ok(run)
    }

    fn damaged(&self) -> String {
        format!("{} is damaged", self.path.join(MANIFEST).display())
    }

    /// Also says whether it has a checksum.
    fn parse(&self) -> Result<(Run, bool)> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
            checksum: Option<IgnoredAny>,
        }

        let bytes = self.manifest()?;
        let Header { format, checksum } =
            serde_json::from_slice(&bytes).with_context(|| self.damaged())?;
        ensure!(
            format == FORMAT,
            "{} has format {format}, and this samebits reads {FORMAT}; upgrade it",
            self.path.join(MANIFEST).display()
        );
        ensure!(
            checksum.is_none() || seal::is_intact(&bytes),
            "{}: it has been changed since it was written; fetch or record the run again",
            self.damaged()
        );
        Ok((
            serde_json::from_slice(&bytes).with_context(|| self.damaged())?,
            checksum.is_some(),
        ))
    }
}
