//! Packs and reads whole files in gzip, as the history of runs stores them. Its checksum also
//! detects damage.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::files::{read_all, read_untrusted};

pub fn packing_into<W: Write>(destination: W) -> GzEncoder<W> {
    GzEncoder::new(destination, Compression::new(3))
}

pub fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = packing_into(Vec::new());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let packed = read_untrusted(path)?;
    read_all(GzDecoder::new(packed.as_slice()), 0)
        .with_context(|| format!("{} is damaged", path.display()))
}
