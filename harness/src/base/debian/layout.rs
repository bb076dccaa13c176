//! Where Debian puts libraries: in multiarch folders such as `usr/lib/s390x-linux-gnu`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::system::files::text_of;

/// The folders of libraries under `root`, such as a sysroot: the multiarch folders of `processor`
/// (such as `s390x`), then the plain ones.
pub fn library_folders(root: &Path, processor: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for parent in ["lib", "usr/lib"] {
        folders.extend(multiarch_folder(&root.join(parent), processor));
    }
    folders.extend(["lib64", "usr/lib64", "lib", "usr/lib"].map(|plain| root.join(plain)));
    folders.retain(|folder| folder.is_dir());
    folders
}

/// Whether `path` is where apt and dpkg keep what they know of the installed packages.
pub fn is_record_of_packages(path: &Path) -> bool {
    let records = pattern!(r"^/var/(lib/(dpkg|apt)|cache/(apt|debconf))(/|$)");
    records.is_match(&path.to_string_lossy())
}

/// The multiarch folder in `parent` that names `processor`, or else the first one. Not all name
/// their processor: ppc64le's is called `powerpc64le-linux-gnu`.
fn multiarch_folder(parent: &Path, processor: &str) -> Option<PathBuf> {
    let entries = fs::read_dir(parent).ok()?.flatten();
    entries
        .filter(|entry| is_multiarch_name(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .min_by_key(|path| (!text_of(path).contains(processor), path.clone()))
}

fn is_multiarch_name(name: &str) -> bool {
    pattern!(r"^\w+-linux-\w+$").is_match(name)
}

/// Where the package of a cross compiler puts the C library for `triple`.
pub fn cross_compiler_root(triple: &str) -> PathBuf {
    Path::new("/usr").join(triple.replace("-unknown", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_processors_multiarch_folder_comes_before_the_plain_ones() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["powerpc64le-linux-gnu", "s390x-linux-gnu", "llvm-19"] {
            fs::create_dir_all(root.path().join("usr/lib").join(folder)).unwrap();
        }
        for (processor, multiarch) in [
            ("s390x", "usr/lib/s390x-linux-gnu"),
            ("ppc64le", "usr/lib/powerpc64le-linux-gnu"),
        ] {
            let expected = [multiarch, "usr/lib"].map(|folder| root.path().join(folder));
            assert_eq!(library_folders(root.path(), processor), expected);
        }
    }
}
