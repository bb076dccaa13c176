//! Makes an LLVM installation's programs, such as tablegen and FileCheck, runnable on the host.
//!
//! A cross build and the tests need these programs on the host. An LLVM that was unpacked into a
//! sysroot is not installed there, and would not find its libraries if it were started directly.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::system::files::{text_of, write_wrapper};
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::native;
use crate::toolchain::provision::sysroot::Sysroot;

/// Returns a folder with a script for each program of the LLVM at `prefix`. The script starts the
/// program against the libraries of `sysroot`, which must be of the host's architecture.
pub fn wrap_programs(cache: &Cache, sysroot: &Sysroot, prefix: &Path) -> Result<PathBuf> {
    let folder = cache
        .entry(Area::Builds, "llvm-tools", &identity(sysroot, prefix))?
        .folder;
    let Ok(programs) = fs::read_dir(prefix.join("bin")) else {
        return Ok(folder);
    };
    for program in programs {
        let program = program?;
        // The host's llvm-config would hand a cross build the host's libraries.
        if program.file_name() == "llvm-config" {
            continue;
        }
        if let Some(words) = native::host_command(sysroot, &program.path()) {
            write_wrapper(&folder.join(program.file_name()), &words)?;
        }
    }
    Ok(folder)
}

/// The scripts' key in the cache, which has to cover both the LLVM and the sysroot. A prefix inside
/// the sysroot already does; any other gets the sysroot's path appended.
fn identity(sysroot: &Sysroot, prefix: &Path) -> PathBuf {
    if prefix.starts_with(&sysroot.root) {
        prefix.to_owned()
    } else {
        prefix.join(text_of(&sysroot.root).trim_start_matches('/'))
    }
}
