//! The folder of goldens, the expected outputs that `bless` saves. A case has
//! `PIPELINE/INPUT.golden`, or, where a difference between targets is accepted, one
//! `PIPELINE/INPUT@TARGETS.golden` for each group of targets that agree.
//!
//! A pipeline is a named command in the configuration. A case is one pipeline run over one input
//! file, and has the id `PIPELINE::INPUT`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::limits::{self, LARGEST_FILE};
use crate::base::system::files::{is_temporary, read, text_of, write_atomically};
use crate::model::record::Golden;
use crate::project::glob::files_under;
use crate::store::objects::Store;

const SUFFIX: &str = ".golden";

pub struct Goldens {
    folder: PathBuf,
    /// The folder as messages name it: relative to the configuration, if it is inside its folder.
    shown_folder: PathBuf,
    /// Each case's files, relative to `folder`, by `stem_of` the case's id.
    files_by_stem: BTreeMap<String, Vec<String>>,
    /// The temporary files of a `bless` that was killed.
    leftovers: Vec<String>,
}

/// What a case's goldens are called before their targets and suffix. It is escaped so that no two
/// ids share it, and so that it stays inside the folder.
fn stem_of(id: &str) -> String {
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

/// The case's file for `targets`, or for every target if that is empty.
pub fn file_name(id: &str, targets: &[String]) -> String {
    let stem = stem_of(id);
    if targets.is_empty() {
        return format!("{stem}{SUFFIX}");
    }
    let mut targets = targets.to_vec();
    targets.sort();
    format!("{stem}@{}{SUFFIX}", targets.join(","))
}

/// The stem of a golden's name, and its list of targets if it has one. `None` for any other file.
fn split_file_name(file: &str) -> Option<(&str, Option<&str>)> {
    let name = file.strip_suffix(SUFFIX)?;
    match name.rsplit_once('@') {
        Some((stem, targets)) => Some((stem, Some(targets))),
        None => Some((name, None)),
    }
}

/// The targets that `file` is for; empty if it is for every target.
pub fn targets_of(file: &str) -> Vec<String> {
    match split_file_name(file) {
        Some((_, Some(targets))) => targets.split(',').map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}

fn is_link_to_folder(path: &Path) -> bool {
    path.is_symlink() && path.is_dir()
}

impl Goldens {
    /// Lists the goldens in `folder`. `root` is the configuration's folder.
    pub fn open(folder: &Path, root: &Path) -> Result<Self> {
        ensure!(
            !folder.is_file(),
            "`golden:` names {}, which is a file; name a folder",
            folder.display()
        );
        let mut files_by_stem: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut leftovers = Vec::new();
        for file in files_under(folder, usize::MAX, |path| !is_link_to_folder(path))? {
            if let Some((stem, _)) = split_file_name(&file) {
                files_by_stem.entry(stem.to_owned()).or_default().push(file);
            } else if is_temporary(Path::new(&file)) {
                leftovers.push(file);
            }
        }
        Ok(Self {
            folder: folder.to_owned(),
            shown_folder: folder.strip_prefix(root).unwrap_or(folder).to_owned(),
            files_by_stem,
            leftovers,
        })
    }

    pub fn files_of(&self, id: &str) -> &[String] {
        self.files_by_stem
            .get(&stem_of(id))
            .map_or(&[], Vec::as_slice)
    }

    /// The files that belong to none of `ids`.
    pub fn orphans<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut orphans = self.files_by_stem.clone();
        for id in ids {
            orphans.remove(&stem_of(id));
        }
        orphans.into_values().flatten().collect()
    }

    /// The path by which messages and runs name `file`.
    pub fn shown(&self, file: &str) -> String {
        text_of(&self.shown_folder.join(file))
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        read(&self.folder.join(file))
    }

    /// Copies a case's goldens into a run, which can then be judged without the checkout.
    pub fn record(&self, id: &str, store: &Store) -> Result<Vec<Golden>> {
        let mut goldens = Vec::new();
        for file in self.files_of(id) {
            goldens.push(Golden {
                path: self.shown(file),
                targets: targets_of(file),
                sha256: store.put(&self.read(file)?)?,
            });
        }
        Ok(goldens)
    }

    pub fn write(&self, file: &str, contents: &[u8]) -> Result<()> {
        ensure!(
            contents.len() as u64 <= LARGEST_FILE,
            "{} would be over {}; make the case smaller",
            self.shown(file),
            limits::size(LARGEST_FILE)
        );
        write_atomically(&self.folder.join(file), contents)
    }

    /// Call it only while no other `bless` is writing, whose temporary files would look the same.
    pub fn remove_leftovers(&self) -> Result<()> {
        for file in &self.leftovers {
            self.remove(file)?;
        }
        Ok(())
    }

    /// Removes the file, and the folders that this leaves empty.
    pub fn remove(&self, file: &str) -> Result<()> {
        let path = self.folder.join(file);
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        for parent in path.ancestors().skip(1) {
            if parent == self.folder || fs::remove_dir(parent).is_err() {
                break;
            }
        }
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
