//! Keeps the command that last made each object, library and program of a build, so that some of
//! them can be made again with other flags.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::system::files::write_unsynced;

/// Beside the project's build folder.
const FOLDER: &str = "commands";

/// One call of a C or C++ compiler. Its paths have no links.
#[derive(Serialize, Deserialize)]
pub struct Compilation {
    pub folder: PathBuf,
    /// The compiler, and its arguments without response files.
    pub words: Vec<String>,
    pub sources: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
}

impl Compilation {
    /// `entry` is the build's folder in the cache.
    pub fn save(&self, entry: &Path) -> Result<()> {
        // JSON cannot hold a path that is not UTF-8. Such a file cannot be made again.
        let Ok(json) = serde_json::to_vec(self) else {
            return Ok(());
        };
        let name = Digest::of(self.output.as_os_str().as_encoded_bytes()).first_word();
        write_unsynced(&entry.join(FOLDER).join(format!("{name:016x}")), &json)
    }

    /// Those whose output is still there, by its path.
    pub fn all(entry: &Path) -> Vec<Self> {
        let files = fs::read_dir(entry.join(FOLDER)).into_iter().flatten();
        let mut all: Vec<Self> = files
            .filter_map(|file| serde_json::from_slice(&fs::read(file.ok()?.path()).ok()?).ok())
            .collect();
        all.retain(|compilation| compilation.output.exists());
        all.sort_by(|a, b| a.output.cmp(&b.output));
        all
    }

    pub fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| word == option)
    }
}
