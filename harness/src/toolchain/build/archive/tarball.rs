//! An archive's file: a tar stream and then its SHA-256, which tar itself passes over, in gzip.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::{MANIFEST, PRODUCTS};
use crate::base::digest::Hashing;
use crate::base::limits::{self, LARGEST_UNPACKED};
use crate::base::system::files::{create_folder, write_streamed};

const HASH_LENGTH: usize = 64;

/// Without CMake's and Ninja's working files, which are most of a build folder.
pub fn products(build: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    let is_product = |entry: &walkdir::DirEntry| {
        entry.file_name() != "CMakeFiles"
            && !entry.file_name().to_string_lossy().starts_with(".ninja")
    };
    walkdir::WalkDir::new(build)
        .into_iter()
        .filter_entry(is_product)
        .flatten()
}

/// Each of `files` goes beside the manifest, under its name.
pub fn pack(
    path: &Path,
    manifest: &[u8],
    mut files: impl Iterator<Item = (PathBuf, String)>,
    build: Option<&Path>,
) -> Result<()> {
    write_streamed(path, |file| {
        let mut archive =
            tar::Builder::new(Hashing::new(GzEncoder::new(file, Compression::fast())));
        archive.follow_symlinks(false);
        let mut header = tar::Header::new_gnu();
        header.set_size(manifest.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, MANIFEST, manifest)?;
        files.try_for_each(|(file, name)| archive.append_path_with_name(file, name))?;
        if let Some(build) = build {
            products(build).try_for_each(|entry| append(&mut archive, build, &entry))?;
        }
        let mut stream = archive.into_inner()?;
        stream
            .inner
            .write_all(stream.digest().to_string().as_bytes())?;
        Ok(stream.inner.try_finish()?)
    })
}

fn append(
    archive: &mut tar::Builder<impl std::io::Write>,
    build: &Path,
    entry: &walkdir::DirEntry,
) -> Result<()> {
    let name = Path::new(PRODUCTS).join(entry.path().strip_prefix(build)?);
    if !entry.path_is_symlink() {
        return Ok(archive.append_path_with_name(entry.path(), name)?);
    }
    let link = fs::read_link(entry.path())?;
    let Ok(inside) = link.strip_prefix(build) else {
        // A link into the sources, as MLIR's Python packages have, would dangle in another checkout.
        let is_copied = link.is_absolute() && entry.path().is_file();
        return Ok(if is_copied {
            archive.append_file(name, &mut File::open(entry.path())?)
        } else {
            archive.append_path_with_name(entry.path(), name)
        }?);
    };
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    let up: PathBuf = std::iter::repeat_n("..", entry.depth() - 1).collect();
    Ok(archive.append_link(&mut header, name, Path::new(".").join(up).join(inside))?)
}

/// Says whether it ends in the hash of its contents.
pub fn unpack(path: &Path, folder: &Path) -> Result<bool> {
    create_folder(&folder.join(PRODUCTS))?;
    let mut archive = tar::Archive::new(Hashing::new(GzDecoder::new(BufReader::new(File::open(
        path,
    )?))));
    let mut size = 0u64;
    for entry in archive.entries()? {
        let mut entry = entry?;
        size = size.saturating_add(entry.size());
        ensure!(
            size <= LARGEST_UNPACKED,
            "it holds more than {}",
            limits::size(LARGEST_UNPACKED)
        );
        let name = entry.path()?.into_owned();
        let is_expected = name.starts_with(PRODUCTS)
            || (name.components().count() == 1 && entry.header().entry_type().is_file());
        ensure!(
            is_expected && entry.unpack_in(folder)?,
            "it holds {}, which is outside the build",
            name.display()
        );
    }
    // This also reaches gzip's own checksum.
    let (mut stream, mut rest) = (archive.into_inner(), Vec::new());
    (&mut stream.inner).take(1 << 20).read_to_end(&mut rest)?;
    let (padding, hash) = rest.split_at(rest.len().saturating_sub(HASH_LENGTH));
    stream.add(padding);
    Ok(hash == stream.digest().to_string().as_bytes())
}
