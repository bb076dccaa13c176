//! A temporary folder that is removed however samebits ends.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::remove_tree;
use super::reaper::{Resource, Watch};

pub struct Temporary {
    path: PathBuf,
    /// The reaper, a second process, removes the folder if samebits is killed before `drop` can.
    _watch: Watch,
}

impl Temporary {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("samebits-").tempdir();
        let path = folder
            .context("cannot create a scratch folder; check TMPDIR")?
            .keep()
            .canonicalize()?;
        Ok(Self::watching(path))
    }

    /// Creates `path`, for this user alone.
    pub fn at(path: &Path) -> Result<Self> {
        let created = DirBuilder::new().mode(0o700).create(path);
        created.with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self::watching(path.to_owned()))
    }

    fn watching(path: PathBuf) -> Self {
        Self {
            _watch: Watch::new(Resource::ScratchFolder(path.clone())),
            path,
        }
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
