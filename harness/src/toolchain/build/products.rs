//! Finds what a finished build offers to the cases: its tools, programs and libraries.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::compiled;
use crate::project::config::Config;
use crate::toolchain::shell::Places;

/// Where `tools:` expects one tool.
pub enum ToolPath {
    Exact(PathBuf),
    /// `FOLDER/**/NAME`.
    Below {
        folder: PathBuf,
        name: PathBuf,
    },
}

impl ToolPath {
    /// The tools that a build may make, which are those that come with no sysroot or LLVM.
    pub fn all(config: &Config, places: &Places) -> Vec<Self> {
        let fill = |path: &str| config.root.join(places.fill(path));
        let is_packaged = |path: &&String| path.contains("{sysroot}") || path.contains("{llvm}");
        let paths = config.tools.values().filter(|path| !is_packaged(path));
        paths
            .map(|path| match path.split_once("/**/") {
                Some((folder, name)) => Self::Below {
                    folder: fill(folder),
                    name: name.into(),
                },
                None => Self::Exact(fill(path)),
            })
            .collect()
    }

    pub fn matches(&self, path: &Path) -> bool {
        match self {
            Self::Exact(exact) => path == exact,
            Self::Below { folder, name } => path.starts_with(folder) && path.ends_with(name),
        }
    }

    pub fn is_below(&self, folder: &Path) -> bool {
        match self {
            Self::Exact(path) | Self::Below { folder: path, .. } => path.starts_with(folder),
        }
    }

    /// The tool's path or, if that is not known, the end of it.
    pub fn known_part(&self) -> &Path {
        match self {
            Self::Exact(name) | Self::Below { name, .. } => name,
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Exact(path) if path.is_file() => vec![path.clone()],
            Self::Exact(_) => Vec::new(),
            Self::Below { folder, .. } => files_below(folder)
                .filter(|path| self.matches(path) && is_executable(path))
                .collect(),
        }
    }

    pub fn exists(&self) -> bool {
        !self.files().is_empty()
    }
}

/// The programs and libraries in a build folder, and the links to them.
pub fn compiled_below(folder: &Path) -> BTreeSet<PathBuf> {
    let is_library = |path: &Path| pattern!(r"\.(a|so(\.\d+)*)$").is_match(&path.to_string_lossy());
    files_below(folder)
        .filter(|path| is_executable(path) || is_library(path))
        .filter(|path| compiled::is_elf(path) || compiled::is_archive(path))
        .collect()
}

/// CMake's trial programs are left out, and so are paths that JSON cannot hold.
fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "CMakeFiles")
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| path.to_str().is_some())
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
