//! The folder of accepted outputs: `PIPELINE/INPUT.golden`, or one `PIPELINE/INPUT@TARGETS.golden`
//! for each group of targets where a difference is accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::limits::{self, LARGEST_FILE};
use crate::base::system::files::{is_temporary, read, text_of, write_atomically};
use crate::model::record::Golden;
use crate::project::glob::files_under;
use crate::store::objects::Store;

const SUFFIX: &str = ".golden";

pub struct Goldens {
    folder: PathBuf,
    /// The folder as the user knows it.
    shown: PathBuf,
    /// Each case's files, by the name that they share.
    files: BTreeMap<String, Vec<String>>,
    /// What a `bless` that was killed was writing.
    leftovers: Vec<String>,
}

/// What a case's goldens are called before their targets and suffix. No two ids share it, and it
/// stays inside the folder.
fn stem(id: &str) -> String {
    let escaped = id
        .replacen("::", "/", 1)
        .replace('%', "%25")
        .replace('@', "%40");
    escaped
        .split('/')
        .map(|part| if part == ".." { "%2E%2E" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

/// The file for `targets`, or for every target if there is none.
pub fn file_name(id: &str, targets: &[String]) -> String {
    let mut targets = targets.to_vec();
    targets.sort();
    let group = if targets.is_empty() {
        String::new()
    } else {
        format!("@{}", targets.join(","))
    };
    format!("{}{group}{SUFFIX}", stem(id))
}

pub fn targets_of(file: &str) -> Vec<String> {
    let group = file
        .strip_suffix(SUFFIX)
        .and_then(|name| name.rsplit_once('@'));
    group.map_or(Vec::new(), |(_, targets)| {
        targets.split(',').map(str::to_owned).collect()
    })
}

impl Goldens {
    pub fn open(folder: &Path, root: &Path) -> Result<Self> {
        anyhow::ensure!(
            !folder.is_file(),
            "`golden:` names {}, which is a file; name a folder",
            folder.display()
        );
        let (mut files, mut leftovers) = (BTreeMap::<String, Vec<String>>::new(), Vec::new());
        for file in files_under(folder, usize::MAX, |path| {
            !path.is_symlink() || !path.is_dir()
        })? {
            if let Some(name) = file.strip_suffix(SUFFIX) {
                files
                    .entry(
                        name.rsplit_once('@')
                            .map_or(name, |(stem, _)| stem)
                            .to_owned(),
                    )
                    .or_default()
                    .push(file);
            } else if is_temporary(Path::new(&file)) {
                leftovers.push(file);
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            shown: folder.strip_prefix(root).unwrap_or(folder).to_owned(),
            files,
            leftovers,
        })
    }

    pub fn files_of(&self, id: &str) -> &[String] {
        self.files.get(&stem(id)).map_or(&[], Vec::as_slice)
    }

    /// The files that belong to none of `ids`.
    pub fn orphans<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut files = self.files.clone();
        ids.for_each(|id| drop(files.remove(&stem(id))));
        files.into_values().flatten().collect()
    }

    pub fn shown(&self, file: &str) -> String {
        text_of(&self.shown.join(file))
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        read(&self.folder.join(file))
    }

    /// Copies a case's goldens into a run, which can then be judged without the checkout.
    pub fn record(&self, id: &str, store: &Store) -> Result<Vec<Golden>> {
        let record = |file: &String| {
            Ok(Golden {
                path: self.shown(file),
                targets: targets_of(file),
                sha256: store.put(&self.read(file)?)?,
            })
        };
        self.files_of(id).iter().map(record).collect()
    }

    pub fn write(&self, file: &str, contents: &[u8]) -> Result<()> {
        let (name, most) = (self.shown(file), limits::size(LARGEST_FILE));
        anyhow::ensure!(
            contents.len() as u64 <= LARGEST_FILE,
            "{name} would be over {most}; make the case smaller"
        );
        write_atomically(&self.folder.join(file), contents)
    }

    /// Only while no other `bless` is writing.
    pub fn remove_leftovers(&self) -> Result<()> {
        self.leftovers.iter().try_for_each(|file| self.remove(file))
    }

    /// Removes the file, and the folders that this leaves empty.
    pub fn remove(&self, file: &str) -> Result<()> {
        let path = self.folder.join(file);
        std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        let _ = path
            .ancestors()
            .skip(1)
            .take_while(|parent| *parent != self.folder)
            .try_for_each(std::fs::remove_dir);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_the_folder_and_apart() {
        assert_eq!(
            file_name("p::../a@b.mlir", &[]),
            "p/%2E%2E/a%40b.mlir.golden"
        );
        let file = file_name("p::a", &["s390x".into(), "aarch64".into()]);
        assert_eq!(file, "p/a@aarch64,s390x.golden");
        assert_eq!(targets_of(&file), ["aarch64", "s390x"]);
        assert!(targets_of(&file_name("p::a@s390x", &[])).is_empty());
    }
}
