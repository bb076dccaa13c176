//! The settings of the `cargo` and `cross` builders.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::schema::{self, Text};
use super::source::ConfigFile;
use super::validate;
use crate::base::system::files::text_of;

pub struct Cargo {
    /// The folder of a Cargo.toml.
    pub source: PathBuf,
    pub toolchain: RustChoice,
    /// What follows `cargo build`, apart from the target and its folder.
    pub args: Vec<String>,
    pub uses_cross: bool,
    /// cross's container engine.
    pub engine: Option<String>,
}

pub enum RustChoice {
    /// What `rustc` means in the project's folder.
    Default,
    Rustup(String),
    Folder(PathBuf),
    Debian,
}

/// Arguments that would move the build, or hide what it made, with the key to use in their place.
const OURS: [(&str, &str); 7] = [
    ("--target", "list it under `targets:`"),
    ("--target-dir", "builds happen in the cache"),
    ("--manifest-path", "name its folder with `source:`"),
    ("--message-format", "samebits reads Cargo's messages"),
    (
        "--release",
        "that is the default; `profile:` chooses another",
    ),
    ("--profile", "write `profile:`"),
    ("--jobs", "pass -j to samebits"),
];

pub fn read(
    source: &ConfigFile,
    root: &Path,
    place: Text,
    entry: schema::Cargo,
    uses_cross: bool,
) -> Result<Cargo> {
    let path = entry.source.unwrap_or(place);
    let folder = validate::folder(source, root, &path)?;
    if !folder.join("Cargo.toml").is_file() {
        let message = format!("there is no Cargo.toml in {}", folder.display());
        return Err(source.error(
            &path,
            message,
            "set `source:` to the folder of the package or workspace",
        ));
    }
    if let Some(engine) = entry.engine.as_ref().filter(|_| !uses_cross) {
        return Err(source.error(
            engine,
            "the `cargo` builder uses no container",
            "write `cross:`, or remove `engine:`",
        ));
    }
    let option = |flag: &str, what: &str, name: &Text| match pattern!(r"^\w[\w.+/@-]*$")
        .is_match(&name.value)
    {
        true => Ok(format!("--{flag}={}", name.value)),
        false => Err(source.error(
            name,
            format!("`{}` cannot name a {what}", name.value),
            "give one name to an entry",
        )),
    };
    let profile = match &entry.profile {
        Some(name) if name.value == "debug" => {
            return Err(source.error(name, "Cargo has no profile `debug`", "write `profile: dev`"));
        }
        Some(name) => option("profile", "profile", name)?,
        None => "--profile=release".to_owned(),
    };
    let mut args = vec![profile];
    for (flag, what, names) in [
        ("package", "package", &entry.packages),
        ("features", "feature", &entry.features),
    ] {
        for name in names {
            args.push(option(flag, what, name)?);
        }
    }
    args.extend(
        (entry.default_features == Some(false)).then(|| "--no-default-features".to_owned()),
    );
    for arg in entry.args {
        check_argument(source, &arg, uses_cross)?;
        args.push(arg.value);
    }
    let program = |name: Text| {
        if name.value.contains('/') {
            text_of(&root.join(name.value))
        } else {
            name.value
        }
    };
    Ok(Cargo {
        source: folder,
        toolchain: entry.toolchain.map_or(Ok(RustChoice::Default), |name| {
            read_toolchain(source, root, name)
        })?,
        args,
        uses_cross,
        engine: entry.engine.map(program),
    })
}

fn check_argument(source: &ConfigFile, arg: &Text, uses_cross: bool) -> Result<()> {
    if let Some((flag, help)) = OURS
        .iter()
        .find(|(flag, _)| arg.value.split('=').next() == Some(flag))
    {
        return Err(source.error(arg, format!("samebits passes {flag} itself"), help));
    }
    if uses_cross && arg.value.contains(['$', '`']) {
        return Err(source.error(
            arg,
            "cross would let a shell expand this",
            "move the setting to .cargo/config.toml",
        ));
    }
    Ok(())
}

fn read_toolchain(source: &ConfigFile, root: &Path, name: Text) -> Result<RustChoice> {
    Ok(match name.value.as_str() {
        "debian" => RustChoice::Debian,
        // Only a machine that builds needs the folder.
        path if path.contains('/') => RustChoice::Folder(root.join(path)),
        _ => validate::name(source, &name, "toolchain").map(|()| RustChoice::Rustup(name.value))?,
    })
}
