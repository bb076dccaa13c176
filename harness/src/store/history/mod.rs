//! A history: a project's runs over time, which the dashboard and `samebits compare` read. It is a
//! folder with one immutable folder for each run, and the outputs that they share.
//!
//! ```text
//! samebits-history.json   marks the folder as a history, and gives its format
//! runs/ID/                the files in `RUN_FILES`
//! objects/                the outputs of all runs, each once
//! bisections/             the answers of `samebits bisect`
//! index-2.sqlite          derived from the runs
//! ```

pub mod bisection;
mod branches;
pub mod changes;
mod commits;
pub mod entry;
pub mod flakes;
mod index;
mod inherited;
pub mod lineage;
pub mod marks;
pub mod novelty;
pub mod onset;
pub mod reference;
pub mod remote;
mod retention;
pub mod state;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod timeline;
mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::base::system::files::{
    create_folder, read_untrusted, remove_tree, write_atomically, write_unsynced,
};
use crate::base::system::gzip;
use crate::base::system::lock::{Lock, Mode};
use crate::model::record::Run;
use crate::model::report::Report;
use crate::store::format;
use crate::store::objects::Store;
use crate::store::run::{KEPT_MANIFEST, RunFolder};
use summary::Summary;
use timeline::Timeline;
use version::{FORMAT, NewerFormat};

const MARKER: &str = "samebits-history.json";
const RUNS: &str = "runs";
/// The run's verdict, and each test case's state on each target.
const SUMMARY: &str = "summary.json.gz";
/// The run with only the cases that have findings, as reading the whole is too slow for a page.
const FINDINGS: &str = "findings.json.gz";
/// The first eight bytes of the hash of each output that the run refers to. Pruning reads these
/// lists to find the outputs that no run needs.
const OUTPUTS: &str = "outputs.gz";
const RUN_FILES: [&str; 4] = [KEPT_MANIFEST, SUMMARY, FINDINGS, OUTPUTS];

pub struct History {
    pub folder: PathBuf,
    /// The outputs of all runs, by their hashes.
    pub store: Store,
}

/// A run's place in a history.
pub struct Added {
    pub id: String,
    /// The history did not have it before.
    pub is_new: bool,
}

impl History {
    /// A folder that is not there is an empty history. Nothing is written until a run is added.
    pub fn open(folder: &Path) -> Result<Self> {
        let marker = folder.join(MARKER);
        let folder = std::path::absolute(folder)?;
        // Another process may be starting a history here. It writes the marker before any other
        // visible file, so the marker is looked for after the listing.
        let is_empty = has_no_visible_files(&folder);
        if marker.exists() {
            version::check(&marker, &read_untrusted(&marker)?)?;
        } else {
            ensure!(
                is_empty,
                "{} is not empty, and has no {MARKER}; name a history or a new folder",
                folder.display()
            );
        }
        Ok(Self {
            store: Store::in_history(&folder),
            folder,
        })
    }

