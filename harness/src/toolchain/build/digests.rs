//! Remembers the contents of some files, to tell later which of them were edited.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::digest::Digest;

pub type Digests = BTreeMap<PathBuf, Digest>;

/// Hashes those of `files` that can be read, and whose paths can be stored.
pub fn digests<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Digests {
    let entry = |file: &PathBuf| {
        file.to_str()?;
        Some((file.clone(), Digest::of_file(file).ok()?))
    };
    files.into_iter().filter_map(entry).collect()
}

/// The files that are gone, or have other contents now.
pub fn changed(files: &Digests) -> impl Iterator<Item = &PathBuf> {
    files
        .iter()
        .filter(|(file, digest)| Digest::of_file(file).ok() != Some(**digest))
        .map(|(file, _)| file)
}

pub fn any_changed(files: &Digests) -> bool {
    changed(files).next().is_some()
}
