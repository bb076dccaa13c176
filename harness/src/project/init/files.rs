//! The files of a project that has no configuration yet.

use std::io::Read;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::base::system::files::text_of;

const LONGEST_TEXT: u64 = 1 << 20;

pub struct Files {
    root: PathBuf,
    /// Relative to the project and sorted. Of a build folder there is only the cache, and of another project nothing.
    pub names: Vec<String>,
}

impl Files {
    pub fn of(root: &Path) -> Self {
        let mut names = Vec::new();
        let mut entries = walkdir::WalkDir::new(root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let Ok(entry) = entry else { continue };
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let relative = path.strip_prefix(root).unwrap_or(path);
            if !entry.file_type().is_dir() {
                names.extend(
                    relative
                        .to_str()
                        .filter(|_| path.is_file())
                        .map(str::to_owned),
                );
            } else if path.join("CMakeCache.txt").is_file() {
                names.push(text_of(&relative.join("CMakeCache.txt")));
                entries.skip_current_dir();
            } else if (name.starts_with('.') && name != ".github")
                || name == "llvm-project"
                || path.join("CACHEDIR.TAG").exists()
                || path.join(".git").exists()
            {
                entries.skip_current_dir();
            }
        }
        Self {
            root: root.to_owned(),
            names,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|other| other == name)
    }

    /// The start of each file whose name matches.
    pub fn texts(&self, name: &Regex) -> impl Iterator<Item = (&String, String)> {
        self.names
            .iter()
            .filter(|file| name.is_match(file))
            .filter_map(|file| {
                let mut bytes = Vec::new();
                std::fs::File::open(self.root.join(file))
                    .ok()?
                    .take(LONGEST_TEXT)
                    .read_to_end(&mut bytes)
                    .ok()?;
                Some((file, String::from_utf8_lossy(&bytes).into_owned()))
            })
    }
}
