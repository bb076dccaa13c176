//! How code that does no I/O reads a run's outputs.

use std::io::{BufRead, Cursor};

use anyhow::Result;

use crate::base::digest::Digest;

/// Gives an output's bytes by their hash, which is all that a record holds of them.
pub trait Blobs: Sync {
    fn get(&self, digest: Digest) -> Result<Vec<u8>>;

    /// For an output that need not be in memory all at once.
    fn open(&self, digest: Digest) -> Result<Box<dyn BufRead>> {
        Ok(Box::new(Cursor::new(self.get(digest)?)))
    }

    fn text(&self, digest: Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(digest)?).into_owned())
    }
}
