//! The `Builder` trait, which each way of building the compiler under test implements.
//!
//! Each target is built in a folder of its own in samebits's cache, a `BuildDir`. Its subfolder
//! `build` is the project's build folder, where the products go. Beside that are samebits's own
//! files, such as the wrapper scripts that give the C and C++ compilers the target's sysroot and
//! flags.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::products::ToolPath;
use super::reuse::Reuse;
use super::time_limits::TimeLimits;
use super::{Alias, Survey};
use crate::base::system::files::{create_folder, remove_tree};
use crate::model::problem::Problem;
use crate::store::cache::Entry;
use crate::toolchain::ccache;
use crate::toolchain::compilers::{CCACHE, RECORDER, RECORDER_VARIABLE, Toolchain};

/// One way to build a project, such as CMake or a script. One value serves every target.
pub(super) trait Builder: Sync {
    /// Everything about the project that calls for a new `BuildDir` when it changes. It is part of
    /// that folder's key in the cache, from which the checkout's path is left out.
    fn identity(&self) -> serde_json::Value;

    /// Whether building again would change nothing. This must not write to `dir`, which other
    /// processes may be using.
    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool>;

    /// Builds with up to `jobs` processes. `Ok(false)` means that the project's build failed, and
    /// `dir.log` says why. `Err` means that samebits could not carry out the build.
    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool>;

    /// After a successful build, lists the dependencies that it found, and those that it looked for
    /// and went on without. A missing optional library may silently turn features or tests off.
    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey>;

    /// A note to add if the build fails, on something unusual that may be the cause. For example, a
    /// Rust project has no Cargo.lock.
    fn caveat(&self) -> Option<Problem> {
        None
    }

    /// Files that the build is told to use, and so may copy from outside the project.
    fn named_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The command that starts make as the build would.
    fn make(&self, dir: &BuildDir<'_>) -> Result<Command> {
        Ok(dir.toolchain.command("make"))
    }

    /// The folder to which the paths in the build's messages are relative.
    fn source(&self) -> &Path;

    /// Whether a build writes only to its own folder, so that several targets can build at once.
    fn stays_in_its_folder(&self) -> bool;
}

/// The entry in the cache where one target is built.
pub(super) struct BuildDir<'a> {
    /// The target, with its compilers and sysroot.
    pub toolchain: &'a Toolchain<'a>,
    pub entry: Entry,
    /// This run's log of the build, which is outside the entry.
    pub log: PathBuf,
    /// Where the tools under test are expected.
    pub tools: Vec<ToolPath>,
    pub checkout: &'a Alias,
    /// `None` without ccache.
    pub reuse: Option<Reuse>,
    pub limits: TimeLimits,
}

impl BuildDir<'_> {
    /// Runs one of the build's commands, and returns whether it succeeded. It is an error if the
    /// build's time runs out.
    pub fn run(&self, command: &mut Command) -> Result<bool> {
        self.run_into(command, None)
    }

    /// Like [`Self::run`], but standard output goes to `stdout` if that is given.
    pub fn run_into(&self, command: &mut Command, stdout: Option<File>) -> Result<bool> {
        command.env(RECORDER_VARIABLE, self.state(RECORDER));
        // Only the recorder uses ccache. One that the project puts in front of a wrapper would hide
        // its hits from the recorder.
        command.env_remove(CCACHE).env(ccache::DISABLE, "1");
        self.limits.run(command, stdout, &self.log)
    }

    /// The whole cache, which may lie inside the project.
    pub fn cache(&self) -> &Path {
        let folder = &self.entry.folder;
        folder.ancestors().nth(2).unwrap_or(folder)
    }

    pub fn empty_products(&self) -> Result<()> {
        remove_tree(&self.products())?;
        create_folder(&self.products())
    }

    /// The project's own build folder, which the configuration calls `{build}`.
    pub fn products(&self) -> PathBuf {
        products_in(&self.entry.folder)
    }

    /// A file or folder that samebits keeps for itself, beside the project's build folder.
    pub fn state(&self, name: &str) -> PathBuf {
        self.entry.folder.join(name)
    }
}

/// The project's own build folder, inside the `folder` of a `BuildDir`.
pub(super) fn products_in(folder: &Path) -> PathBuf {
    folder.join("build")
}
