//! Reading files within a limit, and writing them whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::limits::{self, LARGEST_FILE};
use crate::base::text::command_line;

/// Of a file that is being written. One that stays was left by a kill.
const TEMPORARY: &str = ".samebits-unfinished-";

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let length = file.metadata().map_or(0, |file| file.len());
    read_all(file, length).with_context(|| format!("cannot read {name}"))
}

/// `expected` is its length, or 0 if that is not known.
pub fn read_all(source: impl Read, expected: u64) -> Result<Vec<u8>> {
    let too_large = || {
        format!(
            "it is over {}, the most that samebits reads",
            limits::size(LARGEST_FILE)
        )
    };
    ensure!(expected <= LARGEST_FILE, too_large());
    let mut bytes = Vec::with_capacity(expected as usize);
    source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_FILE, too_large());
    Ok(bytes)
}

/// For a file from elsewhere, which may be a link to anything, or a pipe that never ends.
pub fn read_untrusted(path: &Path) -> Result<Vec<u8>> {
    let file =
        fs::symlink_metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(file.is_file(), "{} is not a plain file", path.display());
    read(path)
}

/// Enough of a file to tell how it was saved; nothing if it cannot be read.
pub fn read_start(path: &Path) -> Vec<u8> {
    File::open(path)
        .ok()
        .and_then(|file| read_all(file.take(64 << 10), 0).ok())
        .unwrap_or_default()
}

pub fn is_temporary(path: &Path) -> bool {
    let name = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_prefix(TEMPORARY));
    name.is_some_and(|rest| {
        rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Whether the disk that holds `path` has less than `room` for this user, or no room for another file.
pub fn is_disk_full(path: &Path, room: u64) -> bool {
    nix::sys::statvfs::statvfs(path).is_ok_and(|disk| {
        // Some file systems count neither.
        let looks_full = disk.blocks() > 0
            && disk.blocks_available().saturating_mul(disk.fragment_size()) < room;
        (looks_full && !can_allocate(path, room)) || (disk.files() > 0 && disk.files_free() == 0)
    })
}

/// No count says how much of a disk's reserve this user may have.
fn can_allocate(folder: &Path, room: u64) -> bool {
    let file = tempfile::tempfile_in(folder);
    file.is_ok_and(|file| {
        room.try_into()
            .is_ok_and(|room| nix::fcntl::posix_fallocate(file, 0, room).is_ok())
    })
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

/// Like [`write_atomically`], for what is too large to hold.
pub fn write_streamed(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    replace_by(path, 0o666, true, fill)
}

fn replace(path: &Path, bytes: &[u8], mode: u32, sync: bool) -> Result<()> {
    replace_by(path, mode, sync, |mut file| Ok(file.write_all(bytes)?))
}

fn replace_by(
    path: &Path,
    mode: u32,
    sync: bool,
    fill: impl FnOnce(&File) -> Result<()>,
) -> Result<()> {
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    create_folder(folder)?;
    let attempt = || -> Result<()> {
        let file = tempfile::Builder::new()
            .prefix(TEMPORARY)
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        fill(file.as_file())?;
        if sync {
            file.as_file().sync_all()?;
        }
        Ok(file
            .into_temp_path()
            .persist(path)
            .map_err(|failure| failure.error)?)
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
    let shared = path
        .components()
        .zip(folder.components())
        .take_while(|(a, b)| a == b)
        .count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}

/// `path` as text. Every root is checked to be UTF-8 where it enters, so nothing is lost.
pub fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn require_utf8(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("the path {} is not UTF-8; rename it", path.display()))
}