    pub fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(RUNS).join(id)
    }

    /// The ids of its runs. Each is `DATE-TIME-HASH`, so they sort by the time at which the runs
    /// started.
    pub fn ids(&self) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        let Ok(entries) = fs::read_dir(self.folder.join(RUNS)) else {
            return ids;
        };
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && let Ok(name) = entry.file_name().into_string()
                && pattern!(r"^[0-9]{8}-[0-9]{6}-[0-9a-f]{10}$").is_match(&name)
            {
                ids.insert(name);
            }
        }
        ids
    }

    /// For each run's id, a text that changes if the files are written to from which its summary
    /// comes. They never should be, so that means damage or its repair.
    pub fn stamps(&self) -> BTreeMap<String, String> {
        let stamp = |id: &str, name: &str| {
            let file = self.path_of(id).join(name).metadata().ok()?;
            Some((file.len(), file.mtime(), file.mtime_nsec()))
        };
        let stamped = |id: String| {
            let stamps = format!("{:?}", [stamp(&id, SUMMARY), stamp(&id, KEPT_MANIFEST)]);
            (id, stamps)
        };
        self.ids().into_iter().map(stamped).collect()
    }

    /// Copies in `run`, which is in `from` and was judged as `report`. `branch` overrides its own.
    ///
    /// Adding a run again mends its own files, and restores any output that is missing or empty.
    pub fn add(
        &self,
        from: &RunFolder,
        run: Run,
        report: &Report,
        branch: Option<&str>,
    ) -> Result<Added> {
        let manifest = from.manifest()?;
        let summary = Summary::of(&manifest, &run, report, branch);
        let id = summary.head.id.clone();
        let _lock = self.lock()?;
        let mut output_list = Vec::new();
        for digest in run.digests() {
            output_list.extend(digest.first_word().to_be_bytes());
            self.store.copy_from(&from.store, digest)?;
        }
        if self.has_intact_copy(&id) {
            return Ok(Added { id, is_new: false });
        }
        remove_tree(&self.path_of(&id))?;
        let findings = only_cases_with_findings(run, report);
        let files = [
            (KEPT_MANIFEST, gzip::pack(&manifest)?),
            (SUMMARY, gzip::pack(&serde_json::to_vec(&summary)?)?),
            (
                FINDINGS,
                gzip::pack(&serde_json::to_vec(&format::Run::from(&findings))?)?,
            ),
            (OUTPUTS, gzip::pack(&output_list)?),
        ];
        self.write_run(&id, &files)?;
        Ok(Added { id, is_new: true })
    }

    /// Copies in the runs that only `other` has, and returns how many there were.
    fn absorb(&self, other: &Self) -> Result<usize> {
        self.absorb_bisections(other)?;
        let missing: Vec<String> = other.ids().difference(&self.ids()).cloned().collect();
        if missing.is_empty() {
            return Ok(0);
        }
        let _lock = self.lock()?;
        for (digest, path) in other.store.list() {
            if !self.store.has(digest) {
                write_unsynced(&self.store.path_of(digest), &read_untrusted(&path)?)?;
            }
        }
        for id in &missing {
            // Another process may have added it while this one waited for the lock.
            if self.path_of(id).exists() {
                continue;
            }
            // A file that cannot be read is copied as an empty one. `summary` and `findings` cope
            // with that, as with any damage.
            let files = RUN_FILES.map(|name| {
                let contents = read_untrusted(&other.path_of(id).join(name));
                (name, contents.unwrap_or_default())
            });
            self.write_run(id, &files)?;
        }
        Ok(missing.len())
    }

    /// Removes old runs, also from `timeline`, and returns how many. `retention` says which stay.
    pub fn prune(&self, timeline: &mut Timeline, keep: NonZeroUsize) -> Result<usize> {
        retention::prune(self, timeline, keep)
    }

    /// If the stored summary is damaged, it is worked out again from the run.
    pub fn summary(&self, id: &str) -> Result<Summary> {
        let mut summary = match self.read_json(id, SUMMARY) {
            Ok(summary) => summary,
            Err(error) if error.is::<NewerFormat>() => return Err(error),
            Err(error) => self.summarise_again(id).map_err(|_| error)?,
        };
        // The id ends up in paths and links, so it is taken from the folder's name, which has been
        // checked.
        summary.head.id = id.to_owned();
        Ok(summary)
    }

    /// The run with only the cases that have findings, or the whole run if that file is damaged.
    pub fn findings(&self, id: &str) -> Result<Run> {
        match self.read_json::<format::Run>(id, FINDINGS) {
            Ok(stored) => Ok(stored.into()),
            Err(error) => RunFolder::at(&self.path_of(id)).read().map_err(|_| error),
        }
    }

    pub fn timeline(&self) -> Result<Timeline> {
        let mut timeline = index::load(self)?;
        timeline.bisections = self.bisections();
        Ok(timeline)
    }

    pub fn rebuild_index(&self) -> Result<Timeline> {
        index::discard(self);
        self.timeline()
    }

    /// Keeps other writers out, and starts the history if there is none yet.
    fn lock(&self) -> Result<Lock> {
        create_folder(&self.folder)?;
        let lock = Lock::acquire(&self.folder.join(".lock"), Mode::Exclusive, "the history")?;
        let marker = self.folder.join(MARKER);
        if !marker.exists() {
            write_atomically(&marker, format!("{{\"format\":{FORMAT}}}\n").as_bytes())?;
        }
        Ok(lock)
    }

    fn has_intact_copy(&self, id: &str) -> bool {
        let folder = self.path_of(id);
        RUN_FILES
            .iter()
            .all(|name| gzip::read(&folder.join(name)).is_ok())
    }

    /// Makes the run appear by one rename. The caller holds the lock, and has stored the run's
    /// outputs.
    fn write_run(&self, id: &str, files: &[(&str, Vec<u8>)]) -> Result<()> {
        let partial = self.folder.join(RUNS).join(".partial");
        remove_tree(&partial)?;
        for (name, contents) in files {
            write_atomically(&partial.join(name), contents)?;
        }
        fs::rename(&partial, self.path_of(id))
            .with_context(|| format!("cannot add a run to {}", self.folder.display()))
    }

    fn read_json<T: DeserializeOwned>(&self, id: &str, name: &str) -> Result<T> {
        let path = self.path_of(id).join(name);
        version::parse(&path, &gzip::read(&path)?)
    }

    fn summarise_again(&self, id: &str) -> Result<Summary> {
        let folder = RunFolder::at(&self.path_of(id));
        Summary::of_folder(&folder, &folder.read()?)
    }
}

fn has_no_visible_files(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(entries) => entries
            .flatten()
            .all(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")),
        Err(_) => !folder.is_file(),
    }
}

/// `report` has the run's cases, in the same order.
fn only_cases_with_findings(mut run: Run, report: &Report) -> Run {
    let mut kept = Vec::new();
    for (case, judged) in run.cases.into_iter().zip(&report.cases) {
        if !judged.findings.is_empty() {
            kept.push(case);
        }
    }
    run.cases = kept;
    run.selection = None;
    if let Some(origin) = &mut run.origin {
        origin.ancestry.clear();
    }
    run
}
