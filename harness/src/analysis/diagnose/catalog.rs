//! What samebits knows of common dependencies, and what to tell someone who lacks one: which Debian
//! package has it, and whether that belongs on the host or in the target's sysroot.

use std::sync::LazyLock;

use serde::Deserialize;

use super::llvm_parts;
use crate::base::debian;
use crate::model::problem::DependencyKind;

/// In a package's name, this stands for LLVM's major version.
const LLVM_VERSION: &str = "{llvm}";

/// An entry of `catalog.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WellKnown {
    pub name: String,
    /// What kind of dependency it is.
    pub is: DependencyKind,
    /// The Debian package that has it.
    package: String,
    /// The package of the Python module of the same name, for an entry of another kind.
    python_package: Option<String>,
    /// Its other names, in the form that `plain_name` gives.
    #[serde(default)]
    pub also: Vec<String>,
    /// The components that a cross build asks of `find_package`.
    #[serde(default)]
    pub components: Vec<String>,
    /// The CMake variables that a cross build turns on before `find_package`.
    #[serde(default)]
    pub defines: Vec<String>,
}

static CATALOG: LazyLock<Vec<WellKnown>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("catalog.yaml")).expect("the embedded catalog")
});

/// The entry that is spelt exactly so: `python3` is a program and `Python3` a CMake package.
pub fn exactly(name: &str) -> Option<&'static WellKnown> {
    CATALOG.iter().find(|entry| entry.name == name)
}

/// The entries that `name` may refer to, however it is spelt.
fn resembling(name: &str) -> impl Iterator<Item = &'static WellKnown> + use<> {
    let name = plain_name(name);
    CATALOG.iter().filter(move |entry| {
        let own_name = entry.name.strip_prefix("Lib").unwrap_or(&entry.name);
        own_name.eq_ignore_ascii_case(&name) || entry.also.contains(&name)
    })
}

/// `libz.so.1`, `zlib.h` and `pybind11/stl.h` become `z`, `zlib` and `pybind11`.
fn plain_name(name: &str) -> String {
    let first_part = name.split('/').next().unwrap_or(name).to_lowercase();
    let stem = pattern!(r"(-\d+)?\.(so(\.[\w.]+)?|a|dylib|h|hpp)$").replace(&first_part, "");
    match stem.strip_prefix("lib") {
        Some(rest) if !rest.is_empty() => rest.to_owned(),
        _ => stem.into_owned(),
    }
}

pub fn is_well_known(name: &str) -> bool {
    resembling(name).next().is_some()
}

/// Whether `name` is one of LLVM's programs, which are often not on PATH under their plain names.
pub fn is_llvm_program(name: &str) -> bool {
    exactly(name).is_some_and(|entry| {
        entry.is == DependencyKind::Program && entry.package.contains(LLVM_VERSION)
    })
}

/// Equal for two names of one thing, such as `ZLIB` and `libz.so`.
pub fn identity(name: &str) -> String {
    match resembling(name).next() {
        Some(entry) => entry.name.to_lowercase(),
        None => plain_name(name),
    }
}

/// Whom advice is for, which decides the remedies that it can offer.
#[derive(Clone, Copy)]
pub enum Audience {
    /// Someone with a log that may have come from anywhere.
    Anyone,
    /// Someone whose build samebits made, and who can add to its sysroot by `packages:` in
    /// `samebits.yaml`. `llvm` is the major version in that sysroot; `None` means the default.
    Run { llvm: Option<u32> },
    /// The same, with a sysroot of the user's own, to which `packages:` adds nothing.
    OwnSysroot,
    /// Like `Run`, with an LLVM that samebits built from its sources.
    PinnedLlvm,
}

/// The package that has a dependency.
pub struct Package {
    pub name: String,
    /// It belongs on the host, and not in a sysroot.
    is_for_host: bool,
}

