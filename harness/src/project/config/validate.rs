//! Checks on single values of the configuration.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_saphyr::Spanned;

use super::schema::Text;
use super::source::ConfigFile;
use crate::base::text::{closest, is_name, suggest};
use crate::model::kind::Kind;
use crate::model::policy::Declared;

pub fn name(source: &ConfigFile, name: &Text, what: &str) -> Result<()> {
    if is_name(&name.value) {
        return Ok(());
    }
    let help =
        "use up to 100 letters, digits, `_`, `-`, `+` and `.`, starting with a letter or digit";
    Err(source.error(name, format!("`{}` cannot name a {what}", name.value), help))
}

/// Returns the package's name without its version.
pub fn package<'a>(source: &ConfigFile, package: &'a Text) -> Result<&'a str> {
    let parts = pattern!(r"^([a-z0-9][a-z0-9+.-]*[a-z0-9+])(=[0-9][A-Za-z0-9.+:~-]*)?$")
        .captures(&package.value);
    parts
        .and_then(|parts| Some(parts.get(1)?.as_str()))
        .ok_or_else(|| {
            let help = "write `name` or `name=version`; the architecture comes from the target";
            source.error(
                package,
                format!("`{}` is not a Debian package", package.value),
                help,
            )
        })
}

pub fn folder(source: &ConfigFile, root: &Path, path: &Text) -> Result<PathBuf> {
    root.join(&path.value)
        .canonicalize()
        .ok()
        .filter(|found| found.is_dir())
        .ok_or_else(|| {
            let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
            let names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            let help = match closest(
                &path.value,
                names
                    .iter()
                    .map(String::as_str)
                    .filter(|name| *name != path.value),
            ) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("paths are relative to {}", root.display()),
            };
            source.error(path, format!("there is no folder `{}`", path.value), help)
        })
}

pub fn seconds(
    source: &ConfigFile,
    seconds: Option<&Spanned<f64>>,
    default: Duration,
) -> Result<Duration> {
    let Some(seconds) = seconds else {
        return Ok(default);
    };
    let limit = Duration::try_from_secs_f64(seconds.value)
        .ok()
        .filter(|limit| !limit.is_zero());
    limit.ok_or_else(|| {
        source.error(
            seconds,
            "a time limit must be above zero",
            "give it in seconds",
        )
    })
}

pub fn acceptable(source: &ConfigFile, kind: &Spanned<Kind>) -> Result<Kind> {
    if kind.value.can_be_accepted() {
        return Ok(kind.value);
    }
    let help = match kind.value {
        Kind::Golden => "run `samebits bless` to accept new outputs",
        _ => "it means that something was not tested, which never passes",
    };
    Err(source.error(
        kind,
        format!("`{}` findings cannot be accepted", kind.value),
        help,
    ))
}

pub fn op_names(source: &ConfigFile, names: Vec<Text>) -> Result<Vec<String>> {
    match names
        .iter()
        .find(|name| !Declared::is_valid_name(&name.value))
    {
        Some(name) => Err(source.error(
            name,
            format!("`{}` is not an op's name", name.value),
            "write `dialect.op`, `dialect.*` or a C++ function's name",
        )),
        None => Ok(names.into_iter().map(|name| name.value).collect()),
    }
}

pub fn tool_path(source: &ConfigFile, path: &Text, has_build: bool) -> Result<()> {
    const KNOWN: [&str; 4] = ["{build}", "{sysroot}", "{llvm}", "{target}"];
    for placeholder in pattern!(r"\{\w*\}")
        .find_iter(&path.value)
        .map(|found| found.as_str())
    {
        if !KNOWN.contains(&placeholder) {
            return Err(source.error(
                path,
                format!("unknown placeholder `{placeholder}`"),
                suggest(placeholder, KNOWN),
            ));
        }
        if placeholder == "{build}" && !has_build {
            return Err(source.error(
                path,
                "`{build}` is used, but nothing is built",
                "add `build:` with `cmake:` or `script:`",
            ));
        }
    }
    Ok(())
}

/// Braces are also shell, awk and pass-option syntax, so only near misses of `{input}` are refused.
pub fn pipeline_command<T>(source: &ConfigFile, place: &Spanned<T>, command: &str) -> Result<()> {
    if command.trim().is_empty() {
        return Err(source.error(
            place,
            "this pipeline has no command",
            "write one, such as \"my-opt {input}\"",
        ));
    }
    let braced = pattern!(r"\$?\{ ?\w+ ?\}")
        .find_iter(command)
        .map(|found| found.as_str());
    let mut misspelt =
        braced.filter(|word| !word.starts_with('$') && closest(word, ["{input}"]).is_some());
    match misspelt.next().filter(|_| !command.contains("{input}")) {
        Some(word) => Err(source.error(
            place,
            format!("unknown placeholder `{word}`"),
            "did you mean `{input}`?",
        )),
        None => Ok(()),
    }
}
