//! Unpacks downloaded Debian packages into a folder, without installing them. That is how a sysroot
//! or a Rust toolchain is made without privileges, for any architecture.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::repository::PackageFile;
use crate::base::system::files::{create_folder, relative};
use crate::base::system::process::ask;

/// Adds the contents of `files` to the tree at `root`. Absolute links are made to stay inside it.
pub fn unpack(files: &[PackageFile], root: &Path) -> Result<()> {
    create_folder(root)?;
    for file in files {
        extract(&file.path, root)?;
        // After each package, or the next could be unpacked through an absolute link onto the host.
        make_links_relative(root)?;
    }
    add_merged_usr_links(root)
}

fn extract(file: &Path, root: &Path) -> Result<()> {
    let mut command = Command::new("dpkg-deb");
    command.arg("-x").arg(file).arg(root);
    let answer = ask(command.env("TAR_OPTIONS", "--no-same-owner"))?;
    ensure!(
        answer.success,
        "cannot unpack {}: {}",
        file.display(),
        answer.text.trim()
    );
    Ok(())
}

fn make_links_relative(root: &Path) -> Result<()> {
    for entry in WalkDir::new(root).min_depth(1) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            continue;
        }
        if let Ok(from_root) = fs::read_link(entry.path())?.strip_prefix("/") {
            let up_to_root: PathBuf = std::iter::repeat_n("..", entry.depth() - 1).collect();
            fs::remove_file(entry.path())?;
            symlink(
                Path::new(".").join(up_to_root).join(from_root),
                entry.path(),
            )?;
        }
    }
    Ok(())
}

/// Links `lib` to `usr/lib`, and `lib64` likewise. In a release with a merged /usr, these links
/// belong to a package that nothing depends on, so it is never downloaded.
fn add_merged_usr_links(root: &Path) -> Result<()> {
    for name in ["lib", "lib64"] {
        let in_usr = Path::new("usr").join(name);
        if !root.join(&in_usr).exists() {
            continue;
        }
        if !root.join(name).exists() {
            symlink(in_usr, root.join(name))?;
        } else if has_c_library_in_usr(root) {
            // One package that still has files in /lib has made a folder of it.
            link_missing_entries(&root.join(in_usr), &root.join(name))?;
        }
    }
    Ok(())
}

fn has_c_library_in_usr(root: &Path) -> bool {
    let mut folders = fs::read_dir(root.join("usr/lib"))
        .into_iter()
        .flatten()
        .flatten();
    folders.any(|folder| folder.path().join("libc.so.6").exists())
}

fn link_missing_entries(from: &Path, into: &Path) -> Result<()> {
    if into.is_symlink() || !into.is_dir() || !from.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let place = into.join(entry.file_name());
        if place.symlink_metadata().is_ok() {
            link_missing_entries(&entry.path(), &place)?;
        } else {
            symlink(relative(&entry.path(), into), place)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merged_usr_is_seen_through_lib_even_if_a_package_has_files_there() {
        for (files, is_merged) in [
            ("usr/lib/s390x/libc.so.6", true),
            ("usr/lib/s390x/libc.so.6 lib/s390x/libz.so.1", true),
            ("lib/s390x/libc.so.6", false),
        ] {
            let root = tempfile::tempdir().unwrap();
            for file in files.split(' ').chain(["usr/lib/ld64.so.1"]) {
                create_folder(root.path().join(file).parent().unwrap()).unwrap();
                fs::write(root.path().join(file), "").unwrap();
            }
            add_merged_usr_links(root.path()).unwrap();
            assert!(root.path().join("lib/s390x/libc.so.6").exists(), "{files}");
            assert_eq!(
                root.path().join("lib/ld64.so.1").exists(),
                is_merged,
                "{files}"
            );
        }
    }

    #[test]
    fn an_absolute_link_comes_to_lead_inside_the_root() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("usr/lib")).unwrap();
        let links = [
            ("usr/lib/libm.so", "/lib/libm.so.6", "./../../lib/libm.so.6"),
            ("usr/lib/libz.so", "libz.so.1", "libz.so.1"),
            ("bin", "/usr/bin", "./usr/bin"),
        ];
        for (link, before, _) in links {
            symlink(before, root.path().join(link)).unwrap();
        }
        make_links_relative(root.path()).unwrap();
        for (link, _, after) in links {
            assert_eq!(
                fs::read_link(root.path().join(link)).unwrap(),
                Path::new(after)
            );
        }
    }
}
