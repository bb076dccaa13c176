//! Whole files in gzip, whose checksum also tells a damaged one.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::files::{LARGEST_UNTRUSTED, read_untrusted};

pub fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let (packed, mut bytes) = (read_untrusted(path)?, Vec::new());
    let unpacked = GzDecoder::new(packed.as_slice()).take(LARGEST_UNTRUSTED + 1).read_to_end(&mut bytes);
    unpacked.with_context(|| format!("{} is damaged", path.display()))?;
    ensure!(bytes.len() as u64 <= LARGEST_UNTRUSTED, "{} holds over {} GiB", path.display(), LARGEST_UNTRUSTED >> 30);
    Ok(bytes)
}
