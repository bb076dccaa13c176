//! The host's files that a container sees, each at the path that it has on the host.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::base::debian;
use crate::base::system::files::create_folder;

/// As in the kernel.
const MOST_LINKS_IN_A_PATH: usize = 40;
/// The search for links stops here, in case that one of them leads to a whole disk.
const MOST_FILES_SEARCHED: usize = 1_000_000;

#[derive(Default)]
pub struct Mounts {
    /// These have no links in them, and none is inside another.
    pub(super) paths: BTreeSet<PathBuf>,
    /// The links by which they were reached, and their texts.
    links: BTreeMap<PathBuf, PathBuf>,
    searched: Vec<PathBuf>,
    files_searched: usize,
}

impl Mounts {
    /// Adds `path`, without which the command cannot work.
    pub fn require(&mut self, path: &Path) -> Result<()> {
        let real = self
            .resolve(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            !belongs_to_image(&real),
            "{} cannot be shared with the container, which has its own; use another folder",
            real.display()
        );
        self.insert(real);
        Ok(())
    }

    /// Makes sure that what is written in `folder` reaches the host. It need not exist yet.
    pub fn require_output(&mut self, folder: &Path) -> Result<()> {
        let existing = folder.ancestors().find(|path| path.exists());
        match existing.and_then(|path| path.canonicalize().ok()) {
            Some(real) if !belongs_to_image(&real) => self.require(existing.unwrap_or(folder)),
            _ => {
                create_folder(folder)?;
                self.require(folder)
            }
        }
    }

    /// Adds `path`, if it exists and does not stand for a part of the image. Returns what was added.
    pub fn offer(&mut self, path: &Path) -> Option<PathBuf> {
        // Such a path may be a link that leads elsewhere on the host, and means the image's file.
        if belongs_to_image(path) {
            return None;
        }
        let real = self.resolve(path)?;
        let is_wanted = |path: &Path| !belongs_to_image(path) && !is_common_ground(path);
        let added = match surroundings(&real) {
            Some(folder)
                if is_wanted(folder) && Some(folder) != std::env::home_dir().as_deref() =>
            {
                folder.to_owned()
            }
            _ if is_wanted(&real) => real,
            _ => return None,
        };
        self.insert(added.clone());
        Some(added)
    }

    /// Like [`Self::offer`], and also adds all that the links below `path` lead to.
    pub fn offer_with_links(&mut self, path: &Path, unsearched: &Path) {
        let mut trees = Vec::from_iter(self.offer(path));
        while let Some(tree) = trees.pop() {
            if self.searched.iter().any(|done| tree.starts_with(done)) {
                continue;
            }
            let is_searched = |path: &Path| {
                !path.ends_with(".git")
                    && path != unsearched
                    && !self.searched.iter().any(|done| done == path)
            };
            let entries = WalkDir::new(&tree)
                .into_iter()
                .filter_entry(|entry| is_searched(entry.path()))
                .flatten()
                .take(MOST_FILES_SEARCHED - self.files_searched);
            let mut links = Vec::new();
            for entry in entries {
                self.files_searched += 1;
                if entry.path_is_symlink() {
                    links.push(entry.into_path());
                }
            }
            self.searched.push(tree);
            trees.extend(links.iter().filter_map(|link| self.offer(link)));
        }
    }

    /// The links that the container has to make for itself, as no mount brings them.
    pub fn missing_links(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut links = self.links.clone();
        links.retain(|link, _| !self.covers(link) && !belongs_to_image(link));
        links.into_iter().collect()
    }

    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|folder| self.paths.contains(folder))
    }

    fn insert(&mut self, real: PathBuf) {
        if !self.covers(&real) {
            self.paths.retain(|inner| !inner.starts_with(&real));
            self.paths.insert(real);
        }
    }

    /// The absolute `path` without links, of which each is noted. `None` if it leads nowhere.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        let mut rest = path.to_owned();
        for _ in 0..MOST_LINKS_IN_A_PATH {
            let Some((link, after)) = split_at_first_link(&rest) else {
                break;
            };
            let text = fs::read_link(&link).ok()?;
            rest = link.parent()?.join(&text).join(after);
            self.links.insert(link, text);
        }
        Some(real)
    }
}

fn split_at_first_link(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let mut start = PathBuf::new();
    let mut parts = path.components();
    while let Some(part) = parts.next() {
        if part == Component::ParentDir {
            start.pop();
            continue;
        }
        start.push(part);
        if start.is_symlink() {
            return Some((start, parts.collect()));
        }
    }
    None
}

/// The folder that comes with a file: its own, or for a program the whole installation.
fn surroundings(path: &Path) -> Option<&Path> {
    if path.is_dir() {
        return None;
    }
    let folder = path.parent()?;
    if folder.ends_with("bin") {
        return folder.parent();
    }
    Some(folder)
}

/// Whether a mount at `path` would hide the system that the container is there to provide.
fn belongs_to_image(path: &Path) -> bool {
    let whole_trees = pattern!(
        r"(?x)^/(dev|proc|sys|boot|etc
            |(usr/(local/)?)?(s?bin|lib(32|64|exec)?|include)|usr/(local/)?share|usr/\w+-linux-\w+
          )(/|$)"
    );
    let their_parents = pattern!(r"^/(usr(/local)?|var(/lib|/cache)?|run)?/?$");
    if debian::layout::is_record_of_packages(path) {
        return true;
    }
    let path = path.to_string_lossy();
    let is_shared_memory = path.starts_with("/dev/shm");
    !is_shared_memory && (whole_trees.is_match(&path) || their_parents.is_match(&path))
}

/// Whether `path` is a folder that every system has, so that to mention it is not to ask for it.
fn is_common_ground(path: &Path) -> bool {
    pattern!(r"^/(tmp|var/tmp|dev/shm|opt|home|srv|mnt|media)$").is_match(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::base::system::files::write_unsynced;

    #[test]
    fn the_images_system_is_never_hidden() {
        for (path, expected) in [
            ("/", true),
            ("/usr", true),
            ("/usr/lib/llvm-19", true),
            ("/usr/local/bin/tool", true),
            ("/usr/s390x-linux-gnu", true),
            ("/lib64", true),
            ("/var/lib", true),
            ("/dev/null", true),
            ("/dev/shm/cache", false),
            ("/usr/src/app", false),
            ("/usr/local/llvm", false),
            ("/var/lib/jenkins/job", false),
            ("/run/media/disk", false),
            ("/library", false),
        ] {
            assert_eq!(belongs_to_image(Path::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn links_are_followed_out_of_a_tree_and_remade_outside_it() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for file in ["project/a", "data/b", "far/c", "tool/bin/t", "unnamed/d"] {
            write_unsynced(&top.join(file), b"").unwrap();
        }
        for (link, text) in [
            ("project/b", "../alias/b"),
            ("alias", "data"),
            ("data/far", "../far"),
            ("far/back", "../project"),
            ("project/t", "../tool/bin/t"),
            ("project/shell", "/bin/sh"),
            ("project/dangling", "../absent"),
            ("project/loop", "loop"),
        ] {
            symlink(text, top.join(link)).unwrap();
        }
        let mut mounts = Mounts::default();
        mounts.offer_with_links(&top.join("project"), Path::new("/cache"));
        mounts.require_output(&top.join("far/new/run")).unwrap();
        let expected = ["data", "far", "project", "tool"].map(|name| top.join(name));
        assert_eq!(mounts.paths, expected.into());
        assert_eq!(mounts.missing_links(), [(top.join("alias"), "data".into())]);
        assert!(mounts.require_output(Path::new("/usr/bin")).is_err());
    }
}
