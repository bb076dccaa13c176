//! One configuration's place in the cache: its recent runs, and the few things remembered between them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::system::files::{create_folder, remove_tree, write_atomically};
use crate::project::config::Config;
use crate::store::cache::{Area, Cache};
use crate::store::run::{RunFolder, is_in_progress};

const KEPT_RUNS: usize = 20;

pub struct Project {
    folder: PathBuf,
}

/// For each case that did not pass when it last ran, the targets of that run.
pub type Failed = BTreeMap<String, Vec<String>>;

impl Project {
    pub fn of(cache: &Cache, config: &Config) -> Result<Self> {
        let identity = config.root.join(
            Path::new(&config.source.name)
                .file_name()
                .unwrap_or_default(),
        );
        Ok(Self {
            folder: cache.entry(Area::Projects, "project", &identity)?.folder,
        })
    }

    pub fn history(&self) -> PathBuf {
        self.folder.join("history")
    }

    /// A new folder among the project's recent runs, the oldest of which make room for it.
    pub fn new_run(&self) -> Result<RunFolder> {
        RunFolder::create(&self.make_room("runs", is_in_progress))
    }

    /// The path of a folder that is not there yet. The oldest make room for it.
    pub fn new_bug_report(&self) -> PathBuf {
        self.make_room("why", |_| false)
    }

    fn make_room(&self, kind: &str, is_in_use: fn(&Path) -> bool) -> PathBuf {
        let folder = self.folder.join(kind);
        let mut old: Vec<PathBuf> = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        old.sort();
        for path in old
            .iter()
            .rev()
            .skip(KEPT_RUNS - 1)
            .filter(|path| !is_in_use(path))
        {
            // Another run may be at it too.
            let _ = remove_tree(path);
        }
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
        folder.join(format!("{now}-{}", std::process::id()))
    }

    /// A folder for the logs of a command that records no run.
    pub fn fresh_logs(&self) -> Result<tempfile::TempDir> {
        create_folder(&self.folder)?;
        Ok(tempfile::Builder::new()
            .prefix("logs-")
            .tempdir_in(&self.folder)?)
    }

    pub fn failed(&self) -> Option<Failed> {
        serde_json::from_slice(&fs::read(self.folder.join("failed.json")).ok()?).ok()
    }

    pub fn remember_failed(&self, failed: &Failed) -> Result<()> {
        write_atomically(
            &self.folder.join("failed.json"),
            &serde_json::to_vec(failed)?,
        )
    }
}
