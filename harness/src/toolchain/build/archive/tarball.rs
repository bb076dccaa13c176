//! The file of an archive, which is one target's build packed for another machine. Inside gzip
//! there is a tar stream and then its SHA-256, which tar ignores.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use walkdir::{DirEntry, WalkDir};

use super::llvm::{self, LlvmFolders};
use crate::base::digest::Hashing;
use crate::base::limits::{self, LARGEST_UNPACKED};
use crate::base::system::files::{create_folder, write_streamed};

/// The manifest's name in the archive.
pub const MANIFEST: &str = "samebits-build.json";
/// The build folder's name in the archive.
pub const PRODUCTS: &str = "build";

/// In hexadecimal digits.
const CHECKSUM_LENGTH: usize = 64;
/// The most that is read after the last entry, where only padding and the checksum should be.
const LONGEST_TRAILER: u64 = 1 << 20;

#[derive(PartialEq, Eq)]
pub enum Checksum {
    Matches,
    MissingOrWrong,
}

/// What is in `build`, without CMake's and Ninja's working files, which are most of it.
pub fn products(build: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_product = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != "CMakeFiles" && !name.starts_with(".ninja")
    };
    WalkDir::new(build)
        .into_iter()
        .filter_entry(is_product)
        .flatten()
}

/// Each of `attachments` is a file and the name that it gets beside the manifest.
pub fn pack(
    path: &Path,
    manifest: &[u8],
    attachments: &[(PathBuf, String)],
    build: Option<&Path>,
    llvm: Option<&LlvmFolders>,
) -> Result<()> {
    write_streamed(path, |file| {
        let gzip = GzEncoder::new(file, Compression::fast());
        let mut archive = tar::Builder::new(Hashing::new(gzip));
        archive.follow_symlinks(false);
        let mut header = tar::Header::new_gnu();
        header.set_size(manifest.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, MANIFEST, manifest)?;
        for (attachment, name) in attachments {
            archive.append_path_with_name(attachment, name)?;
        }
        if let Some(build) = build {
            for entry in products(build) {
                append(&mut archive, PRODUCTS, build, &entry)?;
            }
        }
        for (name, prefix) in llvm.map(LlvmFolders::by_name).unwrap_or_default() {
            for entry in llvm::files_for_running(prefix) {
                append(&mut archive, name, prefix, &entry)?;
            }
        }
        let mut stream = archive.into_inner()?;
        let checksum = stream.digest().to_string();
        stream.inner.write_all(checksum.as_bytes())?;
        Ok(stream.inner.try_finish()?)
    })
}

/// Appends an entry of `folder`, which is called `folder_name` in the archive. Absolute links would
/// dangle on another machine, so they become relative links or copies.
fn append(
    archive: &mut tar::Builder<impl Write>,
    folder_name: &str,
    folder: &Path,
    entry: &DirEntry,
) -> Result<()> {
    let path = entry.path();
    let name = Path::new(folder_name).join(path.strip_prefix(folder)?);
    if !entry.path_is_symlink() {
        return Ok(archive.append_path_with_name(path, name)?);
    }
    let destination = fs::read_link(path)?;
    if let Ok(inside) = destination.strip_prefix(folder) {
        let up_to_folder: PathBuf = iter::repeat_n("..", entry.depth() - 1).collect();
        let relative = Path::new(".").join(up_to_folder).join(inside);
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        archive.append_link(&mut header, name, relative)?;
    } else if destination.is_absolute() && path.is_file() {
        // MLIR's Python packages have such links into the sources.
        archive.append_file(name, &mut File::open(path)?)?;
    } else {
        archive.append_path_with_name(path, name)?;
    }
    Ok(())
}

pub fn unpack(path: &Path, folder: &Path) -> Result<Checksum> {
    create_folder(&folder.join(PRODUCTS))?;
    let gzip = GzDecoder::new(BufReader::new(File::open(path)?));
    let mut archive = tar::Archive::new(Hashing::new(gzip));
    let mut total_size = 0u64;
    for entry in archive.entries()? {
        let mut entry = entry?;
        total_size = total_size.saturating_add(entry.size());
        ensure!(
            total_size <= LARGEST_UNPACKED,
            "it holds more than {}",
            limits::size(LARGEST_UNPACKED)
        );
        let name = entry.path()?.into_owned();
        let is_top_level_file =
            name.components().count() == 1 && entry.header().entry_type().is_file();
        let folders = [PRODUCTS, llvm::TARGET, llvm::HOST];
        let is_expected = is_top_level_file || folders.iter().any(|known| name.starts_with(known));
        ensure!(
            is_expected && entry.unpack_in(folder)?,
            "it holds {}, which is outside the build",
            name.display()
        );
    }
    read_checksum(archive.into_inner())
}

/// Reads what follows the last entry. Reaching the end also makes gzip verify its own CRC.
fn read_checksum(mut stream: Hashing<impl Read>) -> Result<Checksum> {
    let mut trailer = Vec::new();
    (&mut stream.inner)
        .take(LONGEST_TRAILER)
        .read_to_end(&mut trailer)?;
    let (padding, checksum) = trailer.split_at(trailer.len().saturating_sub(CHECKSUM_LENGTH));
    stream.add(padding);
    if checksum == stream.digest().to_string().as_bytes() {
        Ok(Checksum::Matches)
    } else {
        Ok(Checksum::MissingOrWrong)
    }
}
