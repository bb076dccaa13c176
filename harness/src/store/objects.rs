//! Outputs, stored once each under their SHA-256.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::base::digest::Digest;
use crate::base::system::files::{read_untrusted, write_unsynced};
use crate::base::system::gzip;
use crate::model::record::Blobs;

pub struct Store {
    folder: PathBuf,
    /// A history has many, so they are compressed and spread over folders.
    is_packed: bool,
}

impl Store {
    pub fn in_run(run: &Path) -> Self {
        Self {
            folder: run.join("objects"),
            is_packed: false,
        }
    }

    pub fn in_history(history: &Path) -> Self {
        Self {
            folder: history.join("objects"),
            is_packed: true,
        }
    }

    pub fn path_of(&self, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        if self.is_packed {
            self.folder.join(&name[..2]).join(name + ".gz")
        } else {
            self.folder.join(name)
        }
    }

    /// A power cut can leave an empty file.
    pub fn has(&self, digest: Digest) -> bool {
        digest.is_of_nothing()
            || self
                .path_of(digest)
                .metadata()
                .is_ok_and(|file| file.len() > 0)
    }

    pub fn list(&self) -> Vec<(Digest, PathBuf)> {
        let files = walkdir::WalkDir::new(&self.folder)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let named = |path: PathBuf| Some((Digest::from_hex(path.file_stem()?.to_str()?)?, path));
        files.filter_map(|entry| named(entry.into_path())).collect()
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        match () {
            () if self.has(digest) => {}
            () if self.is_packed => write_unsynced(&self.path_of(digest), &gzip::pack(bytes)?)?,
            () => write_unsynced(&self.path_of(digest), bytes)?,
        }
        Ok(digest)
    }
}

impl Blobs for Store {
    fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        if digest.is_of_nothing() {
            return Ok(Vec::new());
        }
        let path = self.path_of(digest);
        let bytes = if self.is_packed {
            gzip::read(&path)
        } else {
            read_untrusted(&path)
        }?;
        ensure!(
            Digest::of(&bytes) == digest,
            "{} is damaged: its contents do not match its name",
            path.display()
        );
        Ok(bytes)
    }
}
