//! Reads and parses the listed files, and notes those that cannot be.

use std::cmp::Reverse;
use std::fs::File as OpenFile;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::analysis::scan::{File, Unparsed};
use crate::base::limits::LARGEST_SCANNED;
use crate::base::system::files::{relative, text_of};
use crate::base::system::process::in_parallel;
use crate::base::text::is_binary;
use crate::base::text::saved::{self, Form};
use crate::model::hazard::{Hazard, Refusal};
use crate::project::sources::Listing;

pub struct Sources {
    /// In the order of their paths.
    pub loaded: Vec<Loaded>,
    /// Of those that were named.
    pub unread: Vec<Unread>,
    /// By the path that hazards have.
    positions: HashMap<String, usize>,
}

pub struct Loaded {
    pub path: PathBuf,
    pub file: File,
    is_named: bool,
    /// Whether its text is the very bytes on the disk, and so can be edited and written back.
    is_verbatim: bool,
}

#[derive(Clone)]
pub struct Unread {
    pub file: String,
    pub cause: Cause,
}

#[derive(Clone)]
pub enum Cause {
    System(String),
    Binary,
    Unparsed(Unparsed),
}

impl Sources {
    pub fn read(listing: &Listing, current: &Path, jobs: usize) -> Self {
        let mut paths: Vec<&PathBuf> = listing.files.iter().collect();
        // A large file that started last would leave the other cores idle.
        paths.sort_by_cached_key(|path| {
            Reverse(path.metadata().map_or(0, |metadata| metadata.len()))
        });
        let load = |path: &&PathBuf| {
            let bytes =
                read_start(path).map_err(|error| Cause::System(error.kind().to_string()))?;
            Loaded::of(path, current, bytes)
        };
        let results = in_parallel(&paths, jobs, load);
        let unread_at = |path: &Path, cause| Unread {
            file: text_of(&relative(path, current)),
            cause,
        };
        let unlisted = listing.unlisted.iter();
        let mut unread: Vec<Unread> = unlisted
            .map(|(folder, error)| unread_at(folder, Cause::System(error.clone())))
            .collect();
        let mut loaded = Vec::new();
        for (path, result) in paths.into_iter().zip(results) {
            let is_named = listing.is_named(path);
            match result {
                Ok(file) => loaded.push(Loaded { is_named, ..file }),
                Err(cause) if is_named => unread.push(unread_at(path, cause)),
                Err(_) => {}
            }
        }
        loaded.sort_by(|a, b| a.path.cmp(&b.path));
        unread.sort_by(|a, b| a.file.cmp(&b.file));
        let names = loaded.iter().map(|loaded| loaded.file.source.path.clone());
        Self {
            positions: names.zip(0..).collect(),
            loaded,
            unread,
        }
    }

    pub fn named(&self) -> impl Iterator<Item = &Loaded> {
        self.loaded.iter().filter(|loaded| loaded.is_named)
    }

    pub fn find(&self, file: &str) -> Option<&Loaded> {
        self.loaded.get(*self.positions.get(file)?)
    }

    pub fn replace(&mut self, file: File) {
        if let Some(position) = self.positions.get(&file.source.path) {
            self.loaded[*position].file = file;
        }
    }

    pub fn refuse_unwritable(&self, hazard: &mut Hazard) {
        let mut edited = hazard.fix.iter().flatten().map(|edit| &edit.file);
        if let Some(file) =
            edited.find(|file| !self.find(file).is_some_and(|loaded| loaded.is_verbatim))
        {
            hazard.fix = Err(Refusal::Encoding(file.clone()));
        }
    }
}

impl Loaded {
    pub fn of(path: &Path, current: &Path, bytes: Vec<u8>) -> Result<Self, Cause> {
        if bytes.len() > LARGEST_SCANNED {
            return Err(Cause::Unparsed(Unparsed::TooLarge));
        }
        let is_recoded = matches!(Form::of(&bytes), Some(Form::Utf16 | Form::Cr));
        let plain = if is_recoded {
            saved::plain(&bytes)
        } else {
            (&bytes).into()
        };
        if is_binary(&plain) {
            return Err(Cause::Binary);
        }
        let text = String::from_utf8_lossy(&plain).into_owned();
        Ok(Self {
            is_verbatim: text.as_bytes() == bytes,
            file: File::parse(text_of(&relative(path, current)), text_of(path), text)
                .map_err(Cause::Unparsed)?,
            path: path.to_owned(),
            is_named: false,
        })
    }
}

/// Enough to tell that a file is too large.
fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    OpenFile::open(path)?
        .take(LARGEST_SCANNED as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
