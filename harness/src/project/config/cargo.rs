//! Reads `build: { cargo: … }` and `build: { cross: … }` of the configuration, which build a Rust
//! project. cross is a wrapper of Cargo that cross-compiles in a container.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::document::{self, Text};
use super::source::ConfigFile;
use super::validate;

pub const DEFAULT_PROFILE: &str = "release";

/// Flags that would move the build or hide what it made, each with what to do instead.
const RESERVED_FLAGS: [(&str, &str); 7] = [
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

/// The Rust toolchain that `toolchain:` asks for.
pub enum RustChoice {
    /// What `rustc` means in the project's folder.
    Default,
    Rustup(String),
    Folder(PathBuf),
    /// Assembled by samebits from Debian's packages.
    Debian,
}

/// The key under `build:` that the settings are written under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Cargo,
    Cross,
}

/// `source` is the configuration file, and `root` its folder. `default_folder` stands in for a
/// missing `source:` key.
pub fn read(
    source: &ConfigFile,
    root: &Path,
    default_folder: Text,
    entry: document::Cargo,
    driver: Driver,
) -> Result<Cargo> {
    let path = entry.source.as_ref().unwrap_or(&default_folder);
    let folder = validate::folder(source, root, path)?;
    if !folder.join("Cargo.toml").is_file() {
        return Err(source.error(
            path,
            format!("there is no Cargo.toml in {}", folder.display()),
            "set `source:` to the folder of the package or workspace",
        ));
    }
    if driver == Driver::Cargo
        && let Some(engine) = &entry.engine
    {
        return Err(source.error(
            engine,
            "the `cargo` builder uses no container",
            "write `cross:`, or remove `engine:`",
        ));
    }
    let args = build_arguments(source, &entry, driver)?;
    let toolchain = match entry.toolchain {
        Some(name) => read_toolchain(source, root, name)?,
        None => RustChoice::Default,
    };
    Ok(Cargo {
        source: folder,
        toolchain,
        args,
        uses_cross: driver == Driver::Cross,
        engine: entry.engine.map(|name| validate::program(root, name.value)),
    })
}

fn build_arguments(
    source: &ConfigFile,
    entry: &document::Cargo,
    driver: Driver,
) -> Result<Vec<String>> {
    let profile = match &entry.profile {
        Some(name) if name.value == "debug" => {
            return Err(source.error(name, "Cargo has no profile `debug`", "write `profile: dev`"));
        }
        Some(name) => single_name(source, name, "profile")?,
        None => DEFAULT_PROFILE,
    };
    let mut args = vec![format!("--profile={profile}")];
    for name in &entry.packages {
        let package = single_name(source, name, "package")?;
        args.push(format!("--package={package}"));
    }
    for name in &entry.features {
        let feature = single_name(source, name, "feature")?;
        args.push(format!("--features={feature}"));
    }
    if entry.default_features == Some(false) {
        args.push("--no-default-features".to_owned());
    }
    for arg in &entry.args {
        check_argument(source, arg, driver)?;
        args.push(arg.value.clone());
    }
    Ok(args)
}

/// Refuses a list in one string, and anything else that Cargo would not take for one name.
fn single_name<'a>(source: &ConfigFile, name: &'a Text, noun: &str) -> Result<&'a str> {
    if !pattern!(r"^\w[\w.+/@-]*$").is_match(&name.value) {
        let message = format!("`{}` cannot name a {noun}", name.value);
        return Err(source.error(name, message, "give one name to an entry"));
    }
    Ok(&name.value)
}

fn check_argument(source: &ConfigFile, arg: &Text, driver: Driver) -> Result<()> {
    for (flag, help) in RESERVED_FLAGS {
        if arg.value.split('=').next() == Some(flag) {
            return Err(source.error(arg, format!("samebits passes {flag} itself"), help));
        }
    }
    if driver == Driver::Cross && arg.value.contains(['$', '`']) {
        return Err(source.error(
            arg,
            "cross would let a shell expand this",
            "move the setting to .cargo/config.toml",
        ));
    }
    Ok(())
}

fn read_toolchain(source: &ConfigFile, root: &Path, name: Text) -> Result<RustChoice> {
    if name.value == "debian" {
        return Ok(RustChoice::Debian);
    }
    if name.value.contains('/') {
        // The folder need not exist: only a machine that builds needs it.
        return Ok(RustChoice::Folder(root.join(name.value)));
    }
    validate::name(source, &name, "toolchain")?;
    Ok(RustChoice::Rustup(name.value))
}
