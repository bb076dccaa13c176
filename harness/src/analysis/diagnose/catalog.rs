//! What samebits knows of common dependencies, and what to tell someone who lacks one.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::problem::DependencyKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WellKnown {
    pub name: String,
    pub is: DependencyKind,
    package: String,
    #[serde(default)]
    pub also: Vec<String>,
    /// What a cross build gives `find_package`, and sets before it.
    #[serde(default)]
    pub components: Vec<String>,
    #[serde(default)]
    pub defines: Vec<String>,
}

impl WellKnown {
    /// Debian installs LLVM's programs in a folder of their own, and under versioned names.
    pub fn is_llvms(&self) -> bool {
        self.is == DependencyKind::Program && self.package.contains("{llvm}")
    }
}

static CATALOG: LazyLock<Vec<WellKnown>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("catalog.yaml")).expect("the embedded catalog")
});

/// The entry that is spelt exactly so: `python3` is a program and `Python3` a CMake package.
pub fn exactly(name: &str) -> Option<&'static WellKnown> {
    CATALOG.iter().find(|entry| entry.name == name)
}

/// `libz.so.1`, `zlib.h` and `pybind11/stl.h` become `z`, `zlib` and `pybind11`.
fn plain(name: &str) -> String {
    let name = name.split('/').next().unwrap_or(name).to_lowercase();
    let name = pattern!(r"(-\d+)?\.(so(\.[\w.]+)?|a|dylib|h|hpp)$").replace(&name, "");
    name.strip_prefix("lib")
        .filter(|rest| !rest.is_empty())
        .unwrap_or(&name)
        .to_owned()
}

fn resembling(name: &str) -> impl Iterator<Item = &'static WellKnown> + use<> {
    let name = plain(name);
    CATALOG.iter().filter(move |entry| {
        let own = entry.name.strip_prefix("Lib").unwrap_or(&entry.name);
        own.eq_ignore_ascii_case(&name) || entry.also.contains(&name)
    })
}

pub fn is_well_known(name: &str) -> bool {
    resembling(name).next().is_some()
}

/// Equal for two names of one thing, such as `ZLIB` and `libz.so`.
pub fn identity(name: &str) -> String {
    resembling(name)
        .next()
        .map_or_else(|| plain(name), |entry| entry.name.to_lowercase())
}

/// Who will read a piece of advice.
#[derive(Clone, Copy)]
pub enum Audience {
    /// The log came from anywhere.
    Anyone,
    /// samebits made the build, with a sysroot that has this LLVM.
    Run { llvm: Option<u32> },
    /// The same, in a sysroot of the user's own, to which `packages:` adds nothing.
    OwnSysroot,
}

/// The Debian package that has `name`, and whether it is one for the host.
pub fn package(name: &str, sought: DependencyKind, audience: Audience) -> Option<(String, bool)> {
    let entry = match sought {
        DependencyKind::Program => resembling(name).find(|entry| entry.is == sought),
        DependencyKind::Python if name == "pybind11" => {
            return Some(("python3-pybind11".into(), false));
        }
        DependencyKind::Python => {
            resembling(name).find(|entry| entry.is == sought || entry.name == "lit")
        }
        // CMake also finds programs as packages: Git, BISON, PkgConfig.
        _ => resembling(name)
            .max_by_key(|entry| entry.is != DependencyKind::Program)
            .filter(|entry| entry.is != DependencyKind::Python),
    }?;
    let version = match audience {
        Audience::Run { llvm } => llvm.unwrap_or(DEBIAN_12_LLVM).to_string(),
        Audience::Anyone | Audience::OwnSysroot => "VERSION".to_owned(),
    };
    Some((
        entry.package.replace("{llvm}", &version),
        entry.is == DependencyKind::Program,
    ))
}

pub const DEBIAN_12_LLVM: u32 = 19;

/// How to get `name`. `package` is the Debian package, if the user has named it.
pub fn advice(
    name: &str,
    sought: DependencyKind,
    audience: Audience,
    package: Option<&str>,
) -> String {
    let named = package.map(|package| (package.to_owned(), sought == DependencyKind::Program));
    let known = named.or_else(|| self::package(name, sought, audience));
    let file = match sought {
        DependencyKind::Program => format!("bin/{name}"),
        DependencyKind::Cmake => format!("{name}Config.cmake"),
        DependencyKind::PkgConfig => format!("{name}.pc"),
        DependencyKind::Python => format!("dist-packages/{name}"),
        DependencyKind::Library if !name.contains('.') => {
            format!("lib{}.so", name.trim_start_matches("lib"))
        }
        DependencyKind::Library | DependencyKind::Header => name.to_owned(),
    };
    let search = format!("`apt-file search {}`", crate::base::text::quote(&file));
    match (audience, known, sought) {
        (Audience::Run { .. } | Audience::OwnSysroot, Some((package, true)), _) => {
            format!("install {package} on the host")
        }
        (Audience::Run { .. }, Some((package, false)), DependencyKind::Python) => {
            format!("add {package} to `packages:` for a `python3` under `tools:`, or install it on the host")
        }
        (Audience::Run { .. }, Some((package, false)), _) => format!("add {package} to `packages:`"),
        (_, None, DependencyKind::Program) => format!("install it and put it on PATH; {search} names its Debian package"),
        (_, None, DependencyKind::Python) => {
            "install it for that interpreter; if the build makes it, check that it did, and PYTHONPATH".to_owned()
        }
        (Audience::Run { .. }, None, _) => format!("add its Debian package to `packages:`; {search} names it"),
        (Audience::OwnSysroot, Some((package, _)), _) => {
            format!("add it to the target's sysroot; Debian has it as {package}")
        }
        (Audience::OwnSysroot, None, _) => "add it to the target's sysroot".to_owned(),
        (Audience::Anyone, Some((package, _)), DependencyKind::Cmake) => {
            format!("install {package} (on Debian), or set {name}_DIR or CMAKE_PREFIX_PATH to where it is")
        }
        (Audience::Anyone, Some((package, _)), _) => format!("install {package} (on Debian)"),
        (Audience::Anyone, None, DependencyKind::Cmake) => {
            format!("install it, or set {name}_DIR or CMAKE_PREFIX_PATH to where it is")
        }
        (Audience::Anyone, None, _) => {
            format!("install it for the build's architecture; {search} names its Debian package")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(
            advice("MLIR", DependencyKind::Cmake, run, None),
            "add libmlir-16-dev to `packages:`"
        );
        assert_eq!(
            advice("BISON", DependencyKind::Cmake, run, None),
            "install bison on the host"
        );
        assert_eq!(
            advice("Python3", DependencyKind::Cmake, run, None),
            "add libpython3-dev to `packages:`"
        );
        assert_eq!(
            advice("python3", DependencyKind::Program, run, None),
            "install python3 on the host"
        );
    }
}
