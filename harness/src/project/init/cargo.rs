//! Asks Cargo which programs a Rust project builds, so that `samebits init` can propose them as the
//! programs to test.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::files::Files;
use super::outline::{BuildSystem, Outline, Program};
use crate::analysis::diagnose::first_errors;
use crate::base::system::process::ask;
use crate::base::system::programs;

/// The part of `cargo metadata`'s answer that is needed.
#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    #[serde(default)]
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    targets: Vec<CargoTarget>,
    features: BTreeMap<String, Vec<String>>,
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct CargoTarget {
    name: String,
    kind: Vec<String>,
    #[serde(default)]
    required_features: Vec<String>,
}

pub fn read(root: &Path, files: &Files) -> Result<(BuildSystem, Outline)> {
    let metadata = Metadata::of(root)?;
    let packages = metadata.packages_to_build();
    let uses_cross = files.has("Cross.toml")
        || packages
            .iter()
            .any(|package| package.metadata.get("cross").is_some());
    let names = if metadata.packages.len() > 1 {
        packages
            .iter()
            .map(|package| package.name.clone())
            .collect()
    } else {
        Vec::new()
    };
    let build_system = BuildSystem::Cargo {
        uses_cross,
        packages: names,
    };
    let outline = Outline {
        programs: packages.into_iter().flat_map(Package::programs).collect(),
        ..Outline::default()
    };
    Ok((build_system, outline))
}

impl Metadata {
    fn of(root: &Path) -> Result<Self> {
        let cargo = programs::require("cargo").context("init needs Cargo to read Cargo.toml")?;
        let mut command = Command::new(cargo);
        command
            .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
            .arg("--manifest-path")
            .arg(root.join("Cargo.toml"))
            // Inside the project, Cargo would read its toolchain file and settings, which can name
            // programs to run.
            .current_dir("/")
            .env("RUSTUP_AUTO_INSTALL", "0");
        let output = ask(&mut command)?.text;
        // Warnings come on lines of their own, around the JSON.
        let metadata = output
            .lines()
            .find_map(|line| serde_json::from_str(line).ok());
        metadata.with_context(|| {
            let errors = first_errors(&output).join("\n");
            format!("Cargo cannot read Cargo.toml:\n{errors}")
        })
    }

    /// The packages that have programs, narrowed to the default members if any is one.
    fn packages_to_build(&self) -> Vec<&Package> {
        let mut packages: Vec<&Package> = self
            .packages
            .iter()
            .filter(|package| !package.programs().is_empty())
            .collect();
        let is_default = |package: &&Package| self.workspace_default_members.contains(&package.id);
        if packages.iter().any(is_default) {
            packages.retain(is_default);
        }
        packages
    }
}

impl Package {
    fn programs(&self) -> Vec<Program> {
        let enabled = self.default_features();
        let mut programs = Vec::new();
        for target in &self.targets {
            // By custom, `xtask` is the project's build script, and not its product.
            if target.kind == ["bin"] && target.name != "xtask" {
                let mut required = target.required_features.iter();
                programs.push(Program {
                    name: target.name.clone(),
                    is_optional: required.any(|feature| !enabled.contains(feature.as_str())),
                });
            }
        }
        programs
    }

    /// `default`, and every feature that it enables, directly or not.
    fn default_features(&self) -> HashSet<&str> {
        let mut enabled = HashSet::new();
        let mut waiting = vec!["default"];
        while let Some(feature) = waiting.pop() {
            if enabled.insert(feature)
                && let Some(implied) = self.features.get(feature)
            {
                waiting.extend(implied.iter().map(String::as_str));
            }
        }
        enabled
    }
}
