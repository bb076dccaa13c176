//! Keeps an unpacked archive whole: lists what came out of it, and puts back what is later removed
//! or damaged. Files that were added are left alone.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::digest::Digest;
use crate::base::system::files::{remove_tree, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::store::cache::Entry;
use crate::toolchain::build::receipt::{Time, has_changed_since};

const LISTING: &str = "samebits-unpacked.json";

/// By relative path, so a folder comes before what is in it.
type Listing = BTreeMap<PathBuf, Item>;

#[derive(PartialEq, Eq, Serialize, Deserialize)]
enum Item {
    Folder,
    Link(String),
    File { digest: Digest, is_executable: bool },
}

impl Item {
    fn read(path: &Path) -> Option<Self> {
        let file = path.symlink_metadata().ok()?;
        if file.is_dir() {
            Some(Self::Folder)
        } else if file.is_file() {
            Some(Self::File {
                digest: Digest::of_file(path).ok()?,
                is_executable: file.mode() & 0o100 != 0,
            })
        } else {
            Some(Self::Link(text_of(&fs::read_link(path).ok()?)))
        }
    }

    fn is_at(&self, path: &Path) -> bool {
        Self::read(path).as_ref() == Some(self)
    }
}

/// Sees that `entry` holds all that `unpack` puts into a folder.
pub fn provide(entry: &Entry, unpack: impl Fn(&Path) -> Result<()>) -> Result<()> {
    entry.make_once("an archive", |folder| {
        unpack(folder)?;
        save(&list(folder), folder)
    })?;
    if is_whole(&entry.folder) {
        return Ok(());
    }
    let _lock = entry.lock(Mode::Exclusive, "an archive")?;
    let spare = entry.folder.with_added_extension("partial");
    remove_tree(&spare)?;
    let result = unpack(&spare).and_then(|()| repair(&entry.folder, &spare));
    remove_tree(&spare)?;
    result
}

fn list(folder: &Path) -> Listing {
    let item = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).ok()?.to_str()?;
        Some((PathBuf::from(name), Item::read(entry.path())?))
    };
    let entries = WalkDir::new(folder).min_depth(1).into_iter().flatten();
    let mut listing: Listing = entries.filter_map(item).collect();
    listing.remove(Path::new(LISTING));
    listing
}

fn save(listing: &Listing, folder: &Path) -> Result<()> {
    write_atomically(&folder.join(LISTING), &serde_json::to_vec(listing)?)
}

fn is_whole(folder: &Path) -> bool {
    let file = folder.join(LISTING);
    let listing = serde_json::from_slice::<Listing>(&fs::read(&file).unwrap_or_default());
    let (Ok(listing), Ok(metadata)) = (listing, file.metadata()) else {
        return false;
    };
    let listed_at = Time::modified(&metadata);
    listing.iter().all(|(name, item)| {
        let path = folder.join(name);
        let is_untouched =
            !path.is_symlink() && path.is_file() && !has_changed_since(&path, listed_at);
        is_untouched || item.is_at(&path)
    })
}

/// Replaces only what differs from `spare`, as another run may be using the rest.
fn repair(folder: &Path, spare: &Path) -> Result<()> {
    let listing = list(spare);
    for (name, item) in &listing {
        let path = folder.join(name);
        if item.is_at(&path) {
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            remove_tree(&path)?;
        } else if *item == Item::Folder {
            let _ = fs::remove_file(&path);
        }
        fs::rename(spare.join(name), &path)
            .with_context(|| format!("cannot replace {}", path.display()))?;
    }
    save(&listing, folder)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::base::system::files::write_unsynced;

    #[test]
    fn it_is_unpacked_again_only_after_damage() {
        let cache = tempfile::tempdir().unwrap();
        let entry = Entry {
            folder: cache.path().join("archive"),
        };
        let count = Cell::new(0);
        let unpack = |folder: &Path| {
            count.set(count.get() + 1);
            write_unsynced(&folder.join("build/bin/t"), b"whole")?;
            Ok(std::os::unix::fs::symlink(
                "bin/t",
                folder.join("build/link"),
            )?)
        };
        provide(&entry, unpack).unwrap();
        for (damage, unpackings) in [
            ("touch build/bin/t build/output", 0),
            ("echo WHOL >build/bin/t", 1),
            ("chmod +x build/bin/t", 1),
            ("rm -r build/bin", 1),
            ("ln -sf output build/link", 1),
            ("rm samebits-unpacked.json", 1),
            ("true", 0),
        ] {
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", damage]).current_dir(&entry.folder);
            assert!(shell.status().unwrap().success());
            count.set(0);
            provide(&entry, unpack).unwrap();
            assert_eq!(count.get(), unpackings, "{damage}");
            assert_eq!(fs::read(entry.folder.join("build/link")).unwrap(), b"whole");
        }
    }
}
