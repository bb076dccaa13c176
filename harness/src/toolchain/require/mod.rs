//! Looks for a requirement the way that the build will, inside one target's sysroot.

mod cmake;
pub mod helpers;
mod library;
mod pkg_config;
pub mod program;
mod python;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::analysis::diagnose::catalog;
use crate::base::system::files::text_of;
use crate::model::kind::Kind;
use crate::model::problem::DependencyKind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::Dependency;
use crate::project::config::{Config, Requirement, Target};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;
pub use cmake::version_in_config;

const UNTOLD: &str = "whose version cannot be told";

pub struct Site<'a> {
    pub config: &'a Config,
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
    /// Without one, nothing is built, and files are all that can be looked at.
    pub toolchain: Option<&'a Toolchain<'a>>,
    /// The folders of LLVM's programs for the host.
    pub host_llvm: &'a [PathBuf],
    /// Ask CMake and the linker even where the files look right. That takes seconds.
    pub is_thorough: bool,
}

#[derive(Clone)]
pub struct Found {
    pub path: PathBuf,
    pub version: Option<String>,
}

/// One requirement being looked for.
pub struct Search<'a> {
    pub requirement: &'a Requirement,
    pub found: Option<Found>,
    pub searched: Vec<String>,
    pub instead: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(requirement: &'a Requirement) -> Self {
        Self {
            requirement,
            found: None,
            searched: Vec::new(),
            instead: Vec::new(),
        }
    }

    /// Takes what is at `path` if its version will do.
    fn offer(&mut self, path: &Path, version: Option<String>) {
        match (&self.requirement.version, &version) {
            (Some(_), None) => self.reject(path, UNTOLD),
            (Some(range), Some(version)) if !range.admits(version) => {
                self.reject(path, &format!("version {version}"))
            }
            _ => {
                self.found = self.found.take().or(Some(Found {
                    path: path.to_owned(),
                    version,
                }))
            }
        }
    }

    fn reject(&mut self, path: &Path, reason: &str) {
        let entry = format!("{}, {reason}", path.display());
        self.instead
            .extend((!self.instead.contains(&entry)).then_some(entry));
    }

    /// What to do if it is there, in a version that will not do.
    fn advice_on_version(&self) -> Option<String> {
        let name = &self.requirement.name;
        let other = self
            .instead
            .iter()
            .find(|other| other.contains(", version ") || other.ends_with(UNTOLD))?;
        Some(match &self.requirement.version {
            Some(range) if !other.contains("find_package") => {
                format!(
                    "provide {name} {range} in its place, or change the range under `requires:`"
                )
            }
            _ => {
                format!("provide the version or the components of {name} that the project asks for")
            }
        })
    }

    /// The finding for a miss, without its targets. `fix` is for when it is not there at all.
    pub fn miss(&self, fix: String) -> Problem {
        let Requirement {
            name,
            sought,
            is_optional,
            ..
        } = self.requirement;
        let noun = sought.map_or(String::new(), |sought| format!("the {} ", sought.noun()));
        let (need, severity) = if *is_optional {
            ("optional", Severity::Note)
        } else {
            ("required", Severity::Error)
        };
        let message = format!(
            "{noun}{} is {need}, and was not found",
            self.requirement.label()
        );
        Problem {
            severity,
            sought: *sought,
            searched: self.searched.clone(),
            instead: self.instead.clone(),
            ..Problem::error(Kind::Dependency, name, message)
                .with_fix(self.advice_on_version().unwrap_or(fix))
        }
    }
}

pub struct Checked {
    pub dependency: Dependency,
    pub finding: Option<Problem>,
}

/// `built` is what the target's build made of the same name, which no probe can overrule.
pub fn check(
    requirement: &Requirement,
    site: &Site<'_>,
    built: Option<&Dependency>,
) -> Result<Checked> {
    let mut search = Search::new(requirement);
    let built = built.filter(|_| {
        requirement
            .sought
            .is_none_or(|sought| sought == DependencyKind::Cmake)
    });
    // CMake remembers a program after it has gone.
    let has_gone = |built: &Dependency| {
        built
            .path
            .as_ref()
            .is_some_and(|path| path.starts_with('/') && !Path::new(path).exists())
    };
    match built.filter(|built| {
        built.found
            && !has_gone(built)
            && (built.version.is_some() || requirement.version.is_none())
    }) {
        Some(built) => {
            search
                .searched
                .push("by the project's own find_package".into());
            search.offer(
                Path::new(built.path.as_deref().unwrap_or("the build's choice")),
                built.version.clone(),
            );
        }
        None => look(&mut search, site)?,
    }
    if built.is_some_and(|built| !built.found)
        && requirement.sought.is_some()
        && let Some(found) = search.found.take()
    {
        let version = found
            .version
            .map_or(String::new(), |version| format!("version {version}, "));
        search.reject(
            &found.path,
            &format!("{version}which the project's own find_package did not accept"),
        );
    }

    for text in search.searched.iter_mut().chain(&mut search.instead) {
        *text = site.sysroot.abbreviate(text);
    }

    let location = built.and_then(|built| built.location.clone());
    let miss = search
        .found
        .is_none()
        .then(|| search.miss(fix(requirement, site)).on(&site.target.name));
    let finding = miss.map(|miss| Problem {
        location: location.clone(),
        ..miss
    });
    let dependency = Dependency {
        name: requirement.name.clone(),
        found: search.found.is_some(),
        path: search
            .found
            .as_ref()
            .map(|found| site.sysroot.abbreviate(&text_of(&found.path))),
        version: search.found.and_then(|found| found.version),
        location,
        fix: finding.as_ref().and_then(|finding| finding.fix.clone()),
    };
    Ok(Checked {
        dependency,
        finding,
    })
}

fn look(search: &mut Search<'_>, site: &Site<'_>) -> Result<()> {
    let mut any = vec![
        DependencyKind::Program,
        DependencyKind::PkgConfig,
        DependencyKind::Library,
        DependencyKind::Cmake,
    ];
    any.extend(
        catalog::exactly(&search.requirement.name)
            .map(|known| known.is)
            .filter(|is| *is == DependencyKind::Python),
    );
    for sought in search
        .requirement
        .sought
        .as_ref()
        .map_or(any.as_slice(), std::slice::from_ref)
    {
        match sought {
            DependencyKind::Program => program::look(
                search,
                site.host_llvm,
                Some(&site.sysroot.root),
                site.is_thorough,
            ),
            DependencyKind::Cmake => cmake::look(search, site)?,
            DependencyKind::PkgConfig => pkg_config::look(search, site)?,
            DependencyKind::Python => python::look(search, site)?,
            DependencyKind::Library | DependencyKind::Header => library::look(search, site)?,
        }
        if search.found.is_some() {
            break;
        }
    }
    Ok(())
}

fn fix(requirement: &Requirement, site: &Site<'_>) -> String {
    let Requirement {
        name,
        sought,
        package,
        ..
    } = requirement;
    match sought.or(catalog::exactly(name).map(|known| known.is)) {
        Some(DependencyKind::Python) => python::fix(requirement, site),
        None if !catalog::is_well_known(name) && package.is_none() => {
            "add the package that has it to `packages:`; for a program, install it on the host"
                .to_owned()
        }
        sought => catalog::advice(
            name,
            sought.unwrap_or(DependencyKind::Library),
            site.sysroot.audience(),
            package.as_deref(),
        ),
    }
}
