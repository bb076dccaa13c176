//! Run folders on disk, and the few things remembered between a configuration's runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Blobs, Digest, FORMAT, Run, Store};
use crate::config::Config;
use crate::provision::cache::{Area, Cache};
use crate::system::files::{create_folder, read_untrusted, remove_tree, write_atomically, write_unsynced};
use crate::system::gzip;

const MANIFEST: &str = "run.json";
/// The same in a history, where the outputs are two folders up.
pub const KEPT_MANIFEST: &str = "run.json.gz";
const KEPT_RUNS: usize = 20;

pub struct RunFolder {
    pub path: PathBuf,
    pub store: Store,
}

impl RunFolder {
    /// Refuses a folder that holds anything: a run is never overwritten.
    pub fn check_is_free(path: &Path) -> Result<()> {
        let is_free = !path.exists() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(is_free, "{} is not an empty folder; remove it, or give --out a new one", path.display());
        Ok(())
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::check_is_free(path)?;
        create_folder(path)?;
        // This fails for the second of two runs that were given the same folder.
        fs::create_dir(path.join("logs")).with_context(|| format!("cannot start a run in {}", path.display()))?;
        Ok(Self::at(&std::path::absolute(path)?))
    }

    pub fn at(path: &Path) -> Self {
        let store = if path.join(KEPT_MANIFEST).exists() {
            Store::in_history(&path.join("../.."))
        } else {
            Store::in_run(path)
        };
        Self { path: path.to_owned(), store }
    }

    pub fn is_finished(&self) -> bool {
        [MANIFEST, KEPT_MANIFEST].iter().any(|name| self.path.join(name).exists())
    }

    /// `run.json` as it was written.
    pub fn manifest(&self) -> Result<Vec<u8>> {
        ensure!(
            self.is_finished(),
            "{} is not a finished run: it has no {MANIFEST}; name a folder made by `samebits run`",
            self.path.display()
        );
        let kept = self.path.join(KEPT_MANIFEST);
        if kept.exists() { gzip::read(&kept) } else { read_untrusted(&self.path.join(MANIFEST)) }
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join("logs")
    }

    /// Copies the objects `digests` from `other`, and its logs into a folder called `label`.
    pub fn take_from(&self, other: &Self, digests: &BTreeSet<Digest>, label: &str) -> Result<()> {
        digests.iter().try_for_each(|digest| self.store.put(&other.store.get(*digest)?).map(drop))?;
        let logs =
            walkdir::WalkDir::new(other.logs()).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        for log in logs.filter(|_| !other.logs().is_symlink()) {
            write_unsynced(
                &self.logs().join(label).join(log.path().strip_prefix(other.logs())?),
                &read_untrusted(log.path())?,
            )?;
        }
        Ok(())
    }

    /// The last write: a folder without it is not a run.
    pub fn finish(&self, run: &Run) -> Result<()> {
        write_atomically(&self.path.join(MANIFEST), &serde_json::to_vec(run)?)
    }

    pub fn read(&self) -> Result<Run> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let (path, bytes) = (self.path.join(MANIFEST), self.manifest()?);
        let damaged = || format!("{} is damaged", path.display());
        let Header { format } = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(
            format == FORMAT,
            "{} has format {format}, and this samebits reads {FORMAT}; upgrade it",
            path.display()
        );
        serde_json::from_slice(&bytes).with_context(damaged)
    }
}

/// One configuration's place in the cache.
pub struct Project {
    folder: PathBuf,
}

/// For each case that did not pass when it last ran, the targets of that run.
pub type Failed = BTreeMap<String, Vec<String>>;

impl Project {
    pub fn of(cache: &Cache, config: &Config) -> Result<Self> {
        let identity = config.root.join(Path::new(&config.source.name).file_name().unwrap_or_default());
        Ok(Self { folder: cache.entry(Area::Projects, "project", &identity)?.folder })
    }

    pub fn history(&self) -> PathBuf {
        self.folder.join("history")
    }

    /// A new folder among the project's recent runs, the oldest of which make room for it.
    pub fn new_run(&self) -> Result<RunFolder> {
        RunFolder::create(&self.make_room("runs", is_in_progress)?)
    }

    /// The path of a folder that is not there yet. The oldest make room for it.
    pub fn new_bug_report(&self) -> Result<PathBuf> {
        self.make_room("why", |_| false)
    }

    fn make_room(&self, kind: &str, is_in_use: fn(&Path) -> bool) -> Result<PathBuf> {
        let folder = self.folder.join(kind);
        let mut old: Vec<PathBuf> =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        old.sort();
        for path in old.iter().rev().skip(KEPT_RUNS - 1).filter(|path| !is_in_use(path)) {
            remove_tree(path)?;
        }
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        Ok(folder.join(format!("{now}-{}", std::process::id())))
    }

    /// A folder for the logs of a command that records no run.
    pub fn fresh_logs(&self) -> Result<tempfile::TempDir> {
        create_folder(&self.folder)?;
        Ok(tempfile::Builder::new().prefix("logs-").tempdir_in(&self.folder)?)
    }

    pub fn failed(&self) -> Option<Failed> {
        serde_json::from_slice(&fs::read(self.folder.join("failed.json")).ok()?).ok()
    }

    pub fn remember_failed(&self, failed: &Failed) -> Result<()> {
        write_atomically(&self.folder.join("failed.json"), &serde_json::to_vec(failed)?)
    }
}

fn is_in_progress(run: &Path) -> bool {
    let name = run.file_name().unwrap_or_default().to_string_lossy();
    !run.join(MANIFEST).exists() && name.rsplit('-').next().is_some_and(|pid| Path::new("/proc").join(pid).exists())
}
