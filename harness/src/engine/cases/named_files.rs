//! Finds the files that a command names by relative paths, as in `--library=lib/ops.mlir`.
//!
//! Each case runs in a private folder, so these files have to be copied there.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Result, ensure};

use crate::project::glob;

/// A folder that a command happens to name is copied for every case, so it has to be small.
const MOST_FILES: usize = 1000;

/// The files in `folder` that `command` names, and those in the folders that it names.
/// A word that `is_reserved`, such as a tool's name, is never taken for a path.
pub fn find(
    folder: &Path,
    command: &str,
    is_reserved: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let mut files = BTreeSet::new();
    for word in words(command) {
        let Some(name) = as_relative_path(&word) else {
            continue;
        };
        if is_reserved(name) {
            continue;
        }
        let path = folder.join(name);
        if path.is_file() {
            files.insert(name.to_owned());
        }
        let inside = glob::files_under(&path, usize::MAX, |path| !glob::is_hidden(path))?;
        ensure!(
            inside.len() <= MOST_FILES,
            "it names the folder `{name}`, which is too large to copy for every case"
        );
        files.extend(inside.into_iter().map(|file| format!("{name}/{file}")));
    }
    Ok(files.into_iter().collect())
}

/// `command` is split twice: at punctuation, to reach into options, and as a shell would, to keep
/// a quoted name whole.
fn words(command: &str) -> Vec<String> {
    let mut words: Vec<String> = pattern!(r#"[^\s=,:;|&<>()'"`]+"#)
        .find_iter(command)
        .map(|word| word.as_str().to_owned())
        .collect();
    words.extend(shlex::split(command).unwrap_or_default());
    words
}

/// The relative path that `word` may be, also as in `-Iinclude` or `@response-file`.
fn as_relative_path(word: &str) -> Option<&str> {
    let path = word
        .trim_start_matches("-I")
        .trim_start_matches('@')
        .trim_start_matches("./")
        .trim_end_matches('/');
    match Path::new(path).components().next_back() {
        Some(Component::Normal(_)) if !path.starts_with('/') => Some(path),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_relative_path_that_ends_in_a_name_can_be_copied() {
        for (word, expected) in [
            ("lib/ops.mlir", Some("lib/ops.mlir")),
            ("-Iinclude/", Some("include")),
            ("@./flags", Some("flags")),
            ("../shared", Some("../shared")),
            ("/etc/passwd", None),
            ("..", None),
            (".", None),
        ] {
            assert_eq!(as_relative_path(word), expected, "{word}");
        }
    }
}
