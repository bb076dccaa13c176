//! Finds what a wildcard in a build's own files matches, as in `include *.mk` or `file(GLOB)`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

/// The paths that `pattern` matches. Nothing is looked for in the folders that `is_skipped` names.
pub fn matches(pattern: &Path, is_skipped: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    let is_literal =
        |path: &&Path| path.exists() || !path.to_string_lossy().contains(['*', '?', '[']);
    let folder = pattern.ancestors().find(is_literal).unwrap_or(pattern);
    let rest = pattern.strip_prefix(folder).unwrap_or(pattern);
    if folder == pattern {
        return BTreeSet::from_iter(pattern.exists().then(|| pattern.to_owned()));
    }
    let text = rest.to_string_lossy();
    let Ok(glob) = GlobBuilder::new(&text).literal_separator(true).build() else {
        return BTreeSet::new();
    };
    let glob = glob.compile_matcher();
    let depth = if text.contains("**") {
        usize::MAX
    } else {
        rest.iter().count()
    };
    let is_match = |path: &PathBuf| {
        path.strip_prefix(folder)
            .is_ok_and(|below| glob.is_match(below))
    };
    WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter()
        .filter_entry(|entry| !is_skipped(entry.path()))
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(is_match)
        .collect()
}
