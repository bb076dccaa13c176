//! The JSON of what was used for one target, which is one build of the compiler under test.
//!
//! It is an item of a report's `targets`. docs/commands.md describes the document, under "JSON".

use std::collections::BTreeMap;

use serde::Serialize;

use super::convert_all;
use super::problem::LocationJson;
use crate::model::record::{Dependency, TargetRecord};

#[derive(Serialize)]
pub struct TargetJson<'a> {
    name: &'a str,
    processor: &'a str,
    big_endian: bool,
    /// Its programs run under QEMU.
    emulated: bool,
    /// The version line of the C++ or Rust compiler that built it.
    compiler: Option<&'a str>,
    /// The version of its LLVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    llvm: Option<&'a str>,
    /// QEMU's version line.
    qemu: Option<&'a str>,
    /// The version of each package in its sysroot.
    packages: &'a BTreeMap<String, String>,
    /// Those of `packages` that the configuration names.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    named_packages: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<DependencyJson<'a>>,
    /// The names of the programs and libraries that a CMake project builds for it.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    products: &'a [String],
}

/// Something that the build or the configuration's `requires:` looked for.
#[derive(Serialize)]
struct DependencyJson<'a> {
    name: &'a str,
    found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'a str>,
    /// Where it was found, with `{sysroot}` for the sysroot.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    /// Where the project asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
    /// How to get it, if it was not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'a str>,
}

impl<'a> From<&'a TargetRecord> for TargetJson<'a> {
    fn from(target: &'a TargetRecord) -> Self {
        Self {
            name: &target.name,
            processor: &target.processor,
            big_endian: target.big_endian,
            emulated: target.emulated,
            compiler: target.compiler.as_deref(),
            llvm: target.llvm.as_deref(),
            qemu: target.qemu.as_deref(),
            packages: &target.packages,
            named_packages: &target.named_packages,
            dependencies: convert_all(&target.dependencies),
            products: &target.products,
        }
    }
}

impl<'a> From<&'a Dependency> for DependencyJson<'a> {
    fn from(dependency: &'a Dependency) -> Self {
        Self {
            name: &dependency.name,
            found: dependency.found,
            version: dependency.version.as_deref(),
            path: dependency.path.as_deref(),
            location: dependency.location.as_ref().map(LocationJson::from),
            fix: dependency.fix.as_deref(),
        }
    }
}
