//! What a Cargo project builds, as Cargo itself reads it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::System;
use super::cmake::{Outline, Program};
use super::files::Files;
use crate::analysis::diagnose::first_errors;
use crate::base::system::process::ask;
use crate::base::system::programs;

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
    targets: Vec<Product>,
    features: BTreeMap<String, Vec<String>>,
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Product {
    name: String,
    kind: Vec<String>,
    #[serde(default)]
    required_features: Vec<String>,
}

impl Package {
    /// An `xtask` is the project's own helper, by custom.
    fn programs(&self) -> impl Iterator<Item = &Product> {
        self.targets
            .iter()
            .filter(|product| product.kind == ["bin"] && product.name != "xtask")
    }

    fn has_by_default(&self, feature: &str) -> bool {
        let mut enabled = indexmap::IndexSet::from(["default"]);
        let mut done = 0;
        while let Some(&next) = enabled.get_index(done) {
            enabled.extend(
                self.features
                    .get(next)
                    .into_iter()
                    .flatten()
                    .map(String::as_str),
            );
            done += 1;
        }
        enabled.contains(feature)
    }
}

pub(super) fn read(root: &Path, files: &Files) -> Result<(System, Outline)> {
    let mut command =
        Command::new(programs::require("cargo").context("init needs Cargo to read Cargo.toml")?);
    command.args([
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version=1",
        "--manifest-path",
    ]);
    // From elsewhere, the project's toolchain file and Cargo settings, which can name programs, are not read.
    let answer = ask(command
        .arg(root.join("Cargo.toml"))
        .current_dir("/")
        .env("RUSTUP_AUTO_INSTALL", "0"))?;
    let metadata: Metadata = (answer
        .text
        .lines()
        .find_map(|line| serde_json::from_str(line).ok()))
    .with_context(|| {
        format!(
            "Cargo cannot read Cargo.toml:\n{}",
            first_errors(&answer.text).join("\n")
        )
    })?;

    let mut packages: Vec<&Package> = metadata
        .packages
        .iter()
        .filter(|each| each.programs().count() > 0)
        .collect();
    let is_default = |package: &&Package| metadata.workspace_default_members.contains(&package.id);
    if packages.iter().any(is_default) {
        packages.retain(is_default);
    }
    let programs = packages.iter().flat_map(|package| {
        package.programs().map(|product| Program {
            name: product.name.clone(),
            is_optional: !product
                .required_features
                .iter()
                .all(|feature| package.has_by_default(feature)),
        })
    });
    let system = System::Cargo {
        uses_cross: files.has("Cross.toml")
            || packages
                .iter()
                .any(|package| package.metadata.get("cross").is_some()),
        packages: packages
            .iter()
            .filter(|_| metadata.packages.len() > 1)
            .map(|each| each.name.clone())
            .collect(),
    };
    Ok((
        system,
        Outline {
            programs: programs.collect(),
            ..Outline::default()
        },
    ))
}

/// A pattern for the commonest kind of file among the tests and examples that is likely to be an input.
pub fn likely_inputs(files: &Files) -> Option<String> {
    let candidate = pattern!(
        r"^((?:[\w-]+/)*?(?:tests?|examples?|testdata|fixtures|corpus))/(?:[^./][^/]*/)*[^./][^/]*\.(\w+)$"
    );
    let is_other = pattern!(
        r"^(rs|md|toml|lock|sh|py|png|svg|expect|expected|out|err|stdout|stderr|snap|golden)$"
    );
    let mut counts: BTreeMap<[&str; 2], usize> = BTreeMap::new();
    for (_, [folder, suffix]) in files
        .names
        .iter()
        .filter_map(|file| Some(candidate.captures(file)?.extract()))
    {
        if !is_other.is_match(suffix) {
            *counts.entry([folder, suffix]).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .rev()
        .max_by_key(|(_, count)| *count)
        .map(|([folder, suffix], _)| format!("{folder}/**/*.{suffix}"))
}
