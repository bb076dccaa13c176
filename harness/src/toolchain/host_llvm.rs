//! Makes the programs of a sysroot's LLVM runnable on the host.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::system::files::{text_of, write_wrapper};
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::native;
use crate::toolchain::provision::sysroot::Sysroot;

/// A folder of scripts that start the programs of the LLVM at `prefix` against a native `sysroot`'s libraries.
pub fn wrap_programs(cache: &Cache, sysroot: &Sysroot, prefix: &Path) -> Result<PathBuf> {
    let outside = (!prefix.starts_with(&sysroot.root)).then_some(&sysroot.root);
    let folder = cache
        .entry(
            Area::Builds,
            "llvm-tools",
            &outside.map_or(prefix.to_owned(), |root| {
                prefix.join(text_of(root).trim_start_matches('/'))
            }),
        )?
        .folder;
    for entry in fs::read_dir(prefix.join("bin")).into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // The host's llvm-config would hand a cross build the host's libraries.
        if let Some(words) =
            native::host_command(sysroot, &entry.path()).filter(|_| name != "llvm-config")
        {
            write_wrapper(&folder.join(name), &words)?;
        }
    }
    Ok(folder)
}
