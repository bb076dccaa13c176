//! Writes files whole or not at all: into a temporary file, which is then renamed.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::create_folder;
use crate::base::text::command_line;

/// A temporary file's name is this, and then some random letters and digits.
const TEMPORARY_PREFIX: &str = ".samebits-unfinished-";
const RANDOM_CHARACTERS: usize = 6;

// Permissions, before the umask.
const PLAIN: u32 = 0o666;
const EXECUTABLE: u32 = 0o777;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Durability {
    /// The contents are on the disk before the file gets its name.
    Synced,
    /// Quicker, but a power cut can leave the file damaged.
    Unsynced,
}

/// Replaces `path`, so that it is always the old file or the new one, even after a power cut.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, PLAIN, Durability::Synced, fill_with(bytes))
}

/// Writes a report where the user asked. A device such as /dev/stdout is written to, not replaced.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_symlink() || (path.exists() && !path.is_file()) {
        return fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()));
    }
    write_atomically(path, bytes)
}

/// Like [`write_atomically`], for a file of the user's, which keeps its permissions.
pub fn rewrite_in_place(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, PLAIN, Durability::Synced, |file| {
        file.set_permissions(path.metadata()?.permissions())?;
        fill_with(bytes)(file)
    })
}

/// Like [`write_atomically`] without waiting for the disk, so a power cut can damage the file. It
/// is for files that are written afresh each time, or whose contents are verified when read.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, PLAIN, Durability::Unsynced, fill_with(bytes))
}

/// Like [`write_unsynced`], for contents that are too large to hold in memory.
pub fn stream_unsynced(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    replace(path, PLAIN, Durability::Unsynced, fill)
}

/// Like [`write_atomically`], for contents that are too large to hold in memory.
pub fn write_streamed(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    replace(path, PLAIN, Durability::Synced, fill)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, EXECUTABLE, Durability::Synced, fill_with(bytes))
}

/// Writes a script that runs `words` and its own arguments as one command.
pub fn write_wrapper(path: &Path, words: &[String]) -> Result<()> {
    write_script(path, &format!("exec {} \"$@\" ", command_line(words)))
}

/// An unchanged script keeps its time stamp, or builds that use it would run again.
pub fn write_script(path: &Path, body: &str) -> Result<()> {
    let script = format!("#!/bin/sh\n{body}\n").into_bytes();
    if fs::read(path).is_ok_and(|old| old == script) {
        return Ok(());
    }
    replace(path, EXECUTABLE, Durability::Unsynced, fill_with(&script))
}

/// Whether `path` is a file that is being written, or that was when samebits was killed.
pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some(random) = name.and_then(|name| name.strip_prefix(TEMPORARY_PREFIX)) else {
        return false;
    };
    random.len() == RANDOM_CHARACTERS && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn fill_with(bytes: &[u8]) -> impl FnOnce(&File) -> Result<()> {
    |mut file| Ok(file.write_all(bytes)?)
}

fn replace(
    path: &Path,
    mode: u32,
    durability: Durability,
    fill: impl FnOnce(&File) -> Result<()>,
) -> Result<()> {
    let folder = match path.parent() {
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    };
    create_folder(folder)?;

    let cannot_write = || format!("cannot write {}", path.display());
    let file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .rand_bytes(RANDOM_CHARACTERS)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)
        .with_context(cannot_write)?;
    fill(file.as_file()).with_context(cannot_write)?;
    if durability == Durability::Synced {
        file.as_file().sync_all().with_context(cannot_write)?;
    }
    let renamed = file.into_temp_path().persist(path);
    renamed
        .map_err(|failure| failure.error)
        .with_context(cannot_write)
}
