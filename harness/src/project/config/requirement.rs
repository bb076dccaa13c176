//! The entries under `requires:`.

use anyhow::Result;
use serde_saphyr::Spanned;

use super::schema::{self, ShortOr, Text};
use super::source::ConfigFile;
use super::validate;
use super::version::VersionRange;
use crate::analysis::diagnose::catalog;
use crate::model::problem::DependencyKind;

#[derive(Clone, Default)]
pub struct Requirement {
    pub name: String,
    /// `None` if anything of that name will do.
    pub sought: Option<DependencyKind>,
    pub version: Option<VersionRange>,
    /// The Debian package to advise.
    pub package: Option<String>,
    pub components: Vec<String>,
    /// Its absence switches tests off, through a feature of its name, and stops nothing.
    pub is_optional: bool,
    /// A Python module for the host's interpreter, although `tools:` has the target's.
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

    /// Its name, with its range.
    pub fn label(&self) -> String {
        self.version
            .as_ref()
            .map_or(self.name.clone(), |range| format!("{} {range}", self.name))
    }
}

pub fn read(
    source: &ConfigFile,
    entry: Spanned<ShortOr<schema::Requirement>>,
) -> Result<Requirement> {
    let here = |text: &str| Text::new(text.trim().to_owned(), entry.referenced, entry.defined);
    let long = match entry.value {
        ShortOr::Long(long) => *long,
        ShortOr::Short(ref text) => {
            let (name, range) =
                text.split_at(text.find([' ', '<', '>', '=', '!']).unwrap_or(text.len()));
            let version = (!range.is_empty()).then(|| here(range));
            schema::Requirement {
                name: Some(here(name)),
                version,
                ..Default::default()
            }
        }
    };
    let named = [
        (long.name, None),
        (long.program, Some(DependencyKind::Program)),
        (long.cmake, Some(DependencyKind::Cmake)),
        (long.pkg_config, Some(DependencyKind::PkgConfig)),
        (long.python, Some(DependencyKind::Python)),
        (long.library, Some(DependencyKind::Library)),
    ];
    let mut named = named
        .into_iter()
        .filter_map(|(name, sought)| Some((name?, sought)));
    let (Some((name, sought)), None) = (named.next(), named.next()) else {
        let help =
            "give exactly one of `name`, `program`, `cmake`, `pkg-config`, `python` and `library`";
        return Err(source.error(&here(""), "a requirement names one thing", help));
    };
    if name.value.is_empty() {
        let help = "put quotes around a range with a comma: \"LLVM >=16, <20\"";
        return Err(source.error(&name, "this requirement has no name", help));
    }
    validate::name(source, &name, "requirement")?;
    let known = catalog::exactly(&name.value)
        .filter(|known| sought.is_none_or(|sought| sought == known.is));
    // `z3` and `yaml` are each the name of several things.
    let sought = sought.or(known
        .map(|known| known.is)
        .filter(|is| matches!(is, DependencyKind::Program | DependencyKind::Cmake)));
    let misplaced = match () {
        () if !long.components.is_empty() && sought != Some(DependencyKind::Cmake) => {
            Some(("components", "cmake"))
        }
        () if long.host && sought != Some(DependencyKind::Python) => Some(("host", "python")),
        () => None,
    };
    if let Some((key, kind)) = misplaced {
        return Err(source.error(
            &name,
            format!("`{key}` does not apply to this requirement"),
            format!("it goes with `{kind}:`"),
        ));
    }
    long.components
        .iter()
        .try_for_each(|component| validate::name(source, component, "component"))?;
    let range = |text: Text| {
        let help = "write `19`, `>=2.10` or \">=16, <20\"";
        VersionRange::parse(&text.value).ok_or_else(|| {
            source.error(
                &text,
                format!("`{}` is not a version range", text.value),
                help,
            )
        })
    };
    let mut components: Vec<String> = long
        .components
        .into_iter()
        .map(|component| component.value)
        .collect();
    components.extend(
        known
            .filter(|_| components.is_empty())
            .into_iter()
            .flat_map(|known| known.components.clone())
            .collect::<Vec<_>>(),
    );
    Ok(Requirement {
        version: long.version.map(range).transpose()?,
        package: long
            .package
            .map(|package| validate::package(source, &package).map(|_| package.value.clone()))
            .transpose()?,
        name: name.value,
        sought,
        components,
        is_optional: long.optional,
        is_for_host: long.host,
    })
}
