//! The per-user cache: where it is, how its entries are named, and emptying it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, remove_tree, require_utf8};
use crate::base::system::lock::{Lock, Mode};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Sysroots,
    Downloads,
    Builds,
    /// Each configuration's recent runs.
    Projects,
}

impl Area {
    pub fn name(self) -> &'static str {
        match self {
            Area::Sysroots => "sysroots",
            Area::Downloads => "downloads",
            Area::Builds => "builds",
            Area::Projects => "projects",
        }
    }
}

pub struct Cache {
    pub root: PathBuf,
    /// Shared by every command that uses the cache, so that `clean` cannot pull it away.
    _in_use: Lock,
}

/// A folder in the cache. It may not exist yet.
pub struct Entry {
    pub folder: PathBuf,
}

impl Entry {
    pub fn lock(&self, mode: Mode, what: &str) -> Result<Lock> {
        Lock::acquire(&self.folder.with_added_extension("lock"), mode, what)
    }

    /// For a folder that appears by one rename and never changes, so that only making it needs the lock.
    pub fn make_once(&self, what: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if self.folder.exists() {
            return Ok(());
        }
        let _alone = self.lock(Mode::Exclusive, what)?;
        if !self.folder.exists() {
            let partial = self.folder.with_added_extension("partial");
            remove_tree(&partial)?;
            fill(&partial).inspect_err(|_| drop(remove_tree(&partial)))?;
            std::fs::rename(&partial, &self.folder)
                .with_context(|| format!("cannot create {}", self.folder.display()))?;
        }
        Ok(())
    }
}

impl Cache {
    pub fn open() -> Result<Self> {
        let root = locate()?;
        let lock = Lock::acquire(&root.join("samebits.lock"), Mode::Shared, "the cache")
            .context(UNUSABLE)?;
        Ok(Self {
            root,
            _in_use: lock,
        })
    }

    /// Opens the cache if nothing else is using it.
    pub fn open_alone() -> Result<Self> {
        let root = locate()?;
        let lock =
            Lock::try_acquire(&root.join("samebits.lock"), Mode::Exclusive).context(UNUSABLE)?;
        let busy = || {
            format!(
                "another samebits is using {}; try again when it has finished",
                root.display()
            )
        };
        Ok(Self {
            _in_use: lock.with_context(busy)?,
            root,
        })
    }

    /// The entry for `identity`, which holds everything that decides the entry's contents.
    pub fn entry(&self, area: Area, label: &str, identity: &impl Serialize) -> Result<Entry> {
        let folder = self.root.join(area.name());
        create_folder(&folder).context(UNUSABLE)?;
        let digest = Digest::of(&serde_json::to_vec(identity)?).to_string();
        Ok(Entry {
            folder: folder.join(format!("{label}-{}", &digest[..16])),
        })
    }

    /// Empties `area` and returns the bytes freed. It removes only what is named like an entry,
    /// because `SAMEBITS_CACHE` may point at a folder that holds other things.
    pub fn empty(&self, area: Area) -> Result<u64> {
        let folder = self.root.join(area.name());
        remove_tree(&folder.join(DOOMED))?;
        let mut freed = 0;
        for entry in std::fs::read_dir(&folder).into_iter().flatten() {
            let path = entry?.path();
            if !pattern!(r"-[0-9a-f]{16}(\.lock|\.partial)?$").is_match(&path.to_string_lossy()) {
                continue;
            }
            freed += size_of_tree(&path);
            if path.is_dir() {
                // Renamed first: an entry that is half removed must not look finished.
                let doomed = folder.join(DOOMED);
                std::fs::rename(&path, &doomed)?;
                remove_tree(&doomed)?;
            } else if path.exists() {
                std::fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
        let _ = std::fs::remove_dir(folder);
        Ok(freed)
    }
}

const DOOMED: &str = "samebits-being-removed";
const UNUSABLE: &str =
    "the cache cannot be used; set SAMEBITS_CACHE to a folder that you can write";

fn locate() -> Result<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let root = variable("SAMEBITS_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("samebits")))
        .or_else(|| Some(std::env::home_dir()?.join(".cache/samebits")))
        .context(UNUSABLE)?;
    create_folder(&root).context(UNUSABLE)?;
    let root = root.canonicalize().context(UNUSABLE)?;
    require_utf8(&root)?;
    Ok(root)
}

fn size_of_tree(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries
        .filter_map(|entry| Some(entry.metadata().ok()?.len()))
        .sum()
}
