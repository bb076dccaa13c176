//! How code that does no I/O reads a run's outputs.

use anyhow::Result;

use crate::base::digest::Digest;

/// Where pure code gets an output's bytes from.
pub trait Blobs: Sync {
    fn get(&self, digest: Digest) -> Result<Vec<u8>>;

    fn text(&self, digest: Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(digest)?).into_owned())
    }
}
