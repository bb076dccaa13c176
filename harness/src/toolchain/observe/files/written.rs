//! The files that a step may have written, and the copies that are kept of them when it ends.
//!
//! Only the opening of a file is observed, and not whether that succeeded or anything was written.
//! So each file is a candidate, and what is there at the step's end decides.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use walkdir::WalkDir;

use super::private::PrivateFiles;
use crate::base::digest::Digest;
use crate::base::limits::LARGEST_FILE;

/// What was in a file before the step came to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Before {
    Nothing,
    /// If it still has these, the step did not write it.
    Contents(Digest),
    /// It is a shared log, of which only the rest is this step's.
    Length(u64),
}

impl Before {
    pub fn contents_of(file: &Path) -> Self {
        Digest::of_file(file).map_or(Self::Nothing, Self::Contents)
    }

    pub fn length_of(file: &Path) -> Self {
        fs::metadata(file).map_or(Self::Nothing, |file| Self::Length(file.len()))
    }
}

/// In the order in which the step first came to them.
#[derive(Default)]
pub struct Candidates(IndexMap<PathBuf, Before>);

/// A candidate that turned out to be output.
pub struct Output {
    pub path: PathBuf,
    real: PathBuf,
    /// Where the step's part of it begins.
    start: u64,
}

impl Candidates {
    /// `before` may have to read the file, so it is called only when needed.
    pub fn add(&mut self, path: &Path, before: impl FnOnce() -> Before) {
        if !self.0.contains_key(path) {
            self.0.insert(path.to_owned(), before());
        }
    }

    /// For a file that the step empties or replaces. It is output even if it ends as it began.
    pub fn add_replaced(&mut self, path: &Path) {
        self.0.insert(path.to_owned(), Before::Nothing);
    }

    /// Those that exist and have changed. A folder was moved there, so all of its files count.
    pub fn into_outputs(self, private: &PrivateFiles) -> Vec<Output> {
        let mut outputs = IndexMap::new();
        for (path, before) in self.0 {
            let (root, _) = private.locate(&path);
            let start = match before {
                Before::Contents(_) if Before::contents_of(&root) == before => continue,
                Before::Length(length) => length,
                _ => 0,
            };
            let walk = WalkDir::new(root).follow_root_links(false);
            for entry in walk.sort_by_file_name().into_iter().flatten() {
                if entry.file_type().is_file() || entry.path_is_symlink() {
                    let real = entry.into_path();
                    let path = private.public_path(&real);
                    outputs.insert(path.clone(), Output { path, real, start });
                }
            }
        }
        outputs.into_values().collect()
    }
}

impl Output {
    /// Writes its contents to `copy`. Of a file past the limit, that is just enough to be refused.
    pub fn keep(&self, copy: &Path) -> io::Result<()> {
        if let Ok(target) = fs::read_link(&self.real) {
            return fs::write(copy, describe_link(&target));
        }
        let mut file = File::open(&self.real)?;
        file.seek(SeekFrom::Start(self.start))?;
        io::copy(&mut file.take(LARGEST_FILE), &mut File::create(copy)?)?;
        Ok(())
    }
}

/// Whether the last name in `path` could hold a process id, a time, or the six random characters of
/// `mkstemp`. If not, it is the same in each run, and tells more than the file's place in an order.
pub fn may_be_random(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    pattern!("[0-9]|[A-Za-z_]{6}").is_match(&name)
}

/// What is compared of a symbolic link.
pub fn describe_link(target: &Path) -> String {
    format!("a link to {}\n", target.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_left_and_has_changed_is_output() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let mut candidates = Candidates::default();
        for name in ["untouched", "edited", "rewritten", "log"] {
            fs::write(path(name), "old\n").unwrap();
        }
        for name in ["untouched", "edited", "rewritten"] {
            candidates.add(&path(name), || Before::contents_of(&path(name)));
        }
        candidates.add(&path("log"), || Before::length_of(&path("log")));
        for name in ["rewritten", "removed", "moved"] {
            candidates.add_replaced(&path(name));
        }
        fs::write(path("edited"), "new\n").unwrap();
        fs::write(path("log"), "old\nmore\n").unwrap();
        fs::create_dir(path("moved")).unwrap();
        fs::write(path("moved/inner"), "inner\n").unwrap();

        let mut found = Vec::new();
        for output in candidates.into_outputs(&PrivateFiles::new(path("private"))) {
            output.keep(&path("copy")).unwrap();
            found.push((output.path, fs::read_to_string(path("copy")).unwrap()));
        }
        let expected = [
            ("edited", "new\n"),
            ("rewritten", "old\n"),
            ("log", "more\n"),
            ("moved/inner", "inner\n"),
        ];
        assert_eq!(
            found,
            expected.map(|(name, text)| (path(name), text.to_owned()))
        );
    }
}
