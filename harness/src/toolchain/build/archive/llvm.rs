//! The part of an archive that carries an LLVM which samebits built, so that the machines which run
//! the cases need neither its sources nor a compiler.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::toolchain::build::Built;

/// The two folders' names in an archive.
pub(super) const TARGET: &str = "llvm";
pub(super) const HOST: &str = "host-llvm";

/// Two installations. They are one for a native target whose LLVM comes from a script.
#[derive(Clone)]
pub struct LlvmFolders {
    pub target: PathBuf,
    /// The one whose programs run on the host.
    pub host: PathBuf,
}

impl LlvmFolders {
    /// Those that came in the archive of `built`.
    pub fn with(built: &Built) -> Option<Self> {
        let target = built.folder.with_file_name(TARGET);
        if !target.is_dir() {
            return None;
        }
        let mut host = built.folder.with_file_name(HOST);
        if !host.is_dir() {
            host.clone_from(&target);
        }
        Some(Self { target, host })
    }

    /// Each folder that is packed, with its name in the archive.
    pub(super) fn by_name(&self) -> Vec<(&'static str, &Path)> {
        let mut folders = vec![(TARGET, self.target.as_path())];
        if self.host != self.target {
            folders.push((HOST, &self.host));
        }
        folders
    }
}

/// What is in `prefix`, without what only a linker reads, which is most of it. Headers stay, as
/// tests of a project's tablegen include them.
pub(super) fn files_for_running(prefix: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_for_linker = |entry: &DirEntry| {
        let extension = entry.path().extension().unwrap_or_default();
        // clang's runtime libraries are in a folder below, and clang needs them in order to work.
        extension == "o" || (extension == "a" && entry.depth() == 2)
    };
    let entries = WalkDir::new(prefix).into_iter().flatten();
    entries.filter(move |entry| !is_for_linker(entry))
}
