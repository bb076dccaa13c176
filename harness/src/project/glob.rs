//! Expands the configuration's file patterns, such as `test/**/*.mlir`, which name the inputs of
//! test cases and builds. The folder of accepted outputs (`golden:`) is never entered, and hidden
//! files match only a pattern that asks for them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::base::system::files::require_utf8;
use crate::base::text::closest;
use crate::project::config::{Config, Text};
use crate::project::submodules;

/// Compiles `pattern`, which is all or part of `written`. An error points at `written`.
pub fn matcher(config: &Config, written: &Text, pattern: &str) -> Result<GlobMatcher> {
    match GlobBuilder::new(pattern).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(config.source.error(
            written,
            error.kind().to_string(),
            "patterns use `*`, `**`, `?`, `[ab]` and `{a,b}`",
        )),
    }
}

/// A predicate for the paths that a suite's `exclude:` leaves out. A pattern may match a whole path
/// in the suite, or only its last component. It also matches a name that is spelt like itself.
pub fn exclusion(config: &Config, patterns: &[Text]) -> Result<impl Fn(&Path) -> bool + use<>> {
    let mut globs = Vec::new();
    for pattern in patterns {
        globs.push(matcher(
            config,
            pattern,
            pattern.value.trim_end_matches('/'),
        )?);
    }
    Ok(move |path: &Path| {
        let Some(name) = path.file_name() else {
            return false;
        };
        let matches = |glob: &GlobMatcher, path: &Path| {
            glob.is_match(path) || path == Path::new(glob.glob().glob())
        };
        globs
            .iter()
            .any(|glob| matches(glob, path) || matches(glob, Path::new(name)))
    })
}

/// The files that `patterns` match, relative to the configuration and sorted. A pattern that
/// matches nothing is an error, because a typo would otherwise silently test less.
pub fn expand(config: &Config, patterns: &[Text]) -> Result<Vec<String>> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        let matched = expand_one(config, pattern)?;
        if matched.is_empty() {
            let message = format!("`{}` matches no file", pattern.value);
            let help = help_for_no_match(&config.root, &pattern.value);
            return Err(config.source.error(pattern, message, help));
        }
        files.extend(matched);
    }
    Ok(files.into_iter().collect())
}

fn expand_one(config: &Config, pattern: &Text) -> Result<Vec<String>> {
    if pattern.value.starts_with('/') {
        return Err(config.source.error(
            pattern,
            "this pattern is an absolute path",
            "write it relative to the configuration, so that ids and goldens hold in any checkout",
        ));
    }
    let parts: Vec<&str> = pattern
        .value
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    // The name of a file or folder may have characters that are wildcards in a pattern. So each
    // leading part is also taken literally, for as long as there is such a folder.
    let mut files = Vec::new();
    let mut first_error = None;
    for (index, part) in parts.iter().enumerate() {
        if !part.contains(['*', '?', '[', '{']) {
            continue;
        }
        let (folder_parts, glob_parts) = parts.split_at(index);
        match matcher(config, pattern, &glob_parts.join("/")) {
            Ok(glob) => files.extend(matches_in(config, folder_parts, glob_parts, &glob)?),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let literal = parts.join("/");
    if config.root.join(&literal).is_file() {
        files.push(literal);
    }
    match first_error {
        Some(error) if files.is_empty() => Err(error),
        _ => Ok(files),
    }
}

/// The files below the folder `folder_parts` that match `glob`, which is `glob_parts` compiled.
fn matches_in(
    config: &Config,
    folder_parts: &[&str],
    glob_parts: &[&str],
    glob: &GlobMatcher,
) -> Result<Vec<String>> {
    // Only the folder that the pattern starts with is searched, and no deeper than it can match.
    let folder = folder_parts.join("/");
    let depth = if glob_parts.iter().any(|part| part.contains("**")) {
        usize::MAX
    } else {
        glob_parts.len()
    };
    let wants_hidden = glob_parts.iter().any(|part| part.starts_with('.'));
    let golden = config.golden.as_deref();
    let enter = |path: &Path| (wants_hidden || !is_hidden(path)) && Some(path) != golden;

    let mut files = files_under(&config.root.join(&folder), depth, enter)?;
    files.retain(|file| glob.is_match(file));
    if folder.is_empty() {
        return Ok(files);
    }
    Ok(files
        .iter()
        .map(|file| format!("{folder}/{file}"))
        .collect())
}

fn help_for_no_match(root: &Path, pattern: &str) -> String {
    if let Some(submodule) = submodules::empty_one_at(&root.join(pattern)) {
        return format!("{}; {}", submodule.complaint(), submodule.advice());
    }
    if root.join(pattern).is_dir() {
        let folder = pattern.trim_end_matches('/');
        return format!("that is a folder; write `{folder}/*` for its files");
    }
    // The first component that does not exist may be a misspelling of one that does.
    let mut folder = root.to_owned();
    for part in Path::new(pattern).components() {
        if let Component::Normal(name) = part
            && !folder.join(name).exists()
        {
            let name = name.to_string_lossy();
            if let Some(near) = closest_name_in(&folder, &name) {
                return format!("did you mean `{near}` for `{name}`?");
            }
            break;
        }
        folder.push(part);
    }
    format!("patterns are relative to {}", root.display())
}

fn closest_name_in(folder: &Path, name: &str) -> Option<String> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    closest(name, names.iter().map(String::as_str)).map(str::to_owned)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files below `folder`, relative to it and sorted, without the files and folders that `enter`
/// refuses. A dangling link is listed, so that it fails when it is read and does not vanish.
pub fn files_under(
    folder: &Path,
    depth: usize,
    enter: impl Fn(&Path) -> bool,
) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .min_depth(1)
        .max_depth(depth);
    for entry in walk.into_iter().filter_entry(|entry| enter(entry.path())) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => match dangling_link(&error) {
                Some(link) if enter(link) => link.to_owned(),
                Some(_) => continue,
                None => {
                    return Err(error).with_context(|| format!("cannot list {}", folder.display()));
                }
            },
        };
        files.push(require_utf8(path.strip_prefix(folder)?)?.to_owned());
    }
    files.sort();
    Ok(files)
}

fn dangling_link(error: &walkdir::Error) -> Option<&Path> {
    error
        .path()
        .filter(|path| path.is_symlink() && !path.exists())
}
