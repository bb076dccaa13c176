//! Reads whole files, up to a limit on their size, so that a runaway output cannot exhaust memory.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::limits::{self, LARGEST_FILE};

const START_LENGTH: u64 = 64 << 10;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).with_context(|| cannot_read(path))?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    read_all(file, length).with_context(|| cannot_read(path))
}

/// Like [`read`], but refuses all except a plain file. It is for a file from elsewhere, such as a
/// CI artifact, which may be a link to anything, or a pipe that never ends.
pub fn read_untrusted(path: &Path) -> Result<Vec<u8>> {
    let (file, length) = open_untrusted(path)?;
    read_all(file, length).with_context(|| cannot_read(path))
}

/// The file that [`read_untrusted`] would read, and its length.
pub fn open_untrusted(path: &Path) -> Result<(File, u64)> {
    let metadata = fs::symlink_metadata(path).with_context(|| cannot_read(path))?;
    ensure!(metadata.is_file(), "{} is not a plain file", path.display());
    check_length(metadata.len()).with_context(|| cannot_read(path))?;
    Ok((
        File::open(path).with_context(|| cannot_read(path))?,
        metadata.len(),
    ))
}

/// Enough of a file to tell its encoding and line endings; nothing if it cannot be read.
pub fn read_start(path: &Path) -> Vec<u8> {
    let Ok(file) = File::open(path) else {
        return Vec::new();
    };
    read_all(file.take(START_LENGTH), 0).unwrap_or_default()
}

/// `expected_length` is 0 if it is not known.
pub fn read_all(source: impl Read, expected_length: u64) -> Result<Vec<u8>> {
    check_length(expected_length)?;
    let mut bytes = Vec::with_capacity(expected_length as usize);
    source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    check_length(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_length(length: u64) -> Result<()> {
    ensure!(
        length <= LARGEST_FILE,
        "it is over {}, the most that samebits reads",
        limits::size(LARGEST_FILE)
    );
    Ok(())
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