/// The package that has `name`: the one that the user has `configured`, or else the catalog's.
pub fn package(
    name: &str,
    kind: DependencyKind,
    audience: Audience,
    configured: Option<&str>,
) -> Option<Package> {
    if let Some(configured) = configured {
        return Some(Package {
            name: configured.to_owned(),
            is_for_host: kind == DependencyKind::Program,
        });
    }
    if kind == DependencyKind::Python
        && let Some(package) = exactly(name).and_then(|entry| entry.python_package.clone())
    {
        return Some(Package {
            name: package,
            is_for_host: false,
        });
    }
    let entry = entry_of_kind(name, kind)?;
    let llvm_version = match audience {
        Audience::Run { llvm } => llvm.unwrap_or(debian::llvm::DEFAULT_VERSION).to_string(),
        Audience::PinnedLlvm if entry.package.contains(LLVM_VERSION) => return None,
        Audience::Anyone | Audience::OwnSysroot | Audience::PinnedLlvm => "VERSION".to_owned(),
    };
    Some(Package {
        name: entry.package.replace(LLVM_VERSION, &llvm_version),
        is_for_host: entry.is == DependencyKind::Program,
    })
}

/// The entry that best answers a search for `name` as a `kind`.
fn entry_of_kind(name: &str, kind: DependencyKind) -> Option<&'static WellKnown> {
    let mut entries = resembling(name);
    match kind {
        DependencyKind::Program => entries.find(|entry| entry.is == kind),
        // lit is listed as a program, and is a Python module too.
        DependencyKind::Python => entries.find(|entry| entry.is == kind || entry.name == "lit"),
        // A program is the last choice. CMake does find some as packages: Git, BISON, PkgConfig.
        _ => entries
            .max_by_key(|entry| entry.is != DependencyKind::Program)
            .filter(|entry| entry.is != DependencyKind::Python),
    }
}

/// How to get `name`. `configured` is its package, if the user has named one.
pub fn advice(
    name: &str,
    kind: DependencyKind,
    audience: Audience,
    configured: Option<&str>,
) -> String {
    if let (Audience::PinnedLlvm, None) = (audience, configured)
        && let Some(advice) = llvm_parts::advice(name, kind)
    {
        return advice;
    }
    match package(name, kind, audience, configured) {
        Some(package) => advice_with_package(name, kind, audience, &package),
        None => advice_without_package(name, kind, audience),
    }
}

fn advice_with_package(
    name: &str,
    kind: DependencyKind,
    audience: Audience,
    Package {
        name: package,
        is_for_host,
    }: &Package,
) -> String {
    match (audience, kind) {
        (Audience::Anyone, DependencyKind::Cmake) => {
            format!("install {package} (on Debian), {}", or_point_cmake_at(name))
        }
        (Audience::Anyone, _) => format!("install {package} (on Debian)"),
        _ if *is_for_host => debian::advice::install_beside_samebits(package),
        (Audience::Run { .. } | Audience::PinnedLlvm, DependencyKind::Python) => format!(
            "add {package} to `packages:` for a `python3` under `tools:`, or install it on the host"
        ),
        (Audience::Run { .. } | Audience::PinnedLlvm, _) => format!("add {package} to `packages:`"),
        (Audience::OwnSysroot, _) => {
            format!("add it to the target's sysroot; Debian has it as {package}")
        }
    }
}

fn advice_without_package(name: &str, kind: DependencyKind, audience: Audience) -> String {
    let search = debian::advice::search_command(&typical_file(name, kind));
    match (audience, kind) {
        (_, DependencyKind::Program) => {
            format!("install it and put it on PATH; `{search}` names its Debian package")
        }
        (_, DependencyKind::Python) => "install it for that interpreter; \
            if the build makes it, check that it did, and PYTHONPATH"
            .to_owned(),
        (Audience::Run { .. } | Audience::PinnedLlvm, _) => {
            format!("add its Debian package to `packages:`; `{search}` names it")
        }
        (Audience::OwnSysroot, _) => "add it to the target's sysroot".to_owned(),
        (Audience::Anyone, DependencyKind::Cmake) => {
            format!("install it, {}", or_point_cmake_at(name))
        }
        (Audience::Anyone, _) => {
            format!("install it for the build's architecture; `{search}` names its Debian package")
        }
    }
}

