//! Checks and conversions of single values that several sections of the configuration share.
//!
//! `source` is the configuration file, into which errors point, and `root` is its folder. A `Text`
//! is a string with its position in that file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::document::{Spanned, Text};
use super::source::ConfigFile;
use crate::base::debian;
use crate::base::system::files::text_of;
use crate::base::text::{closest, is_name, suggest};
use crate::project::submodules;

const PATH_PLACEHOLDERS: [&str; 4] = ["{build}", "{sysroot}", "{llvm}", "{target}"];

/// Checks a name that becomes part of ids and paths. `noun` says what it names.
pub fn name(source: &ConfigFile, name: &Text, noun: &str) -> Result<()> {
    if is_name(&name.value) {
        return Ok(());
    }
    let help =
        "use up to 100 letters, digits, `_`, `-`, `+` and `.`, starting with a letter or digit";
    Err(source.error(name, format!("`{}` cannot name a {noun}", name.value), help))
}

/// Checks `name` or `name=version`, and returns the name.
pub fn package<'a>(source: &ConfigFile, package: &'a Text) -> Result<&'a str> {
    debian::version::parse_name(&package.value).ok_or_else(|| {
        source.error(
            package,
            format!("`{}` is not a Debian package", package.value),
            "write `name` or `name=version`; the architecture comes from the target",
        )
    })
}

/// A program with a `/` in its name is relative to `root`. Any other is left for a search of PATH.
pub fn program(root: &Path, name: String) -> String {
    if name.contains('/') {
        text_of(&root.join(name))
    } else {
        name
    }
}

/// The canonical path of a folder that must exist.
pub fn folder(source: &ConfigFile, root: &Path, path: &Text) -> Result<PathBuf> {
    if let Some(submodule) = submodules::empty_one_at(&root.join(&path.value)) {
        return Err(source.error(path, submodule.complaint(), submodule.advice()));
    }
    if let Ok(folder) = root.join(&path.value).canonicalize()
        && folder.is_dir()
    {
        return Ok(folder);
    }
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let other_names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| *name != path.value)
        .collect();
    let help = match closest(&path.value, other_names.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("paths are relative to {}", root.display()),
    };
    Err(source.error(path, format!("there is no folder `{}`", path.value), help))
}

pub fn timeout(
    source: &ConfigFile,
    seconds: Option<&Spanned<f64>>,
    default: Duration,
) -> Result<Duration> {
    let Some(seconds) = seconds else {
        return Ok(default);
    };
    match Duration::try_from_secs_f64(seconds.value) {
        Ok(limit) if !limit.is_zero() => Ok(limit),
        _ => Err(source.error(
            seconds,
            "a time limit must be above zero",
            "give it in seconds",
        )),
    }
}

/// Checks that every placeholder in `path` will have a value.
pub fn placeholders(source: &ConfigFile, path: &Text, has_build: bool) -> Result<()> {
    for found in pattern!(r"\{\w*\}").find_iter(&path.value) {
        let placeholder = found.as_str();
        if !PATH_PLACEHOLDERS.contains(&placeholder) {
            let message = format!("unknown placeholder `{placeholder}`");
            return Err(source.error(path, message, suggest(placeholder, PATH_PLACEHOLDERS)));
        }
        if placeholder == "{build}" && !has_build {
            let help = "add `build:` with `cmake:` or `script:`";
            return Err(source.error(path, "`{build}` is used, but nothing is built", help));
        }
    }
    Ok(())
}
