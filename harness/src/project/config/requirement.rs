//! Reads the configuration's `requires:`: programs, libraries and packages that samebits looks for,
//! so that a missing one is reported and does not silently leave something untested.

use anyhow::Result;

use super::document::{self, ShortOr, Spanned, Text};
use super::source::ConfigFile;
use super::validate;
use super::version::VersionRange;
use crate::analysis::diagnose::catalog;
use crate::model::problem::DependencyKind;

type Entry = Spanned<ShortOr<document::Requirement>>;

#[derive(Clone, Default)]
pub struct Requirement {
    pub name: String,
    /// What sort of thing it is. `None` if anything of that name will do.
    pub sought: Option<DependencyKind>,
    pub version: Option<VersionRange>,
    /// The Debian package that the user is told to install if the requirement is not met.
    pub package: Option<String>,
    /// The components of a CMake package.
    pub components: Vec<String>,
    /// If it is missing, the run goes on, and tests that need a feature of its name are off.
    pub is_optional: bool,
    /// Look for this Python module with the host's interpreter, even if `tools:` lists a `python3`
    /// for the target.
    pub is_for_host: bool,
}

impl Requirement {
    pub fn program(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            sought: Some(DependencyKind::Program),
            ..Self::default()
        }
    }

    /// Its name and range of versions, such as `LLVM >=16`.
    pub fn label(&self) -> String {
        match &self.version {
            Some(range) => format!("{} {range}", self.name),
            None => self.name.clone(),
        }
    }
}

pub fn read_all(source: &ConfigFile, entries: Vec<Entry>) -> Result<Vec<Requirement>> {
    let mut requirements = Vec::new();
    for entry in entries {
        requirements.push(read(source, &long_form(entry))?);
    }
    Ok(requirements)
}

/// `LLVM >=16` abbreviates `{ name: LLVM, version: ">=16" }`.
fn long_form(entry: Entry) -> Spanned<document::Requirement> {
    let location = entry.location;
    let text = match entry.value {
        ShortOr::Long(long) => return Spanned::new(*long, location),
        ShortOr::Short(text) => text,
    };
    let name_end = text.find([' ', '<', '>', '=', '!']).unwrap_or(text.len());
    let (name, range) = text.split_at(name_end);
    let mut long = document::Requirement {
        name: Some(Text::new(name.trim().to_owned(), location)),
        ..Default::default()
    };
    if !range.is_empty() {
        long.version = Some(Text::new(range.trim().to_owned(), location));
    }
    Spanned::new(long, location)
}

fn read(source: &ConfigFile, entry: &Spanned<document::Requirement>) -> Result<Requirement> {
    let (name, mut sought) = read_name(source, entry)?;
    let entry = &entry.value;

    // The catalog of well-known dependencies supplies what the entry leaves out.
    let mut default_components = Vec::new();
    if let Some(known) = catalog::exactly(&name.value)
        && sought.is_none_or(|sought| sought == known.is)
    {
        default_components.clone_from(&known.components);
        // A name of any other kind, such as `z3` or `yaml`, may stand for several things.
        if matches!(known.is, DependencyKind::Program | DependencyKind::Cmake) {
            sought = Some(known.is);
        }
    }
    check_keys_apply(source, entry, name, sought)?;

    let mut components = Vec::new();
    for component in &entry.components {
        validate::name(source, component, "component")?;
        components.push(component.value.clone());
    }
    if components.is_empty() {
        components = default_components;
    }
    let version = match &entry.version {
        Some(range) => Some(read_range(source, range)?),
        None => None,
    };
    if let Some(package) = &entry.package {
        validate::package(source, package)?;
    }
    Ok(Requirement {
        name: name.value.clone(),
        sought,
        version,
        package: entry.package.as_ref().map(|package| package.value.clone()),
        components,
        is_optional: entry.optional,
        is_for_host: entry.host,
    })
}

/// The one name that the entry gives, and the sort of thing that its key asks for.
fn read_name<'a>(
    source: &ConfigFile,
    entry: &'a Spanned<document::Requirement>,
) -> Result<(&'a Text, Option<DependencyKind>)> {
    let keys = &entry.value;
    let mut names = Vec::new();
    for (name, kind) in [
        (&keys.name, None),
        (&keys.program, Some(DependencyKind::Program)),
        (&keys.cmake, Some(DependencyKind::Cmake)),
        (&keys.pkg_config, Some(DependencyKind::PkgConfig)),
        (&keys.python, Some(DependencyKind::Python)),
        (&keys.library, Some(DependencyKind::Library)),
    ] {
        if let Some(name) = name {
            names.push((name, kind));
        }
    }
    let [(name, kind)] = names[..] else {
        let help =
            "give exactly one of `name`, `program`, `cmake`, `pkg-config`, `python` and `library`";
        return Err(source.error(entry, "a requirement names one thing", help));
    };
    if name.value.is_empty() {
        // In `[LLVM >=16, <20]`, YAML makes `<20` an entry of its own.
        let help = "put quotes around a range with a comma: \"LLVM >=16, <20\"";
        return Err(source.error(name, "this requirement has no name", help));
    }
    validate::name(source, name, "requirement")?;
    Ok((name, kind))
}

fn check_keys_apply(
    source: &ConfigFile,
    entry: &document::Requirement,
    name: &Text,
    sought: Option<DependencyKind>,
) -> Result<()> {
    let misplaced = |key: &str, needed_key: &str| {
        source.error(
            name,
            format!("`{key}` does not apply to this requirement"),
            format!("it goes with `{needed_key}:`"),
        )
    };
    if !entry.components.is_empty() && sought != Some(DependencyKind::Cmake) {
        return Err(misplaced("components", "cmake"));
    }
    if entry.host && sought != Some(DependencyKind::Python) {
        return Err(misplaced("host", "python"));
    }
    Ok(())
}

fn read_range(source: &ConfigFile, range: &Text) -> Result<VersionRange> {
    VersionRange::parse(&range.value).ok_or_else(|| {
        let message = format!("`{}` is not a version range", range.value);
        source.error(range, message, "write `19`, `>=2.10` or \">=16, <20\"")
    })
}