fn or_point_cmake_at(name: &str) -> String {
    format!("or set {name}_DIR or CMAKE_PREFIX_PATH to where it is")
}

/// A file by which the package that has `name` can be found.
fn typical_file(name: &str, kind: DependencyKind) -> String {
    match kind {
        DependencyKind::Program => format!("bin/{name}"),
        DependencyKind::Cmake => format!("{name}Config.cmake"),
        DependencyKind::PkgConfig => format!("{name}.pc"),
        DependencyKind::Library if !name.contains('.') => {
            format!("lib{}.so", name.trim_start_matches("lib"))
        }
        DependencyKind::Library | DependencyKind::Header | DependencyKind::Python => {
            name.to_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DependencyKind::{Cmake, Library, PkgConfig, Program, Python};

    #[test]
    fn one_thing_has_one_identity() {
        for names in [
            &["ZLIB", "zlib.h", "libz", "libz.so.1"][..],
            &["pybind11", "pybind11/stl.h"],
            &["LibXml2", "libxml2.so", "libxml-2.0"],
            &["MLIR", "libMLIR.so.19.1", "mlir/IR/Value.h"],
            &["libacme.a", "Acme"],
        ] {
            assert!(
                names
                    .iter()
                    .all(|name| identity(name) == identity(names[0])),
                "{names:?}"
            );
        }
        assert_ne!(identity("MLIR"), identity("mlir-opt"));
    }

    #[test]
    fn a_program_is_for_the_host_and_a_library_for_the_sysroot() {
        let run = Audience::Run { llvm: Some(16) };
        for (name, kind, expected) in [
            ("MLIR", Cmake, "add libmlir-16-dev to `packages:`"),
            ("BISON", Cmake, "install bison on the host"),
            ("Python3", Cmake, "add libpython3-dev to `packages:`"),
            ("python3", Program, "install python3 on the host"),
            ("lit", Python, "install llvm-16-tools on the host"),
            ("pybind11", Cmake, "add pybind11-dev to `packages:`"),
            (
                "pybind11",
                Python,
                "add python3-pybind11 to `packages:` for a `python3` under `tools:`, or install it on the host",
            ),
        ] {
            assert_eq!(advice(name, kind, run, None), expected);
        }
        assert_eq!(
            advice("MLIR", Cmake, run, Some("my-mlir")),
            "add my-mlir to `packages:`"
        );
    }

    #[test]
    fn advice_for_others_does_not_mention_the_configuration() {
        for (name, audience, expected) in [
            ("zstd", Audience::Anyone, "install libzstd-dev (on Debian)"),
            (
                "MLIR",
                Audience::Anyone,
                "install libmlir-VERSION-dev (on Debian)",
            ),
            (
                "zstd",
                Audience::OwnSysroot,
                "add it to the target's sysroot; Debian has it as libzstd-dev",
            ),
            (
                "acme",
                Audience::OwnSysroot,
                "add it to the target's sysroot",
            ),
        ] {
            assert_eq!(advice(name, Library, audience, None), expected);
        }
    }

    #[test]
    fn an_unknown_dependency_is_searched_for_by_a_typical_file() {
        for (name, kind, file) in [
            ("acme", Program, "bin/acme"),
            ("Acme", Cmake, "AcmeConfig.cmake"),
            ("acme", PkgConfig, "acme.pc"),
            ("libacme", Library, "libacme.so"),
            ("libacme.so.2", Library, "libacme.so.2"),
        ] {
            let advice = advice(name, kind, Audience::Run { llvm: None }, None);
            assert!(advice.contains(&format!(" search {file}`")), "{advice}");
        }
    }
}
