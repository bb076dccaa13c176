//! What a run used for one target, kept so that targets can be compared.

use std::collections::BTreeMap;

use crate::model::location::Location;

#[derive(Clone, Default)]
pub struct TargetRecord {
    pub name: String,
    pub processor: String,
    pub big_endian: bool,
    pub emulated: bool,
    /// If it walks containers backwards: the target that differs from it in nothing else.
    pub forward_twin: Option<String>,
    /// The version line of its C++ or Rust compiler.
    pub compiler: Option<String>,
    /// The version of its LLVM, if it has a sysroot with one, or one of its own.
    pub llvm: Option<String>,
    /// QEMU's version line.
    pub qemu: Option<String>,
    /// The version of each package in its sysroot.
    pub packages: BTreeMap<String, String>,
    /// Those of `packages` that the configuration names.
    pub named_packages: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// The programs and libraries that a CMake project builds for it.
    pub products: Vec<String>,
}

impl TargetRecord {
    /// Whether the compiler under test is written in Rust.
    pub fn is_rust(&self) -> bool {
        self.compiler
            .as_ref()
            .is_some_and(|version| version.starts_with("rustc"))
    }
}

/// Something that the build or `requires:` looked for.
#[derive(Clone, Debug, Default)]
pub struct Dependency {
    pub name: String,
    pub found: bool,
    pub version: Option<String>,
    /// With `{sysroot}` for the sysroot.
    pub path: Option<String>,
    /// Where the project asks for it; `None` if only LLVM's own CMake files do.
    pub location: Option<Location>,
    /// How to get it, if it was not found.
    pub fix: Option<String>,
}
