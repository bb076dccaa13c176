//! The JSON of what was used for one target.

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
    emulated: bool,
    compiler: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llvm: Option<&'a str>,
    qemu: Option<&'a str>,
    packages: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    named_packages: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<DependencyJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    products: &'a [String],
}

#[derive(Serialize)]
struct DependencyJson<'a> {
    name: &'a str,
    found: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<LocationJson>,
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
