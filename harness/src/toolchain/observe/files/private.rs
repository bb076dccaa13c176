//! A case's private versions of files in the project, the build folder and the sysroot.
//!
//! A step's write to one of those goes to a copy in the case's folder. The rest of the case sees
//! that copy, and nothing else does. This is the scheme of an overlay file system, which needs
//! privileges that containers lack.

use std::collections::HashSet;
use std::fs::{self, File, FileType};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

pub struct PrivateFiles {
    /// The copy of `/a/b` is `root/a/b`.
    root: PathBuf,
    /// The host's files and folders that the case has removed or replaced.
    hidden: HashSet<PathBuf>,
    is_used: bool,
}

impl PrivateFiles {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            hidden: HashSet::new(),
            is_used: false,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Most cases never get a private file, and see just what the host has.
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    pub fn copy_path(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The path that `real` stands for.
    pub fn public_path(&self, real: &Path) -> PathBuf {
        match real.strip_prefix(&self.root) {
            Ok(below) => Path::new("/").join(below),
            Err(_) => real.to_owned(),
        }
    }

    /// Where the case's version of `path` is, and its type if it exists. A folder that is on both
    /// sides is the host's.
    pub fn locate(&self, path: &Path) -> (PathBuf, Option<FileType>) {
        if !self.is_used {
            return (path.to_owned(), kind_of(path));
        }
        let copy = self.copy_path(path);
        let copy_kind = kind_of(&copy);
        if self.is_hidden(path) {
            return (copy, copy_kind);
        }
        let host_kind = kind_of(path);
        let are_folders = [copy_kind, host_kind]
            .iter()
            .all(|kind| kind.is_some_and(|kind| kind.is_dir()));
        if copy_kind.is_none() || are_folders {
            (path.to_owned(), host_kind)
        } else {
            (copy, copy_kind)
        }
    }

    /// Whether the host's file system alone would give a wrong picture of `path`, or of what is in it.
    pub fn covers(&self, path: &Path) -> bool {
        if !self.is_used {
            return false;
        }
        let is_in_private_folder = path
            .parent()
            .is_some_and(|folder| self.locate(folder).0 != folder);
        is_in_private_folder || self.is_hidden(path) || kind_of(&self.copy_path(path)).is_some()
    }

    pub fn is_hidden(&self, path: &Path) -> bool {
        !self.hidden.is_empty() && path.ancestors().any(|part| self.hidden.contains(part))
    }

    /// From now on, the case does not see the host's `path`, nor anything below it.
    pub fn hide(&mut self, path: &Path) {
        self.hidden.insert(path.to_owned());
    }

    /// Makes the copy of `path`, or just its folder if the case sees no such file, and returns the
    /// copy's path. A folder's copy starts empty, since listings join both sides.
    pub fn make_copy(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.is_used = true;
        let copy = self.copy_path(path);
        fs::create_dir_all(copy.parent().unwrap_or(&self.root))?;
        if self.is_hidden(path) || kind_of(&copy).is_some() {
            return Ok(copy);
        }
        let Ok(original) = path.symlink_metadata() else {
            return Ok(copy);
        };
        if original.is_dir() {
            fs::create_dir(&copy)?;
        } else if original.is_symlink() {
            symlink(fs::read_link(path)?, &copy)?;
        } else if original.is_file() {
            fs::copy(path, &copy)?;
            File::open(&copy)?.set_modified(original.modified()?)?;
        }
        Ok(copy)
    }
}

fn kind_of(path: &Path) -> Option<FileType> {
    Some(path.symlink_metadata().ok()?.file_type())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_takes_the_place_of_its_original_and_leaves_it_alone() {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().join("project");
        let file = project.join("a.h");
        fs::create_dir(&project).unwrap();
        fs::write(&file, "original").unwrap();
        let mut private = PrivateFiles::new(folder.path().join("private"));
        assert_eq!(private.locate(&file).0, file);
        assert!(!private.covers(&file));

        let copy = private.make_copy(&file).unwrap();
        assert_eq!(fs::read_to_string(&copy).unwrap(), "original");
        assert_eq!(private.locate(&file).0, copy);
        assert_eq!(private.public_path(&copy), file);
        assert_eq!(private.locate(&project).0, project);
        assert!(!private.covers(&project.join("other")));

        fs::remove_file(&copy).unwrap();
        private.hide(&file);
        assert!(private.locate(&file).1.is_none());
        private.make_copy(&file).unwrap();
        assert!(!copy.exists() && file.exists());
    }
}
