//! Reads the outputs and files that a case wrote, within limits on size, so that a runaway tool
//! cannot exhaust samebits's memory.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::base::limits::{self, LARGEST_FILE, LARGEST_SHOWN};
use crate::base::system::files::read;

pub fn read_whole(path: &Path) -> Result<Vec<u8>> {
    if checked_length(path)? == 0 {
        return Ok(Vec::new());
    }
    read(path)
}

/// For output that is only shown. Of a very long one, just the start and the end are kept.
pub fn read_abridged(path: &Path) -> Result<Vec<u8>> {
    const HALF: usize = LARGEST_SHOWN / 2;
    let left_out = checked_length(path)?.saturating_sub(LARGEST_SHOWN as u64);
    if left_out == 0 {
        return read_whole(path);
    }
    let file = File::open(path)?;
    let mut start = vec![0; HALF];
    let mut end = vec![0; HALF];
    file.read_exact_at(&mut start, 0)?;
    file.read_exact_at(&mut end, HALF as u64 + left_out)?;
    let gap = format!("\n[{left_out} bytes left out]\n");
    Ok([start, gap.into_bytes(), end].concat())
}

/// A stream to which nothing was written has no file, and its length is 0.
pub fn checked_length(path: &Path) -> Result<u64> {
    let length = match fs::metadata(path) {
        Ok(file) if file.is_file() => file.len(),
        _ => 0,
    };
    ensure!(
        length < LARGEST_FILE,
        "it wrote more than {} to {}; make the case smaller, or stop its loop",
        limits::size(LARGEST_FILE),
        path.file_name().unwrap_or_default().display()
    );
    Ok(length)
}
