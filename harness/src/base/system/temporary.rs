//! A temporary folder that goes however samebits ends.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::remove_tree;
use super::reaper::{self, Charge, Watch};

pub struct Temporary {
    path: PathBuf,
    _watch: Watch,
}

impl Temporary {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("samebits-").tempdir();
        let path = folder
            .context("cannot create a scratch folder; check TMPDIR")?
            .keep()
            .canonicalize()?;
        Ok(Self {
            _watch: reaper::watch(Charge::Scratch(path.clone())),
            path,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = remove_tree(&self.path);
    }
}
