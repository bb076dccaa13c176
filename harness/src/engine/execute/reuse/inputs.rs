//! Turns the paths that a case came upon into a list of inputs with their contents, and tells
//! whether such a list still holds.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::Timestamp;

use super::archives::Archives;
use crate::base::digest::Digest;
use crate::base::system::files::{Stamp, Version};
use crate::store::results::Results;
use crate::store::results::entry::{Contents, Input, Inputs};
use crate::toolchain::observe::{Footprint, Seen, World};

/// The hash of a file of so many bytes is kept for later runs.
const WORTH_REMEMBERING: u64 = 1 << 20;
/// A younger file could change again and keep its time, on a file system with a coarse clock.
const SETTLED_AFTER_SECONDS: i64 = 3;

pub struct Files {
    pub results: Results,
    pub archives: Archives,
    /// A cell is filled by one thread, so that a large file is hashed once.
    digests: Mutex<HashMap<Version, Arc<OnceLock<Option<Digest>>>>>,
    /// The key of each warm server's list of inputs.
    servers: Mutex<Vec<(Arc<Footprint>, Option<Digest>)>>,
}

impl Files {
    pub fn new(results: Results, archives: Archives) -> Self {
        Self {
            results,
            archives,
            digests: Mutex::default(),
            servers: Mutex::default(),
        }
    }

    /// `None` if one of the paths has changed since the case came upon it, or cannot be hashed. That
    /// includes a file that the case itself has left changed, which a reused result would not do.
    pub fn inputs_of(&self, footprint: &Footprint, world: &World) -> Option<Inputs> {
        let mut installed = Vec::new();
        let mut others = Vec::new();
        for (path, seen) in sorted_paths(footprint)? {
            let input = self.input(path, seen)?;
            if world.is_installed(path) {
                installed.push(input);
            } else {
                others.push(input);
            }
        }
        let mut shared = BTreeSet::from([self.put_list(&installed)?]);
        for server in &footprint.servers {
            shared.insert(self.list_of_server(server)?);
        }
        Some(Inputs { shared, others })
    }

    /// A server has what it loaded in memory, so one look at the files serves for all its steps.
    fn list_of_server(&self, server: &Arc<Footprint>) -> Option<Digest> {
        let lists = || self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, list)) = lists().iter().find(|(known, _)| Arc::ptr_eq(known, server)) {
            return *list;
        }
        let paths = sorted_paths(server)?.into_iter();
        let inputs: Option<Vec<Input>> = paths.map(|(path, seen)| self.input(path, seen)).collect();
        let list = inputs.and_then(|inputs| self.put_list(&inputs));
        lists().push((Arc::clone(server), list));
        list
    }

    fn put_list(&self, inputs: &[Input]) -> Option<Digest> {
        let list = serde_json::to_vec(inputs).ok()?;
        let key = Digest::of(&list);
        self.results.put(key, list);
        Some(key)
    }

    fn input(&self, path: &Path, seen: &Seen) -> Option<Input> {
        let contents = self.contents(path, seen)?;
        // This comes second, so that it covers the time of reading.
        if !seen.is_still(&Stamp::of(path)) {
            return None;
        }
        Some(Input {
            path: self.archives.hide_in(path.to_str()?),
            contents,
        })
    }

    pub fn is_unchanged(&self, input: &Input) -> bool {
        let path = self.archives.restore_in(&input.path);
        let path = Path::new(&path);
        let seen = Seen {
            stamp: Stamp::of(path),
            is_listed: matches!(input.contents, Contents::Listing(_)),
        };
        self.contents(path, &seen).as_ref() == Some(&input.contents)
    }

    fn contents(&self, path: &Path, seen: &Seen) -> Option<Contents> {
        Some(match &seen.stamp {
            Stamp::Absent => Contents::Absent,
            Stamp::File(version) => Contents::File {
                digest: self.digest(path, *version)?,
                mode: version.mode,
            },
            Stamp::Folder(_) if seen.is_listed => Contents::Listing(listing(path)?),
            Stamp::Folder(_) => Contents::Folder,
            Stamp::Link(target) => Contents::Link(self.archives.hide_in(target.to_str()?)),
            Stamp::Special => return None,
        })
    }

    /// The hash of the file at `path`. `None` if that is no longer `version`.
    pub fn digest(&self, path: &Path, version: Version) -> Option<Digest> {
        let mut digests = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(digests.entry(version).or_default());
        drop(digests);
        *cell.get_or_init(|| self.recall_or_hash(path, version))
    }

    fn recall_or_hash(&self, path: &Path, version: Version) -> Option<Digest> {
        let (changed, _) = version.changed;
        let is_settled = Timestamp::now().as_second() - changed >= SETTLED_AFTER_SECONDS;
        let is_remembered = is_settled && version.size >= WORTH_REMEMBERING;
        let key = Digest::of_json(&version).ok()?;
        if is_remembered && let Some(digest) = self.results.get_json(key) {
            return Some(digest);
        }
        let digest = Digest::of_file(path).ok()?;
        if Stamp::of(path) != Stamp::File(version) {
            return None;
        }
        if is_remembered {
            self.results.put_json(key, &digest).ok()?;
        }
        Some(digest)
    }
}

fn sorted_paths(footprint: &Footprint) -> Option<Vec<(&PathBuf, &Seen)>> {
    let mut paths = Vec::from_iter(footprint.paths()?);
    paths.sort_unstable_by_key(|(path, _)| path.as_os_str());
    Some(paths)
}

fn listing(folder: &Path) -> Option<Digest> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        let kind = entry.file_type().ok()?;
        entries.push((entry.file_name(), kind.is_dir(), kind.is_symlink()));
    }
    entries.sort();
    Digest::of_json(&entries).ok()
}
