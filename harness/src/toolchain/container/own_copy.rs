//! A copy of this samebits that starts in any image of the host's architecture.
//!
//! A binary from `cargo install` needs the host's C library, which may be newer than the image's.
//! So the host's loader and libraries are copied too, and a second copy of the binary is pointed
//! at them. A script that calls the loader would not do, because samebits starts its own file
//! again for every step, and knows its role by the path.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::elf::{DT_RPATH, DT_RUNPATH, DT_SONAME};
use object::{Object, ObjectSection};

use crate::base::system::files::{create_folder, read, write_executable};
use crate::base::system::process::ask;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::store::cache::{Area, Cache};

/// Where the copies are in a container. `build.rs` leaves this text in the binary, as its soname.
pub const FOLDER: &str = env!("SAMEBITS_FOLDER_IN_CONTAINER");
/// The binary as it is, which uses the image's libraries.
pub const UNCHANGED: &str = "samebits";
/// The binary that uses the host's libraries.
pub const PORTABLE: &str = "samebits-portable";
/// Its path has to fit in the place of the usual loader's.
const LOADER: &str = "ld";

pub fn in_container(file: &str) -> PathBuf {
    Path::new(FOLDER).join(file)
}

/// The folder to mount at [`FOLDER`].
pub fn provide(cache: &Cache) -> Result<PathBuf> {
    let own_file = std::env::current_exe()?;
    let libraries = libraries_of(&own_file)?;
    let mut identity = Vec::new();
    for file in libraries.iter().map(|(_, path)| path).chain([&own_file]) {
        let metadata = fs::metadata(file)?;
        identity.push((file, metadata.len(), metadata.modified()?));
    }
    let entry = cache.shared_entry(Area::Builds, "samebits", &identity)?;
    entry.make_once("samebits's copy for containers", |folder| {
        create_folder(folder)?;
        let mut binary = read(&own_file)?;
        write_executable(&folder.join(UNCHANGED), &binary)?;
        point_at_copied_libraries(&mut binary).context(
            "this samebits cannot be made to start in a container; use a release's static binary",
        )?;
        write_executable(&folder.join(PORTABLE), &binary)?;
        for (name, path) in &libraries {
            write_executable(&folder.join(name), &read(path)?)?;
        }
        Ok(())
    })?;
    Ok(entry.folder)
}

/// The name that each of `program`'s libraries has in the folder, and its path on the host.
fn libraries_of(program: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut command = Command::new(program);
    // A static binary ignores the variable, and prints its version.
    command
        .arg("--version")
        .env(TRACE_LIBRARIES, "1")
        .env_remove("LD_PRELOAD");
    Ok(parse_libraries(&ask(&mut command)?.text))
}

/// The loader lists a library as `NAME => PATH`, and itself by the path that the program gives.
fn parse_libraries(listing: &str) -> Vec<(String, PathBuf)> {
    let line = pattern!(r"(?m)^\s*(?:(?<name>\S+) => )?(?<path>/.*) \(0x[0-9a-f]+\)$");
    let mut libraries = Vec::new();
    for parts in line.captures_iter(listing) {
        let path = PathBuf::from(&parts["path"]);
        match parts.name("name").map(|name| name.as_str()) {
            Some(name) if !name.starts_with('/') => libraries.push((name.to_owned(), path)),
            _ if pattern!(r"/ld[^/]*$").is_match(&parts["path"]) => {
                libraries.push((LOADER.to_owned(), path));
            }
            // From /etc/ld.so.preload, which the container does not have.
            _ => {}
        }
    }
    libraries
}

/// Replaces the loader's path, and turns the soname into the folder that is searched first.
fn point_at_copied_libraries(binary: &mut [u8]) -> Result<()> {
    let Some(interpreter) = section(binary, ".interp")? else {
        return Ok(());
    };
    let loader = format!("{FOLDER}/{LOADER}");
    let place = &mut binary[interpreter];
    ensure!(loader.len() < place.len(), "its loader's path is too short");
    place.fill(0);
    place[..loader.len()].copy_from_slice(loader.as_bytes());

    let dynamic = section(binary, ".dynamic")?.context("it has no dynamic section")?;
    let [soname, rpath, runpath] =
        [DT_SONAME, DT_RPATH, DT_RUNPATH].map(|tag| (tag.0 as usize).to_ne_bytes());
    let mut has_soname = false;
    // Each entry is a tag and a value.
    for entry in binary[dynamic].chunks_exact_mut(2 * size_of::<usize>()) {
        let tag = &mut entry[..size_of::<usize>()];
        if tag == soname {
            tag.copy_from_slice(&rpath);
            has_soname = true;
        } else if tag == rpath || tag == runpath {
            // A search path that the binary was linked with would take precedence.
            tag.copy_from_slice(&soname);
        }
    }
    ensure!(has_soname, "it was linked without a soname");
    Ok(())
}

fn section(binary: &[u8], name: &str) -> Result<Option<Range<usize>>> {
    let file = object::File::parse(binary)?;
    let range = file
        .section_by_name(name)
        .and_then(|section| section.file_range());
    Ok(range.map(|(start, size)| start as usize..(start + size) as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loaders_listing_gives_each_library_and_the_loader() {
        let listing = "\
\tlinux-vdso.so.1 (0x00007f60)
\t/usr/lib/libwatch.so (0x00007f61)
\tlibc.so.6 => /my lib/libc.so.6 (0x00007f62)
\t/lib64/ld-linux-x86-64.so.2 (0x00007f63)
\t/lib/ld-linux-aarch64.so.1 => /usr/lib/ld-2.40.so (0x00007f64)
";
        let expected = [
            ("libc.so.6", "/my lib/libc.so.6"),
            ("ld", "/lib64/ld-linux-x86-64.so.2"),
            ("ld", "/usr/lib/ld-2.40.so"),
        ];
        let expected = expected.map(|(name, path)| (name.to_owned(), PathBuf::from(path)));
        assert_eq!(parse_libraries(listing), expected);
        assert_eq!(parse_libraries("samebits 0.1.0\n"), []);
    }
}
