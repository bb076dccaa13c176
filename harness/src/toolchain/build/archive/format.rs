//! An archive's manifest as JSON. Each type mirrors the one of its name in `manifest`, where the
//! fields are documented.
//!
//! Archives outlive the samebits that wrote them. So within one `FORMAT` a field is never renamed
//! or removed, and a new one needs `#[serde(default)]`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::manifest;
use crate::base::digest::Digest;
use crate::toolchain::build::Alias;
use crate::toolchain::build::survey::format::Survey;

const FORMAT: u32 = 1;

/// What an archive, which is one target's build packed into a file, says about that build.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// Whether the archive was written with a checksum at its end, which repacking it would lose.
    #[serde(default)]
    pub is_sealed: bool,
    target: String,
    commit: Option<String>,
    config_sha256: Digest,
    sources: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    llvm_sources: Option<Digest>,
    logs: String,
    compiler: Option<String>,
    packages: Vec<String>,
    survey: Survey,
    places: Option<BuildTimePaths>,
}

#[derive(Serialize, Deserialize)]
struct BuildTimePaths {
    root: String,
    sysroot: String,
    build: Option<String>,
    #[serde(default)]
    llvm: Option<String>,
    library_folders: BTreeSet<String>,
    #[serde(default)]
    checkout: Option<Alias>,
}

pub fn parse(json: &[u8]) -> Result<Manifest> {
    // The format comes first, so that another version's manifest is not blamed for its fields.
    let format = serde_json::from_slice::<serde_json::Value>(json)?["format"].as_u64();
    ensure!(
        format == Some(FORMAT.into()),
        "its format is not {FORMAT}; use one version of samebits to build and to run"
    );
    Ok(serde_json::from_slice(json)?)
}

impl From<&manifest::Manifest> for Manifest {
    fn from(manifest: &manifest::Manifest) -> Self {
        Self {
            format: FORMAT,
            is_sealed: true,
            target: manifest.target.clone(),
            commit: manifest.commit.clone(),
            config_sha256: manifest.config_sha256,
            sources: manifest.sources,
            llvm_sources: manifest.llvm_sources,
            logs: manifest.logs.clone(),
            compiler: manifest.compiler.clone(),
            packages: manifest.packages.clone(),
            survey: Survey::from(&manifest.survey),
            places: manifest.places.as_ref().map(BuildTimePaths::from),
        }
    }
}

impl From<Manifest> for manifest::Manifest {
    fn from(stored: Manifest) -> Self {
        Self {
            target: stored.target,
            commit: stored.commit,
            config_sha256: stored.config_sha256,
            sources: stored.sources,
            llvm_sources: stored.llvm_sources,
            logs: stored.logs,
            compiler: stored.compiler,
            packages: stored.packages,
            survey: stored.survey.into(),
            places: stored.places.map(Into::into),
        }
    }
}

impl From<&manifest::BuildTimePaths> for BuildTimePaths {
    fn from(places: &manifest::BuildTimePaths) -> Self {
        Self {
            root: places.root.clone(),
            sysroot: places.sysroot.clone(),
            build: places.build.clone(),
            llvm: places.llvm.clone(),
            library_folders: places.library_folders.clone(),
            checkout: places.checkout.clone(),
        }
    }
}

impl From<BuildTimePaths> for manifest::BuildTimePaths {
    fn from(stored: BuildTimePaths) -> Self {
        Self {
            root: stored.root,
            sysroot: stored.sysroot,
            build: stored.build,
            llvm: stored.llvm,
            library_folders: stored.library_folders,
            checkout: stored.checkout,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A manifest of format 1 with every field. None of its strings has a space.
    const EVERY_FIELD: &str = r#"{
        "format": 1, "is_sealed": true, "target": "s390x", "commit": "abc",
        "config_sha256": "1111111111111111111111111111111111111111111111111111111111111111",
        "sources": "2222222222222222222222222222222222222222222222222222222222222222",
        "llvm_sources": "3333333333333333333333333333333333333333333333333333333333333333",
        "logs": "/logs", "compiler": "gcc", "packages": ["libc6"],
        "survey": {
            "findings": [
                { "kind": "dependency", "name": "Z", "severity": "note", "targets": [], "message": "m" }
            ],
            "dependencies": [{ "name": "Z", "found": false }],
            "products": ["opt"], "compiler": "rustc", "awaited": ["dot"],
            "op_definitions": { "a.b": ["may-trap"] }
        },
        "places": {
            "root": "/r", "sysroot": "/s", "build": "/b", "llvm": "/p",
            "library_folders": ["/b/lib"],
            "checkout": { "link": "/l", "folder": "/r" }
        }
    }"#;

    #[test]
    fn a_manifest_is_written_as_it_was_read() {
        let json: String = EVERY_FIELD.split_whitespace().collect();
        let manifest = manifest::Manifest::from(parse(json.as_bytes()).unwrap());
        assert_eq!(
            serde_json::to_string(&Manifest::from(&manifest)).unwrap(),
            json
        );
    }
}
