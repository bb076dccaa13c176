//! `samebits diff`: compares two files or two folders, with what a project says about its own ops.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use crate::analysis::compare::{classify, only_on_one_side};
use crate::analysis::judge::between_files;
use crate::base::system::files::{read, text_of};
use crate::engine::prepare::BuildOptions;
use crate::engine::tools::with_prepared;
use crate::model::dialect::OpDefinitions;
use crate::model::difference::{Difference, Side};
use crate::model::finding::Finding;
use crate::model::policy::Declared;
use crate::project::config::Config;
use crate::project::glob::{files_under, is_hidden};
use crate::store::cache::Cache;
use crate::store::project::Project;
use crate::toolchain::build::tablegen;

/// How the two files at one path in two folders differ.
pub struct FilePair {
    /// Relative to each folder.
    pub path: String,
    pub findings: Vec<Finding>,
}

/// `left` and `right` are what the two sides are called.
pub fn findings(differences: Vec<Difference>, left: &Path, right: &Path) -> Vec<Finding> {
    let (left, right) = (text_of(left), text_of(right));
    let all = differences.into_iter();
    all.map(|difference| between_files(difference, &left, &right))
        .collect()
}

/// One pair for each path that is a file in either folder, in order.
pub fn folders(left: &Path, right: &Path, declared: &Declared) -> Result<Vec<FilePair>> {
    let files = |folder| files_under(folder, usize::MAX, |_| true).map(BTreeSet::from_iter);
    let (in_left, in_right) = (files(left)?, files(right)?);
    let mut pairs = Vec::new();
    for path in in_left.union(&in_right) {
        let (left, right) = (left.join(path), right.join(path));
        let differences = if !in_right.contains(path) {
            vec![only_on_one_side(Side::Left)]
        } else if !in_left.contains(path) {
            vec![only_on_one_side(Side::Right)]
        } else {
            classify(&read(&left)?, &read(&right)?, declared)
        };
        pairs.push(FilePair {
            path: path.clone(),
            findings: findings(differences, &left, &right),
        });
    }
    Ok(pairs)
}

/// What the project's `.td` files say. `None` if only a build can tell, since there has been none or
/// those files have changed.
pub fn known_definitions(config: &Config) -> Result<Option<OpDefinitions>> {
    if config.build.is_none() {
        return Ok(Some(OpDefinitions::new()));
    }
    let cache = Cache::open()?;
    if let Some(definitions) = tablegen::remembered(&Project::of(&cache, config)?) {
        return Ok(Some(definitions));
    }
    let is_source = |path: &Path| !is_hidden(path) && path != cache.root;
    let files = files_under(&config.root, usize::MAX, is_source)?;
    let has_definitions = files.iter().any(|file| file.ends_with(".td"));
    Ok((!has_definitions).then(OpDefinitions::new))
}

/// Builds one target, and returns what its `.td` files say.
pub fn definitions_by_building(config: &Config, jobs: usize) -> Result<OpDefinitions> {
    let native = config.targets.iter().find(|target| target.qemu.is_none());
    let options = BuildOptions {
        targets: Vec::from_iter(
            native
                .or(config.targets.first())
                .map(|target| target.name.clone()),
        ),
        jobs,
        install: false,
        deadline: None,
    };
    with_prepared(config, &options, None, |prepared| {
        match prepared.findings.iter().find(|problem| problem.is_error()) {
            Some(error) if prepared.op_definitions.is_empty() => {
                bail!("{}; `samebits build` says more", error.message)
            }
            _ => Ok(prepared.op_definitions),
        }
    })
}
