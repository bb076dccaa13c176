//! The `Builder` trait, which each way of building a project implements, and its build folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Survey;
use crate::model::problem::Problem;
use crate::store::cache::Entry;
use crate::toolchain::compilers::Toolchain;

/// One way to build a project, such as CMake or a script. One value serves every target.
pub(super) trait Builder: Sync {
    /// Everything about the project that calls for a new build folder when it changes. It is part
    /// of the folder's key in the cache.
    fn identity(&self) -> serde_json::Value;

    /// Whether building again would change nothing. It may only read the folder.
    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool>;

    /// Builds with up to `jobs` processes, and returns whether the build succeeded.
    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool>;

    /// What the build that has just succeeded found, and what it did without.
    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey>;

    /// What is unusual about this build, and so may be why it fails.
    fn caveat(&self) -> Option<Problem> {
        None
    }

    /// The folder to which the paths in the build's messages are relative.
    fn source(&self) -> &Path;

    /// Whether a build writes only to its own folder, so that several targets can build at once.
    fn stays_in_its_folder(&self) -> bool;
}

/// The entry in the cache where one target is built.
pub(super) struct BuildDir<'a> {
    pub toolchain: &'a Toolchain<'a>,
    pub entry: Entry,
    /// This run's log of the build, which is outside the entry.
    pub log: PathBuf,
}

impl BuildDir<'_> {
    /// The project's own build folder, which the configuration calls `{build}`.
    pub fn products(&self) -> PathBuf {
        products_in(&self.entry.folder)
    }

    /// A file or folder that samebits keeps for itself, beside the project's build folder.
    pub fn state(&self, name: &str) -> PathBuf {
        self.entry.folder.join(name)
    }
}

/// The project's own build folder, inside the `folder` that also has the compiler wrappers.
pub(super) fn products_in(folder: &Path) -> PathBuf {
    folder.join("build")
}
