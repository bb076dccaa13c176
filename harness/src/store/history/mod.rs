//! Runs over time: immutable folders that share their outputs, and an index that is derived from them.

pub mod changes;
mod index;
mod reference;
pub mod remote;
mod retention;
pub mod summary;
pub mod timeline;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::analysis::judge::judge;
use crate::base::system::files::{
    create_folder, read_untrusted, remove_tree, write_atomically, write_unsynced,
};
use crate::base::system::gzip;
use crate::base::system::lock::{Lock, Mode};
use crate::model::record::{Blobs, Run};
use crate::model::report::Report;
use crate::store::objects::Store;
use crate::store::run::{KEPT_MANIFEST, RunFolder};
use summary::Summary;
use timeline::Timeline;

/// The version of the layout and of each summary. Fields may be added without raising it.
pub const FORMAT: u32 = 1;
const MARKER: &str = "samebits-history.json";
const RUNS: &str = "runs";
const SUMMARY: &str = "summary.json.gz";
/// The run with only the cases that have findings, as a page cannot wait for the whole.
const FINDINGS: &str = "findings.json.gz";
/// The first eight bytes of the hash of each output that the run needs.
const OUTPUTS: &str = "outputs.gz";
const RUN_FILES: [&str; 4] = [KEPT_MANIFEST, SUMMARY, FINDINGS, OUTPUTS];

pub struct History {
    pub folder: PathBuf,
    pub store: Store,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Something that a later samebits wrote. Unlike damage, it stops everything.
#[derive(Debug)]
struct Newer(PathBuf, u32);

impl std::fmt::Display for Newer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{} has format {}, and this samebits reads {FORMAT}; upgrade it",
            self.0.display(),
            self.1
        )
    }
}

impl std::error::Error for Newer {}

fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let damaged = || format!("{} is damaged", path.display());
    let Versioned { format } = serde_json::from_slice(bytes).with_context(damaged)?;
    ensure!(format <= FORMAT, Newer(path.to_owned(), format));
    serde_json::from_slice(bytes).with_context(damaged)
}

pub fn is_id(name: &str) -> bool {
    pattern!(r"^[0-9]{8}-[0-9]{6}-[0-9a-f]{10}$").is_match(name)
}

impl History {
    /// A folder that is not there is an empty history. Nothing is written until a run is added.
    pub fn open(folder: &Path) -> Result<Self> {
        let (folder, marker) = (std::path::absolute(folder)?, folder.join(MARKER));
        // The marker comes before anything but hidden files, so it is looked for last.
        let mut names = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let is_empty =
            !folder.is_file() && names.all(|name| name.as_encoded_bytes().starts_with(b"."));
        if marker.exists() {
            parse::<Versioned>(&marker, &read_untrusted(&marker)?)?;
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

    fn lock(&self) -> Result<Lock> {
        create_folder(&self.folder)?;
        let lock = Lock::acquire(&self.folder.join(".lock"), Mode::Exclusive, "the history")?;
        if !self.folder.join(MARKER).exists() {
            write_atomically(
                &self.folder.join(MARKER),
                format!("{{\"format\":{FORMAT}}}\n").as_bytes(),
            )?;
        }
        Ok(lock)
    }

    pub fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(RUNS).join(id)
    }

    /// By the time at which they started.
    pub fn ids(&self) -> BTreeSet<String> {
        let entries = fs::read_dir(self.folder.join(RUNS))
            .into_iter()
            .flatten()
            .flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| is_id(name))
            .collect()
    }

