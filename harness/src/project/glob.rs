//! Expands the configuration's file patterns.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::base::system::files::require_utf8;
use crate::base::text::closest;
use crate::project::config::{Config, Text};

pub fn matcher(config: &Config, place: &Text, pattern: &str) -> Result<GlobMatcher> {
    match GlobBuilder::new(pattern).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(config.source.error(
            place,
            error.kind().to_string(),
            "patterns use `*`, `**`, `?`, `[ab]` and `{a,b}`",
        )),
    }
}

/// Whether one of `patterns` matches a path in a suite, or its last name.
pub fn exclusion(config: &Config, patterns: &[Text]) -> Result<impl Fn(&Path) -> bool + use<>> {
    let matchers = patterns
        .iter()
        .map(|pattern| matcher(config, pattern, pattern.value.trim_end_matches('/')));
    let matchers = matchers.collect::<Result<Vec<_>>>()?;
    Ok(move |path: &Path| {
        path.file_name().is_some_and(|name| {
            matchers
                .iter()
                .any(|each| each.is_match(path) || each.is_match(name))
        })
    })
}

/// The files that `patterns` match, relative to the configuration and sorted. A pattern that
/// matches nothing is an error, because a typo would otherwise test less in silence.
pub fn expand(config: &Config, patterns: &[Text]) -> Result<Vec<String>> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        let matched = expand_one(config, pattern)?;
        if matched.is_empty() {
            let message = format!("`{}` matches no file", pattern.value);
            return Err(config.source.error(
                pattern,
                message,
                advice(&config.root, &pattern.value),
            ));
        }
        files.extend(matched);
    }
    Ok(files.into_iter().collect())
}

fn expand_one(config: &Config, pattern: &Text) -> Result<Vec<String>> {
    if pattern.value.starts_with('/') {
        let help =
            "write it relative to the configuration, so that ids and goldens hold in any checkout";
        return Err(config
            .source
            .error(pattern, "this pattern is an absolute path", help));
    }
    let parts: Vec<&str> = pattern
        .value
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    if config.root.join(parts.join("/")).is_file() {
        return Ok(vec![parts.join("/")]);
    }
    let fixed = parts
        .iter()
        .take_while(|part| !part.contains(['*', '?', '[', '{']))
        .count();
    let (folder, rest) = (parts[..fixed].join("/"), parts[fixed..].join("/"));
    if rest.is_empty() {
        return Ok(Vec::new());
    }
    let glob = matcher(config, pattern, &rest)?;
    let depth = if rest.contains("**") {
        usize::MAX
    } else {
        parts.len() - fixed
    };
    let wants_hidden = parts[fixed..].iter().any(|part| part.starts_with('.'));
    let golden = config.golden.as_deref();
    let enter = |path: &Path| (wants_hidden || !is_hidden(path)) && Some(path) != golden;
    let found = files_under(&config.root.join(&folder), depth, enter)?
        .into_iter()
        .filter(|file| glob.is_match(file));
    Ok(found
        .map(|file| {
            if folder.is_empty() {
                file
            } else {
                format!("{folder}/{file}")
            }
        })
        .collect())
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The files below `folder`, relative to it and sorted, leaving out what `enter` refuses.
/// A dangling link is listed, so that it fails when read and does not vanish.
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
            Err(error) => match error
                .path()
                .filter(|path| path.is_symlink() && !path.exists())
            {
                Some(dangling) if enter(dangling) => dangling.to_owned(),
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

fn advice(root: &Path, pattern: &str) -> String {
    if root.join(pattern).is_dir() {
        return format!(
            "that is a folder; write `{}/*` for its files",
            pattern.trim_end_matches('/')
        );
    }
    let mut folder = root.to_owned();
    for part in Path::new(pattern).components() {
        if let (Component::Normal(name), false) = (part, folder.join(part).exists()) {
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            match closest(&name.to_string_lossy(), names.iter().map(String::as_str)) {
                Some(near) => return format!("did you mean `{near}` for `{}`?", name.display()),
                None => break,
            }
        }
        folder.push(part);
    }
    format!("patterns are relative to {}", root.display())
}
