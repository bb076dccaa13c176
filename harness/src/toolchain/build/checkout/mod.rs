//! Lets the checkouts of one project take turns at the same paths in the cache.
//!
//! An object file holds the paths of its sources and of the build folder. So another checkout can
//! use it only if those paths are the same there, and lead to that checkout's own files. Compilers
//! therefore reach the sources through a link in the cache, and a build folder's name is the same
//! for every checkout. Its contents are not shared: they are put aside while another has its turn.

mod name;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::container::current_image;
use crate::base::system::files::{create_folder, remove_tree, text_of, write_atomically};
use crate::base::system::lock::{Lock, Mode};
use crate::base::system::process::stop_if_interrupted;
use crate::project::config::Config;
use crate::store::cache::{Area, Cache, Entry};

pub use self::name::{project_name, top_folder};

/// The file that says whose a folder is.
const OWNER: &str = "owner.json";
const LINK: &str = "checkout";
/// Holds the build folders that were put aside.
const SHELF: &str = "shelf";

/// A checkout's two paths.
#[derive(Clone, Serialize, Deserialize)]
pub struct Alias {
    /// The one that compiled code has, in `__FILE__` and in its debug information.
    pub link: String,
    pub folder: String,
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Owner {
    /// The configuration's folder.
    root: PathBuf,
    /// The folder that holds that and the sources.
    top: PathBuf,
}

impl Owner {
    fn of(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(OWNER)).ok()?).ok()
    }

    fn owns(&self, folder: &Path) -> bool {
        Self::of(folder).as_ref() == Some(self)
    }

    /// A container sees only its own checkout, so it cannot tell.
    fn is_gone(&self) -> bool {
        current_image().is_none() && !self.root.exists()
    }

    fn mark(&self, folder: &Path) -> Result<()> {
        write_atomically(&folder.join(OWNER), &serde_json::to_vec(self)?)
    }
}

/// A checkout's turn. Its other runs go on meanwhile, and those of other checkouts wait.
pub struct Checkout {
    pub alias: Alias,
    project_name: String,
    owner: Owner,
    shelf: PathBuf,
    _turn: Lock,
}

impl Checkout {
    pub fn take_turn(config: &Config, cache: &Cache) -> Result<Self> {
        let project_name = project_name(config);
        let project = cache.entry(Area::Builds, "project", &project_name)?;
        let owner = Owner {
            root: config.root.clone(),
            top: top_folder(config),
        };
        let turn = wait_for_turn(&project, &owner)?;
        Ok(Self {
            alias: Alias {
                link: text_of(&project.folder.join(LINK)),
                folder: text_of(&owner.top),
            },
            project_name,
            owner,
            shelf: project.folder.join(SHELF),
            _turn: turn,
        })
    }

    /// The project's build folder for `identity`, as this checkout last left it, or else empty.
    pub fn build_folder(
        &self,
        cache: &Cache,
        target: &str,
        identity: &impl Serialize,
    ) -> Result<Entry> {
        let identity = name::without_folder(&serde_json::to_string(identity)?, &self.alias.folder);
        let entry = cache.entry(Area::Builds, target, &(&self.project_name, identity))?;
        if self.owner.owns(&entry.folder) {
            return Ok(entry);
        }
        let _lock = entry.lock(Mode::Exclusive, &format!("the {target} build"))?;
        // Another run of this checkout may have fetched it while this one waited.
        if !self.owner.owns(&entry.folder) {
            self.put_aside(&entry.folder)?;
            self.bring_back(&entry.folder)?;
        }
        Ok(entry)
    }

    fn put_aside(&self, folder: &Path) -> Result<()> {
        if let Some(owner) = Owner::of(folder)
            && !owner.is_gone()
        {
            let place = self.place_on_shelf(&owner, folder)?;
            remove_tree(&place)?;
            return rename(folder, &place);
        }
        discard(folder)
    }

    fn bring_back(&self, folder: &Path) -> Result<()> {
        let place = self.place_on_shelf(&self.owner, folder)?;
        if self.owner.owns(&place) {
            return rename(&place, folder);
        }
        self.owner.mark(folder)
    }

    fn place_on_shelf(&self, owner: &Owner, folder: &Path) -> Result<PathBuf> {
        create_folder(&self.shelf)?;
        let key = Digest::of(&serde_json::to_vec(&(owner, folder.file_name()))?);
        Ok(self.shelf.join(format!("{:016x}", key.first_word())))
    }
}

/// Returns a shared lock on `project`, whose link then leads to `owner`.
fn wait_for_turn(project: &Entry, owner: &Owner) -> Result<Lock> {
    let what = "the build folders, which another checkout of this project is using";
    let mut has_announced = false;
    loop {
        if let Some(lock) = project.try_lock(Mode::Exclusive)? {
            if !has_turn(&project.folder, owner) {
                hand_over(&project.folder, owner)?;
            }
            lock.share()?;
            return Ok(lock);
        }
        if let Some(lock) = project.try_lock(Mode::Shared)? {
            if has_turn(&project.folder, owner) {
                return Ok(lock);
            }
            if !has_announced {
                progress::report(progress::Event::WaitingForLock { what });
                has_announced = true;
            }
        }
        stop_if_interrupted()?;
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn has_turn(project: &Path, owner: &Owner) -> bool {
    owner.owns(project) && fs::read_link(project.join(LINK)).is_ok_and(|to| to == owner.top)
}

/// Also frees the space of the checkouts that are gone.
fn hand_over(project: &Path, owner: &Owner) -> Result<()> {
    for place in fs::read_dir(project.join(SHELF)).into_iter().flatten() {
        let place = place?.path();
        if Owner::of(&place).is_none_or(|owner| owner.is_gone()) {
            discard(&place)?;
        }
    }
    owner.mark(project)?;
    let link = project.join(LINK);
    // A copy of the cache may have a folder in the link's place.
    if fs::remove_file(&link).is_err() {
        remove_tree(&link)?;
    }
    symlink(&owner.top, &link).with_context(|| format!("cannot create {}", link.display()))
}

/// The mark goes first, so that half a folder is never taken for a build.
fn discard(folder: &Path) -> Result<()> {
    let _ = fs::remove_file(folder.join(OWNER));
    remove_tree(folder)
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot move {}", from.display()))
}
