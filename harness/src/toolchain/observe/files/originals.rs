//! The project's files behind the copies among which a case runs.
//!
//! Only the files that a command names are copied beforehand. Any other is copied when a step
//! looks for it, so that a tool which would find an optional file at the user's desk finds it here.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{UtimensatFlags, utimensat};
use nix::sys::time::{TimeSpec, TimeValLike};

use crate::base::system::files::relative;

/// Every copied input gets this time, so that any write to one shows, and the checkout's age does
/// not.
const INPUT_TIME: i64 = 1_000_000_000;
/// A file that is copied later is older. It may be an output that the user left in the project,
/// and a tool such as make must not take that for up to date.
const FETCHED_TIME: i64 = INPUT_TIME - 86_400;

pub struct Originals {
    /// The copy of `source`, in which the script starts.
    pub start: PathBuf,
    pub source: PathBuf,
    /// The highest folder of copies. It is above `start` if an input's path has `..`.
    pub top: PathBuf,
    /// Originals that a case never gets, because they change without the project changing.
    pub withheld: Vec<PathBuf>,
    /// The folder of goldens. No listing shows it, or blessing would change what it pins.
    pub unlisted: Option<PathBuf>,
}

impl Originals {
    pub fn has_room_for(&self, copy: &Path) -> bool {
        copy.starts_with(&self.top)
    }

    /// The path in the project of which `copy` would be the copy.
    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        if !self.has_room_for(copy) {
            return None;
        }
        let mut original = self.source.clone();
        for part in relative(copy, &self.start).components() {
            if part == Component::ParentDir {
                original.pop();
            } else {
                original.push(part);
            }
        }
        let is_withheld = self.withheld.iter().any(|path| original.starts_with(path));
        if is_withheld { None } else { Some(original) }
    }

    /// Makes `copy` of `original`, which is a file, a link or a folder. A folder's copy starts empty.
    pub fn copy(&self, original: &Path, copy: &Path) -> io::Result<()> {
        if original.is_symlink() {
            symlink(self.link_target(original, copy)?, copy)?;
        } else if original.is_dir() {
            return fs::create_dir(copy);
        } else {
            copy_input(original, copy)?;
        }
        set_time(copy, FETCHED_TIME)
    }

    /// A link that leads out of the copies has to lead to where the original's does.
    fn link_target(&self, original: &Path, copy: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(original)?;
        let levels_up = target
            .components()
            .filter(|part| *part == Component::ParentDir);
        let highest = copy.ancestors().nth(1 + levels_up.count());
        if highest.is_some_and(|folder| self.has_room_for(folder)) {
            Ok(target)
        } else {
            Ok(original.with_file_name(target))
        }
    }
}

/// Copies a file of the project for a case, in a form that is the same in every checkout.
pub fn copy_input(original: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(original, copy)?;
    let is_executable = fs::metadata(copy)?.permissions().mode() & 0o100 != 0;
    let mode = if is_executable { 0o755 } else { 0o644 };
    fs::set_permissions(copy, Permissions::from_mode(mode))?;
    set_time(copy, INPUT_TIME)
}

/// Whether nothing has written to `copy` since it was made.
pub fn is_as_copied(copy: &Path) -> bool {
    let has_time = |file: Metadata| {
        file.mtime_nsec() == 0 && [INPUT_TIME, FETCHED_TIME].contains(&file.mtime())
    };
    copy.symlink_metadata().is_ok_and(has_time)
}

fn set_time(path: &Path, seconds: i64) -> io::Result<()> {
    let (accessed, modified) = (TimeSpec::UTIME_OMIT, TimeSpec::seconds(seconds));
    let of_link = UtimensatFlags::NoFollowSymlink;
    Ok(utimensat(AT_FDCWD, path, &accessed, &modified, of_link)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_stands_for_the_same_relative_path_in_the_project() {
        let originals = Originals {
            start: "/case/work/_".into(),
            source: "/repository/project".into(),
            top: "/case/work".into(),
            withheld: vec!["/repository/project/.git".into()],
            unlisted: None,
        };
        for (copy, expected) in [
            ("/case/work/_", Some("/repository/project")),
            (
                "/case/work/_/in/a.opts",
                Some("/repository/project/in/a.opts"),
            ),
            ("/case/work/corpus/b", Some("/repository/corpus/b")),
            ("/case/work/_/.git/HEAD", None),
            ("/case/home/x", None),
        ] {
            let found = originals.original_of(Path::new(copy));
            assert_eq!(found.as_deref(), expected.map(Path::new), "{copy}");
        }
    }
}
