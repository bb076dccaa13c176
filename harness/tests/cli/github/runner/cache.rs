//! GitHub's cache. An entry never changes, is found by a prefix of its key, is found only with the
//! same list of paths, and is seen only by its own branch unless that is the default one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Ran;

pub const DEFAULT_REF: &str = "refs/heads/main";

#[derive(Clone, PartialEq)]
pub struct Name {
    pub key: String,
    /// The input `path`, as it was written.
    pub paths: String,
    pub git_ref: String,
}

pub struct Cache {
    folder: PathBuf,
    /// From the oldest on. Each has a tar file that is named after its index.
    entries: Vec<Name>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        std::fs::create_dir(&folder).unwrap();
        let entries = Vec::new();
        Self { folder, entries }
    }

    pub fn keys(&self) -> Vec<&str> {
        self.entries.iter().map(|name| name.key.as_str()).collect()
    }

    /// The key itself is tried as a prefix too, before the `prefixes`.
    pub fn find(&self, wanted: &Name, prefixes: &str) -> Option<&Name> {
        let key = wanted.key.as_str();
        assert!(
            (1..=512).contains(&key.len()) && !key.contains(','),
            "{key}"
        );
        assert!(!wanted.paths.is_empty(), "{key} has no paths");
        [&wanted.git_ref, DEFAULT_REF].iter().find_map(|scope| {
            let visible = || {
                let newest_first = self.entries.iter().rev();
                newest_first.filter(|name| name.git_ref == *scope && name.paths == wanted.paths)
            };
            let exact = visible().find(|name| name.key == key);
            let mut prefixes = [key].into_iter().chain(prefixes.lines());
            exact.or_else(|| {
                prefixes.find_map(|prefix| visible().find(|name| name.key.starts_with(prefix)))
            })
        })
    }

    pub fn restore(&self, name: &Name) {
        let index = self.entries.iter().position(|own| own == name).unwrap();
        self.tar("--extract", index, &[]);
    }

    /// Like the real action, this does not fail if the key is taken or no path exists.
    pub fn save(&mut self, name: Name, home: &Path) {
        let paths = name
            .paths
            .lines()
            .map(|path| home.join(path.trim_start_matches("~/")));
        let paths = Vec::from_iter(paths.filter(|path| path.exists()));
        assert!(!name.key.is_empty());
        if !paths.is_empty() && !self.entries.contains(&name) {
            self.tar("--create", self.entries.len(), &paths);
            self.entries.push(name);
        }
    }

    fn tar(&self, operation: &str, index: usize, paths: &[PathBuf]) {
        let mut tar = Command::new("tar");
        tar.args([operation, "--posix", "--absolute-names", "--file"]);
        tar.arg(self.folder.join(index.to_string())).args(paths);
        Ran::from(tar.output().unwrap()).exits(0);
    }
}
