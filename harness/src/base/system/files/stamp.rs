//! What the file system says of a path, which shows any change without reading the file.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

#[derive(Clone, PartialEq, Eq)]
pub enum Stamp {
    /// Also if a folder on the way may not be entered.
    Absent,
    File(Version),
    Folder(Version),
    Link(PathBuf),
    /// A pipe, a socket or a device.
    Special,
}

/// A program can set a file's time of modification, but not that of its last change of status.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Version {
    device: u64,
    inode: u64,
    pub size: u64,
    pub mode: u32,
    modified: (i64, i64),
    /// Seconds since 1970, and nanoseconds.
    pub changed: (i64, i64),
}

impl Stamp {
    /// A link at the end of `path` is not followed.
    pub fn of(path: &Path) -> Self {
        let Ok(file) = path.symlink_metadata() else {
            return Self::Absent;
        };
        if file.is_file() {
            Self::File(Version::of(&file))
        } else if file.is_dir() {
            Self::Folder(Version::of(&file))
        } else if file.is_symlink() {
            fs::read_link(path).map_or(Self::Absent, Self::Link)
        } else {
            Self::Special
        }
    }
}

impl Version {
    fn of(file: &Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.size(),
            mode: file.mode(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}
