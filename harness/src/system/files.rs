//! Writing files whole or not at all.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::text::command_line;

pub const LARGEST_UNTRUSTED: u64 = 1 << 30;

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// For a file from elsewhere, which may be a link to anything, a pipe that never ends, or larger than memory.
pub fn read_untrusted(path: &Path) -> Result<Vec<u8>> {
    let file = fs::symlink_metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    anyhow::ensure!(file.is_file(), "{} is not a plain file", path.display());
    anyhow::ensure!(file.len() <= LARGEST_UNTRUSTED, "{} is over {} GiB", path.display(), LARGEST_UNTRUSTED >> 30);
    read(path)
}

/// Replaces `path`, so that it is always the old file or the new one, even after a power cut.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o666, true)
}

/// Like [`write_atomically`] without waiting for the disk, for files whose readers check them.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o666, false)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o777, true)
}

/// Writes a script that runs `words` and its own arguments as one command.
pub fn write_wrapper(path: &Path, words: &[String]) -> Result<()> {
    write_script(path, &format!("exec {} \"$@\" ", command_line(words)))
}

/// An unchanged script keeps its time stamp, or builds that use it would run again.
pub fn write_script(path: &Path, body: &str) -> Result<()> {
    let script = format!("#!/bin/sh\n{body}\n");
    if fs::read(path).is_ok_and(|old| old == script.as_bytes()) {
        return Ok(());
    }
    replace(path, script.as_bytes(), 0o777, false)
}

fn replace(path: &Path, bytes: &[u8], mode: u32, sync: bool) -> Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    create_folder(folder)?;
    let attempt = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .prefix(".samebits-")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        file.write_all(bytes)?;
        if sync {
            file.as_file().sync_all()?;
        }
        Ok(file.into_temp_path().persist(path)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a folder if it is there, along with any read-only folders inside it.
pub fn remove_tree(path: &Path) -> Result<()> {
    if fs::remove_dir_all(path).is_ok() || !path.exists() {
        return Ok(());
    }
    make_writable(path);
    fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))
}

fn make_writable(folder: &Path) {
    // Whatever fails here fails again, and is reported, when the tree is removed.
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

/// `path` as seen from `folder`, with `..` where needed. Both are absolute.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

/// `path` as text. Every root is checked to be UTF-8 where it enters, so nothing is lost.
pub fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn require_utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {} is not UTF-8; rename it", path.display()))
}
