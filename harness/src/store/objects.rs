//! The outputs of the tools under test, stored once each under their SHA-256. Most are the same on
//! every target and in every run, so a run's record holds only the hashes.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;
use walkdir::WalkDir;

use crate::base::digest::{Digest, Hashing};
use crate::base::limits::LARGEST_FILE;
use crate::base::system::files::{open_untrusted, read_all, stream_unsynced};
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
        self.add(digest, |file| Ok(file.write_all(bytes)?))?;
        Ok(digest)
    }

    /// For an output that is too large for memory. `write` is called to hash it, and once more if it
    /// is new, which most are not.
    pub fn put_streamed(&self, write: impl Fn(&mut dyn Write) -> Result<()>) -> Result<Digest> {
        let hash_while_writing = |destination: &mut dyn Write| {
            let mut hashing = Hashing::new(destination);
            write(&mut hashing)?;
            anyhow::Ok(hashing.digest())
        };
        let digest = hash_while_writing(&mut io::sink())?;
        self.add(digest, |file| {
            ensure!(
                hash_while_writing(file)? == digest,
                "an output changed after its case had ended"
            );
            Ok(())
        })?;
        Ok(digest)
    }

    pub fn copy_from(&self, other: &Self, digest: Digest) -> Result<()> {
        self.add(digest, |file| {
            io::copy(&mut other.open(digest)?, file)?;
            Ok(())
        })
    }

    /// An error if the output is missing or damaged.
    pub fn check(&self, digest: Digest) -> Result<()> {
        io::copy(&mut self.open(digest)?, &mut io::sink())?;
        Ok(())
    }

    fn add(&self, digest: Digest, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if self.has(digest) {
            return Ok(());
        }
        stream_unsynced(&self.path_of(digest), |file| {
            let mut file = BufWriter::new(file);
            match self.layout {
                Layout::Plain => write(&mut file)?,
                Layout::Compressed => {
                    let mut encoder = gzip::packing_into(&mut file);
                    write(&mut encoder)?;
                    encoder.finish()?;
                }
            }
            Ok(file.flush()?)
        })
    }

    /// Also returns the length of its file.
    fn open_verified(&self, digest: Digest) -> Result<(Verified, u64)> {
        let path = self.path_of(digest);
        let (file, length) = open_untrusted(&path)?;
        let contents: Box<dyn Read> = match self.layout {
            Layout::Plain => Box::new(file),
            Layout::Compressed => Box::new(GzDecoder::new(file).take(LARGEST_FILE)),
        };
        let contents = Hashing::new(contents);
        Ok((
            Verified {
                contents,
                digest,
                path,
            },
            length,
        ))
    }
}

/// Reads an output, and fails at its end unless it has its hash.
struct Verified {
    contents: Hashing<Box<dyn Read>>,
    digest: Digest,
    path: PathBuf,
}

impl Read for Verified {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let reason = match self.contents.read(buffer) {
            Ok(0) if !buffer.is_empty() && self.contents.digest() != self.digest => {
                "its contents do not match its name".to_owned()
            }
            Err(error) if error.kind() != io::ErrorKind::Interrupted => error.to_string(),
            other => return other,
        };
        Err(io::Error::other(format!(
            "{} is damaged: {reason}",
            self.path.display()
        )))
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
        let (contents, length) = self.open_verified(digest)?;
        read_all(contents, length)
    }

    fn open(&self, digest: Digest) -> Result<Box<dyn BufRead>> {
        if digest.is_of_nothing() {
            return Ok(Box::new(io::empty()));
        }
        let (contents, _) = self.open_verified(digest)?;
        Ok(Box::new(BufReader::new(contents)))
    }
}