    /// Returns the run's id, and whether it was new. `branch` takes the place of its own.
    pub fn add(
        &self,
        from: &RunFolder,
        mut run: Run,
        report: &Report,
        branch: Option<&str>,
    ) -> Result<(String, bool)> {
        let manifest = from.manifest()?;
        let summary = Summary::of(&manifest, &run, report, branch);
        let _alone = self.lock()?;
        let mut outputs = Vec::new();
        for digest in run.digests() {
            outputs.extend(digest.first_word().to_be_bytes());
            if !self.store.has(digest) {
                self.store.put(&from.store.get(digest)?)?;
            }
        }
        // Adding a run again mends a damaged copy.
        let kept = self.path_of(&summary.head.id);
        if RUN_FILES
            .iter()
            .all(|name| gzip::read(&kept.join(name)).is_ok())
        {
            return Ok((summary.head.id, false));
        }
        remove_tree(&kept)?;
        let mut reported = report.cases.iter().map(|case| !case.findings.is_empty());
        run.cases.retain(|_| reported.next() == Some(true));
        run.selection = None;
        let [summarised, findings] = [serde_json::to_vec(&summary)?, serde_json::to_vec(&run)?];
        let files = [
            gzip::pack(&manifest)?,
            gzip::pack(&summarised)?,
            gzip::pack(&findings)?,
            gzip::pack(&outputs)?,
        ];
        self.place(&summary.head.id, &files)?;
        Ok((summary.head.id, true))
    }

    /// A run appears by one rename, after its outputs. The caller holds the lock.
    fn place(&self, id: &str, files: &[Vec<u8>]) -> Result<()> {
        let partial = self.folder.join(RUNS).join(".partial");
        remove_tree(&partial)?;
        RUN_FILES
            .iter()
            .zip(files)
            .try_for_each(|(name, bytes)| write_atomically(&partial.join(name), bytes))?;
        fs::rename(&partial, self.path_of(id))
            .with_context(|| format!("cannot add a run to {}", self.folder.display()))
    }

    /// Adds the runs that only `other` has, and says how many.
    pub fn absorb(&self, other: &Self) -> Result<usize> {
        let missing: Vec<String> = other.ids().difference(&self.ids()).cloned().collect();
        if missing.is_empty() {
            return Ok(0);
        }
        let _alone = self.lock()?;
        for (digest, path) in other
            .store
            .list()
            .into_iter()
            .filter(|(digest, _)| !self.store.has(*digest))
        {
            write_unsynced(&self.store.path_of(digest), &read_untrusted(&path)?)?;
        }
        for id in missing.iter().filter(|id| !self.path_of(id).exists()) {
            // A file that is missing is then damaged, which each reader deals with.
            self.place(
                id,
                &RUN_FILES
                    .map(|name| read_untrusted(&other.path_of(id).join(name)).unwrap_or_default()),
            )?;
        }
        Ok(missing.len())
    }

    fn read<T: DeserializeOwned>(&self, id: &str, name: &str) -> Result<T> {
        let path = self.path_of(id).join(name);
        parse(&path, &gzip::read(&path)?)
    }

    /// A damaged one is made again from the run.
    pub fn summary(&self, id: &str) -> Result<Summary> {
        let mut summary = match self.read::<Summary>(id, SUMMARY) {
            Err(error) if !error.is::<Newer>() => {
                let folder = RunFolder::at(&self.path_of(id));
                folder
                    .read()
                    .and_then(|run| Summary::of_folder(&folder, &run))
                    .map_err(|_| error)
            }
            other => other,
        }?;
        id.clone_into(&mut summary.head.id);
        Ok(summary)
    }

    pub fn findings(&self, id: &str) -> Result<Run> {
        self.read(id, FINDINGS)
            .or_else(|error| RunFolder::at(&self.path_of(id)).read().map_err(|_| error))
    }

    pub fn timeline(&self) -> Result<Timeline> {
        index::load(self)
    }

    pub fn rebuild_index(&self) -> Result<Timeline> {
        index::discard(self);
        self.timeline()
    }
}

impl Summary {
    pub fn of_folder(folder: &RunFolder, run: &Run) -> Result<Self> {
        Ok(Self::of(
            &folder.manifest()?,
            run,
            &judge(run, &folder.store)?,
            None,
        ))
    }
}
