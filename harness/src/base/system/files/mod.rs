//! Works with files, folders and paths, with errors that name the path.

mod disk;
mod reading;
mod stamp;
mod writing;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

pub use disk::is_disk_full;
pub use reading::{open_untrusted, read, read_all, read_start, read_untrusted};
pub use stamp::{Stamp, Version};
pub use writing::{
    is_temporary, rewrite_in_place, stream_unsynced, write_atomically, write_executable,
    write_output, write_script, write_streamed, write_unsynced, write_wrapper,
};

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Removes a folder if it is there, along with any read-only folders inside it.
pub fn remove_tree(path: &Path) -> Result<()> {
    if fs::remove_dir_all(path).is_ok() || !path.exists() {
        return Ok(());
    }
    make_writable(path);
    fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))
}

/// Errors are ignored: whatever fails here fails again, and is reported, when the tree is removed.
fn make_writable(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

/// `path` as seen from `folder`, with `..` where needed. Both are absolute.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(folder.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let down = path.components().skip(shared);
    up.chain(down).collect()
}

/// `path` as text. Nothing is lost, because the folders below which samebits works have passed
/// [`require_utf8`].
pub fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn require_utf8(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("the path {} is not UTF-8; rename it", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_goes_up_to_the_shared_folder() {
        for (path, folder, expected) in [
            ("/a/b/c", "/a", "b/c"),
            ("/a/b", "/a/c/d", "../../b"),
            ("/ab", "/a", "../ab"),
            ("/a", "/a", ""),
        ] {
            let found = relative(Path::new(path), Path::new(folder));
            assert_eq!(found, Path::new(expected));
        }
    }
}
