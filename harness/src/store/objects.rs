//! The outputs of the tools under test, stored once each under their SHA-256. Most are the same on
//! every target and in every run, so a run's record holds only the hashes.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::base::digest::Digest;
use crate::base::system::files::{read_untrusted, write_unsynced};
use crate::base::system::gzip;
use crate::model::record::Blobs;

/// The store's folder, in a run and in a history.
pub(super) const OBJECTS: &str = "objects";

pub struct Store {
    folder: PathBuf,
    layout: Layout,
}

#[derive(Clone, Copy)]
enum Layout {
    /// `HASH`, with the output as it is.
    Plain,
    /// `HA/HASH.gz`. A history has many outputs, so they are compressed and spread over folders.
    Compressed,
}

impl Store {
    pub fn in_run(run: &Path) -> Self {
        Self {
            folder: run.join(OBJECTS),
            layout: Layout::Plain,
        }
    }

    pub fn in_history(history: &Path) -> Self {
        Self {
            folder: history.join(OBJECTS),
            layout: Layout::Compressed,
        }
    }

    pub fn path_of(&self, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        match self.layout {
            Layout::Plain => self.folder.join(name),
            Layout::Compressed => self.folder.join(&name[..2]).join(name + ".gz"),
        }
    }

    /// The empty output needs no file. An empty file counts as absent, as a power cut can leave
    /// one.
    pub fn has(&self, digest: Digest) -> bool {
        if digest.is_of_nothing() {
            return true;
        }
        let metadata = self.path_of(digest).metadata();
        metadata.is_ok_and(|file| file.len() > 0)
    }

    /// Every stored output, with its file.
    pub fn list(&self) -> Vec<(Digest, PathBuf)> {
        let mut objects = Vec::new();
        for entry in WalkDir::new(&self.folder).into_iter().flatten() {
            if entry.file_type().is_file()
                && let Some(digest) = digest_in_name(entry.path())
            {
                objects.push((digest, entry.into_path()));
            }
        }
        objects
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        if !self.has(digest) {
            let path = self.path_of(digest);
            match self.layout {
                Layout::Plain => write_unsynced(&path, bytes)?,
                Layout::Compressed => write_unsynced(&path, &gzip::pack(bytes)?)?,
            }
        }
        Ok(digest)
    }
}

fn digest_in_name(path: &Path) -> Option<Digest> {
    Digest::from_hex(path.file_stem()?.to_str()?)
}

impl Blobs for Store {
    fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        if digest.is_of_nothing() {
            return Ok(Vec::new());
        }
        let path = self.path_of(digest);
        let bytes = match self.layout {
            Layout::Plain => read_untrusted(&path)?,
            Layout::Compressed => gzip::read(&path)?,
        };
        ensure!(
            Digest::of(&bytes) == digest,
            "{} is damaged: its contents do not match its name",
            path.display()
        );
        Ok(bytes)
    }
}
