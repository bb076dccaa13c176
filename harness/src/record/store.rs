//! Outputs, stored once each under their SHA-256.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::system::files::{read_untrusted, write_unsynced};
use crate::system::gzip;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        let (mut file, mut hasher, mut buffer) = (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    /// Its first eight bytes, as a number.
    pub fn first_word(self) -> u64 {
        self.0[..8].iter().fold(0, |word, byte| word << 8 | u64::from(*byte))
    }

    pub fn is_of_nothing(self) -> bool {
        self == Self::of(b"")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        hex::FromHex::from_hex(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Where pure code gets an output's bytes from.
pub trait Blobs: Sync {
    fn get(&self, digest: Digest) -> Result<Vec<u8>>;

    fn text(&self, digest: Digest) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(digest)?).into_owned())
    }
}

pub struct Store {
    folder: PathBuf,
    /// A history has many, so they are compressed and spread over folders.
    is_packed: bool,
}

impl Store {
    pub fn in_run(run: &Path) -> Self {
        Self { folder: run.join("objects"), is_packed: false }
    }

    pub fn in_history(history: &Path) -> Self {
        Self { folder: history.join("objects"), is_packed: true }
    }

    pub fn path_of(&self, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        if self.is_packed { self.folder.join(&name[..2]).join(name + ".gz") } else { self.folder.join(name) }
    }

    /// A power cut can leave an empty file.
    pub fn has(&self, digest: Digest) -> bool {
        digest.is_of_nothing() || self.path_of(digest).metadata().is_ok_and(|file| file.len() > 0)
    }

    pub fn list(&self) -> Vec<(Digest, PathBuf)> {
        let files =
            walkdir::WalkDir::new(&self.folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let named = |path: PathBuf| Some((Digest(hex::FromHex::from_hex(path.file_stem()?.to_str()?).ok()?), path));
        files.filter_map(|entry| named(entry.into_path())).collect()
    }

    pub fn verify(&self, digests: &std::collections::BTreeSet<Digest>) -> Result<()> {
        digests.iter().try_for_each(|digest| self.get(*digest).map(drop))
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
        let bytes = if self.is_packed { gzip::read(&path) } else { read_untrusted(&path) }?;
        ensure!(Digest::of(&bytes) == digest, "{} is damaged: its contents do not match its name", path.display());
        Ok(bytes)
    }
}
