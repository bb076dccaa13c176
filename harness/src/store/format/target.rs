//! What a run used for one target (a build of the compiler under test), and the dependencies that
//! the build looked for, as runs and histories store them. The types copy those of `model::record`,
//! so that changing the model does not change the files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::convert_all;
use super::problem::Location;
use crate::model::record;

#[derive(Serialize, Deserialize)]
pub struct TargetRecord {
    name: String,
    processor: String,
    big_endian: bool,
    emulated: bool,
    /// If it walks containers backwards: the target that differs from it in nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    forward_twin: Option<String>,
    /// The version line of the C++ or Rust compiler that built it. `llvm` and `qemu` are versions
    /// too.
    compiler: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    llvm: Option<String>,
    qemu: Option<String>,
    /// The version of each package in its sysroot, by name.
    packages: BTreeMap<String, String>,
    /// Those of `packages` that the configuration names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    named_packages: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<Dependency>,
    /// The programs and libraries that a CMake project builds for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    products: Vec<String>,
}

impl From<&record::TargetRecord> for TargetRecord {
    fn from(target: &record::TargetRecord) -> Self {
        let record::TargetRecord {
            name,
            processor,
            big_endian,
            emulated,
            forward_twin,
            compiler,
            llvm,
            qemu,
            packages,
            named_packages,
            dependencies,
            products,
        } = target;
        Self {
            name: name.clone(),
            processor: processor.clone(),
            big_endian: *big_endian,
            emulated: *emulated,
            forward_twin: forward_twin.clone(),
            compiler: compiler.clone(),
            llvm: llvm.clone(),
            qemu: qemu.clone(),
            packages: packages.clone(),
            named_packages: named_packages.clone(),
            dependencies: convert_all(dependencies),
            products: products.clone(),
        }
    }
}

impl From<TargetRecord> for record::TargetRecord {
    fn from(stored: TargetRecord) -> Self {
        let TargetRecord {
            name,
            processor,
            big_endian,
            emulated,
            forward_twin,
            compiler,
            llvm,
            qemu,
            packages,
            named_packages,
            dependencies,
            products,
        } = stored;
        Self {
            name,
            processor,
            big_endian,
            emulated,
            forward_twin,
            compiler,
            llvm,
            qemu,
            packages,
            named_packages,
            dependencies: convert_all(dependencies),
            products,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dependency {
    name: String,
    found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// With `{sysroot}` in place of the sysroot's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Where the project asks for it; `None` if only LLVM's own CMake files do.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    /// How to get it, if it was not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

impl From<&record::Dependency> for Dependency {
    fn from(dependency: &record::Dependency) -> Self {
        let record::Dependency {
            name,
            found,
            version,
            path,
            location,
            fix,
        } = dependency;
        Self {
            name: name.clone(),
            found: *found,
            version: version.clone(),
            path: path.clone(),
            location: location.as_ref().map(Into::into),
            fix: fix.clone(),
        }
    }
}

impl From<Dependency> for record::Dependency {
    fn from(stored: Dependency) -> Self {
        let Dependency {
            name,
            found,
            version,
            path,
            location,
            fix,
        } = stored;
        Self {
            name,
            found,
            version,
            path,
            location: location.map(Into::into),
            fix,
        }
    }
}
