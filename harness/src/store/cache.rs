//! The per-user cache, which keeps sysroots, builds and runs from one command to the next: where it
//! is, how its entries are named, and emptying it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use walkdir::WalkDir;

use crate::base::debian::host;
use crate::base::digest::Digest;
use crate::base::system::container::current_image;
use crate::base::system::files::{create_folder, remove_tree, require_utf8};
use crate::base::system::lock::{Lock, Mode};

const CACHE_LOCK: &str = "samebits.lock";
/// What an entry is renamed to before it is removed, so that half of one never looks finished.
const BEING_REMOVED: &str = "samebits-being-removed";
const UNUSABLE: &str =
    "the cache cannot be used; set SAMEBITS_CACHE to a folder that you can write";

/// A top-level folder of the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Sysroots,
    /// The LLVMs that samebits has built, or has begun to build.
    Llvm,
    Downloads,
    Builds,
    /// The results that later runs may reuse.
    Results,
    /// Each configuration's recent runs.
    Projects,
    /// The records of images with installed packages, and the files of running containers.
    Containers,
}

impl Area {
    pub fn name(self) -> &'static str {
        match self {
            Area::Sysroots => "sysroots",
            Area::Llvm => "llvm",
            Area::Downloads => "downloads",
            Area::Builds => "builds",
            Area::Results => "results",
            Area::Projects => "projects",
            Area::Containers => "containers",
        }
    }
}

pub struct Cache {
    pub root: PathBuf,
    /// Shared by every command that uses the cache. `samebits clean` holds it exclusively, so it
    /// cannot remove what is in use.
    _in_use: Lock,
}

/// A folder in the cache. It may not exist yet.
pub struct Entry {
    pub folder: PathBuf,
}

impl Entry {
    /// `what` names the entry to a user who has to wait for it.
    pub fn lock(&self, mode: Mode, what: &str) -> Result<Lock> {
        Lock::acquire(&self.folder.with_added_extension("lock"), mode, what)
    }

    /// `None` if another holder is in the way.
    pub fn try_lock(&self, mode: Mode) -> Result<Option<Lock>> {
        Lock::try_acquire(&self.folder.with_added_extension("lock"), mode)
    }

    /// Has `fill` make the folder, unless it is there. It appears by one rename and never changes
    /// after that, so its readers need no lock.
    pub fn make_once(&self, what: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if self.folder.exists() {
            return Ok(());
        }
        let _lock = self.lock(Mode::Exclusive, what)?;
        // Another process may have made it while this one waited for the lock.
        if self.folder.exists() {
            return Ok(());
        }
        let partial = self.folder.with_added_extension("partial");
        remove_tree(&partial)?;
        if let Err(error) = fill(&partial) {
            let _ = remove_tree(&partial);
            return Err(error);
        }
        fs::rename(&partial, &self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))
    }
}

impl Cache {
    pub fn open() -> Result<Self> {
        let root = create_root()?;
        let lock =
            Lock::acquire(&root.join(CACHE_LOCK), Mode::Shared, "the cache").context(UNUSABLE)?;
        Ok(Self {
            root,
            _in_use: lock,
        })
    }

    /// Opens the cache if nothing else is using it.
    pub fn open_alone() -> Result<Self> {
        let root = create_root()?;
        let lock = Lock::try_acquire(&root.join(CACHE_LOCK), Mode::Exclusive).context(UNUSABLE)?;
        let Some(lock) = lock else {
            bail!(
                "another samebits is using {}; try again when it has finished",
                root.display()
            );
        };
        Ok(Self {
            root,
            _in_use: lock,
        })
    }

    /// The entry for `identity`, which holds everything that decides the entry's contents.
    ///
    /// The host and each image have entries of their own, as their programs differ under the same
    /// paths. An image counts by its name and release, so pulling it again costs no build.
    pub fn entry(&self, area: Area, label: &str, identity: &impl Serialize) -> Result<Entry> {
        match current_image() {
            Some(image) => self.shared_entry(area, label, &(identity, image, host::release())),
            None => self.shared_entry(area, label, identity),
        }
    }

    /// Like [`Self::entry`], for one that serves the host and every image alike.
    pub fn shared_entry(
        &self,
        area: Area,
        label: &str,
        identity: &impl Serialize,
    ) -> Result<Entry> {
        let folder = self.root.join(area.name());
        create_folder(&folder).context(UNUSABLE)?;
        let digest = Digest::of(&serde_json::to_vec(identity)?).to_string();
        Ok(Entry {
            folder: folder.join(format!("{label}-{}", &digest[..16])),
        })
    }

    /// The entry of which a cache has only one, whatever the project.
    pub fn sole_entry(&self, area: Area, label: &str) -> Entry {
        let name = format!("{label}-{:016x}", 0);
        Entry {
            folder: self.root.join(area.name()).join(name),
        }
    }

    /// Empties `area` and returns the bytes freed. It removes only what is named like an entry,
    /// because `SAMEBITS_CACHE` may point at a folder that holds other things.
    pub fn empty(&self, area: Area) -> Result<u64> {
        let folder = self.root.join(area.name());
        let being_removed = folder.join(BEING_REMOVED);
        remove_tree(&being_removed)?;
        let mut freed = 0;
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            let path = entry?.path();
            if !is_named_like_an_entry(&path) {
                continue;
            }
            freed += size_of_tree(&path);
            if path.is_dir() {
                fs::rename(&path, &being_removed)?;
                remove_tree(&being_removed)?;
            } else if path.exists() {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        // This fails, as it should, if the folder holds other things.
        let _ = fs::remove_dir(folder);
        Ok(freed)
    }
}

/// Whether `path` could be an entry (`LABEL-HASH`), its lock, or its unfinished folder.
fn is_named_like_an_entry(path: &Path) -> bool {
    pattern!(r"-[0-9a-f]{16}(\.lock|\.partial)?$").is_match(&path.to_string_lossy())
}

fn create_root() -> Result<PathBuf> {
    let root = root_from_environment().context(UNUSABLE)?;
    create_folder(&root).context(UNUSABLE)?;
    let root = root.canonicalize().context(UNUSABLE)?;
    require_utf8(&root)?;
    Ok(root)
}

fn root_from_environment() -> Option<PathBuf> {
    if let Some(root) = path_in_variable("SAMEBITS_CACHE") {
        return Some(root);
    }
    if let Some(caches) = path_in_variable("XDG_CACHE_HOME") {
        return Some(caches.join("samebits"));
    }
    Some(env::home_dir()?.join(".cache/samebits"))
}

fn path_in_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn size_of_tree(path: &Path) -> u64 {
    WalkDir::new(path)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .map(|metadata| metadata.len())
        .sum()
}
