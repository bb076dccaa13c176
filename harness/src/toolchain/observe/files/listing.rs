//! Lists a folder whose contents are in several places: on the host, among the case's private
//! files, and among the project's files that have not been copied yet.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;

use super::fetching;
use crate::toolchain::observe::context::Context;

/// In a `dirent64`: the inode, the offset, the record's length and the type.
const HEADER_LENGTH: usize = 8 + 8 + 2 + 1;

pub struct Entry {
    inode: u64,
    /// One of the `DT_` values.
    kind: u8,
}

pub type Entries = BTreeMap<OsString, Entry>;

/// What the caller should find in `folder`.
pub fn entries(context: &Context<'_>, folder: &Path) -> Entries {
    let private = &context.state.private;
    let mut entries = Entries::new();
    if let Some(original) = fetching::original_for(context, folder) {
        let originals = fetching::originals(context);
        let unlisted = originals.and_then(|originals| originals.unlisted.as_ref());
        entries = read(&original);
        entries.retain(|name, _| {
            let original = fetching::original_for(context, &folder.join(name));
            original.is_some() && original.as_ref() != unlisted
        });
    }
    let mut on_host = read(folder);
    on_host.retain(|name, _| !private.is_hidden(&folder.join(name)));
    entries.extend(on_host);
    entries.extend(read(&private.copy_path(folder)));
    entries
}

/// Notes that the names in `folder` matter to the case, with those that the project adds to them.
pub fn trace(context: &mut Context<'_>, folder: &Path) {
    let original = fetching::originals(context).and_then(|all| all.original_of(folder));
    context.trace(|footprint| {
        footprint.note_listing(folder);
        if let Some(original) = original {
            footprint.note_listing(&original);
        }
    });
}

fn read(folder: &Path) -> Entries {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    listed
        .map(|entry| {
            let kind = entry.file_type().map_or(libc::DT_UNKNOWN, type_code);
            let inode = entry.ino();
            (entry.file_name(), Entry { inode, kind })
        })
        .collect()
}

fn type_code(kind: FileType) -> u8 {
    if kind.is_dir() {
        libc::DT_DIR
    } else if kind.is_file() {
        libc::DT_REG
    } else if kind.is_symlink() {
        libc::DT_LNK
    } else {
        libc::DT_UNKNOWN
    }
}

/// The listings that threads are in the middle of. The kernel's position in such a folder never
/// moves, so what is left to hand out is kept here.
#[derive(Default)]
pub struct Listings(HashMap<Reader, Entries>);

#[derive(PartialEq, Eq, Hash)]
pub struct Reader {
    pub thread: i32,
    pub descriptor: i32,
    pub folder: PathBuf,
}

impl Listings {
    pub fn has_begun(&self, reader: &Reader) -> bool {
        self.0.contains_key(reader)
    }

    pub fn begin(&mut self, reader: Reader, mut entries: Entries) {
        for name in [".", ".."] {
            let kind = libc::DT_DIR;
            entries.insert(name.into(), Entry { inode: 1, kind });
        }
        self.0.insert(reader, entries);
    }

    /// For a thread that opens `folder` anew, and may not have read it to the end before.
    pub fn abandon(&mut self, thread: i32, folder: &Path) {
        self.0
            .retain(|reader, _| reader.thread != thread || reader.folder != folder);
    }

    pub fn rewind(&mut self, thread: i32, descriptor: i32) {
        self.0
            .retain(|reader, _| reader.thread != thread || reader.descriptor != descriptor);
    }

    /// The next records, as `getdents64` gives them. After an empty answer the listing is over.
    pub fn next(&mut self, reader: &Reader, room: usize) -> Result<Vec<u8>, Errno> {
        let Some(left) = self.0.get_mut(reader).filter(|left| !left.is_empty()) else {
            self.0.remove(reader);
            return Ok(Vec::new());
        };
        let mut records = Vec::new();
        while let Some(first) = left.first_entry() {
            let record = record(first.key(), first.get());
            if records.len() + record.len() > room {
                break;
            }
            records.extend(record);
            first.remove();
        }
        if records.is_empty() {
            return Err(Errno::EINVAL);
        }
        Ok(records)
    }
}

fn record(name: &OsStr, entry: &Entry) -> Vec<u8> {
    let length = (HEADER_LENGTH + name.len() + 1).next_multiple_of(8);
    let mut record = Vec::with_capacity(length);
    record.extend(entry.inode.to_ne_bytes());
    record.extend(0_u64.to_ne_bytes());
    record.extend((length as u16).to_ne_bytes());
    record.push(entry.kind);
    record.extend(name.as_bytes());
    record.resize(length, 0);
    record
}
