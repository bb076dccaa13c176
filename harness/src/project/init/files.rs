//! Lists and reads a project's files, from which `samebits init` guesses a first configuration.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::base::system::files::text_of;

pub const CMAKE_CACHE: &str = "CMakeCache.txt";
/// No more of a file is read.
const LONGEST_TEXT: u64 = 1 << 20;

pub struct Files {
    root: PathBuf,
    /// Relative to the project, and sorted. Of a CMake build folder only `CMakeCache.txt` is
    /// listed, which tells what LLVM the project was configured with.
    names: Vec<String>,
}

impl Files {
    pub fn of(root: &Path) -> Self {
        let mut names = Vec::new();
        let mut entries = WalkDir::new(root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let path = entry.path();
            let relative = path.strip_prefix(root).unwrap_or(path);
            if !entry.file_type().is_dir() {
                if let Some(name) = relative.to_str()
                    && path.is_file()
                {
                    names.push(name.to_owned());
                }
            } else if path.join(CMAKE_CACHE).is_file() {
                names.push(text_of(&relative.join(CMAKE_CACHE)));
                entries.skip_current_dir();
            } else if is_ignored(&entry) {
                entries.skip_current_dir();
            }
        }
        Self {
            root: root.to_owned(),
            names,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|other| other == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn names_matching(&self, pattern: &Regex) -> impl Iterator<Item = &str> {
        self.names().filter(|name| pattern.is_match(name))
    }

    /// The name and the text of each readable file whose name matches.
    pub fn texts(&self, pattern: &Regex) -> impl Iterator<Item = (&str, String)> {
        self.names_matching(pattern)
            .filter_map(|name| Some((name, self.text(name)?)))
    }

    /// The text of each file in a folder called `test` or `tests`, with its name.
    pub fn tests(&self) -> impl Iterator<Item = (&str, String)> {
        self.texts(pattern!(r"(^|/)tests?/"))
    }

    fn text(&self, name: &str) -> Option<String> {
        let file = File::open(self.root.join(name)).ok()?;
        let mut bytes = Vec::new();
        file.take(LONGEST_TEXT).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// Whether the folder is hidden, a cache, or another project.
fn is_ignored(folder: &DirEntry) -> bool {
    let name = folder.file_name().to_string_lossy();
    (name.starts_with('.') && name != ".github")
        || name == "llvm-project"
        || folder.path().join("llvm/utils/TableGen").is_dir()
        || folder.path().join("CACHEDIR.TAG").exists()
        || folder.path().join(".git").exists()
}
