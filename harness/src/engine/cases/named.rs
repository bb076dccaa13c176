//! The files that a command names by relative paths, such as a script or `--library=lib/ops.mlir`.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Result, ensure};

use crate::project::glob;

/// A folder that a command happens to name is copied for every case, so it has to be small.
const MOST_FILES: usize = 1000;

/// They are relative to `folder`. Words for which `is_other` holds mean something else.
pub fn files(folder: &Path, command: &str, is_other: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let mut files = BTreeSet::new();
    let bare = pattern!(r#"[^\s=,:;|&<>()'"`]+"#)
        .find_iter(command)
        .map(|word| word.as_str().to_owned());
    for word in bare.chain(shlex::split(command).unwrap_or_default()) {
        let word = word
            .trim_start_matches("-I")
            .trim_start_matches('@')
            .trim_start_matches("./")
            .trim_end_matches('/');
        let is_name = matches!(
            Path::new(word).components().next_back(),
            Some(Component::Normal(_))
        );
        if !is_name || word.starts_with('/') || is_other(word) {
            continue;
        }
        let path = folder.join(word);
        if path.is_file() {
            files.insert(word.to_owned());
        }
        let inside = glob::files_under(&path, usize::MAX, |path| !glob::is_hidden(path))?;
        ensure!(
            inside.len() <= MOST_FILES,
            "it names the folder `{word}`, which is too large to copy for every case"
        );
        files.extend(inside.into_iter().map(|file| format!("{word}/{file}")));
    }
    Ok(files.into_iter().collect())
}
