//! One configuration's place in the cache: its recent runs, and the few things remembered between
//! them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, process};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::base::system::files::{create_folder, remove_tree, write_atomically};
use crate::model::kind::Kind;
use crate::model::report::Verdict;
use crate::project::config::Config;
use crate::store::cache::{Area, Cache};
use crate::store::run::{RunFolder, is_in_progress};

/// How many runs, and how many bug reports, a project keeps.
const KEPT_FOLDERS: usize = 20;
const FAILED_CASES: &str = "failed.json";
const LAST_FINDINGS: &str = "last-findings.json";

pub struct Project {
    folder: PathBuf,
}

/// For the id of each test case that did not pass when it last ran, the targets of that run.
/// `samebits run --failed` runs these again.
pub type Failed = BTreeMap<String, Vec<String>>;

#[derive(Serialize, Deserialize)]
pub struct LastFindings {
    /// The case's id and the kind of each finding that failed the last run.
    pub failing: Vec<(String, Kind)>,
    pub verdict: Verdict,
}

impl Project {
    pub fn of(cache: &Cache, config: &Config) -> Result<Self> {
        let file_name = Path::new(&config.source.name).file_name();
        let config_path = config.root.join(file_name.unwrap_or_default());
        let entry = cache.shared_entry(Area::Projects, "project", &config_path)?;
        Ok(Self {
            folder: entry.folder,
        })
    }

    /// The folder of the project's history: the long-term store of runs that the dashboard shows.
    pub fn history(&self) -> PathBuf {
        self.folder.join("history")
    }

    /// The file that has what the last build's `.td` files say about its ops.
    pub fn op_definitions(&self) -> PathBuf {
        self.folder.join("op-definitions.json")
    }

    /// Starts a run among the project's recent ones, and removes the oldest.
    pub fn new_run(&self) -> Result<RunFolder> {
        let runs = self.folder.join("runs");
        for run in oldest_beyond_limit(&runs) {
            if !is_in_progress(&run) {
                // Another process may be removing it too.
                let _ = remove_tree(&run);
            }
        }
        RunFolder::create(&runs.join(name_by_time()))
    }

    /// Removes the oldest bug reports of `samebits why`, and returns the path for a new one without
    /// creating it.
    pub fn new_bug_report(&self) -> PathBuf {
        let reports = self.folder.join("why");
        for report in oldest_beyond_limit(&reports) {
            let _ = remove_tree(&report);
        }
        reports.join(name_by_time())
    }

    /// A folder for the logs of a command that records no run.
    pub fn fresh_logs(&self) -> Result<TempDir> {
        create_folder(&self.folder)?;
        Ok(tempfile::Builder::new()
            .prefix("logs-")
            .tempdir_in(&self.folder)?)
    }

    /// `None` if nothing has been remembered, or if it cannot be read.
    pub fn failed(&self) -> Option<Failed> {
        let json = fs::read(self.folder.join(FAILED_CASES)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// `None` if nothing has been remembered, or if it cannot be read.
    pub fn last_findings(&self) -> Option<LastFindings> {
        let json = fs::read(self.folder.join(LAST_FINDINGS)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    pub fn remember_findings(&self, findings: &LastFindings) -> Result<()> {
        write_atomically(
            &self.folder.join(LAST_FINDINGS),
            &serde_json::to_vec(findings)?,
        )
    }

    pub fn remember_failed(&self, failed: &Failed) -> Result<()> {
        write_atomically(
            &self.folder.join(FAILED_CASES),
            &serde_json::to_vec(failed)?,
        )
    }
}

/// A name that sorts by time, and that no other process chooses.
fn name_by_time() -> String {
    let now = Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f");
    format!("{now}-{}", process::id())
}

/// What has to leave `parent` to make room for one more folder.
fn oldest_beyond_limit(parent: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(parent) else {
        return Vec::new();
    };
    let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    folders.sort();
    folders.into_iter().rev().skip(KEPT_FOLDERS - 1).collect()
}
