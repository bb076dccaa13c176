//! The `cmake` builder: CMake with a generated toolchain file, and then Ninja.

mod configure;
mod find_calls;
mod inventory;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memchr::memmem;

use self::configure::{HOST_TOOLS_SCRIPT, SURVEY_SCRIPT};
use super::Survey;
use super::builder::{BuildDir, Builder};
use crate::base::system::files::{create_folder, read, remove_tree, write_atomically};
use crate::base::system::process::{ask, run_logged};
use crate::base::system::programs;
use crate::model::record::Dependency;
use crate::project::config::Requirement;

pub use self::configure::{configure_command, write_plain_toolchain_file};

/// The output of CMake's last successful run.
const CONFIGURE_LOG: &str = "configure.log";

pub struct Cmake<'a> {
    /// The configuration's folder.
    pub root: &'a Path,
    /// The folder of the top CMakeLists.txt.
    pub source: &'a Path,
    /// The user's arguments for configuring.
    pub args: &'a [String],
    /// CMake's targets, not samebits's.
    pub targets: &'a [String],
    /// The dependencies that the configuration lists under `requires:`.
    pub requires: &'a [Requirement],
}

impl Builder for Cmake<'_> {
    fn identity(&self) -> serde_json::Value {
        serde_json::json!([
            "cmake",
            env!("CARGO_PKG_VERSION"),
            HOST_TOOLS_SCRIPT,
            SURVEY_SCRIPT,
            self.root,
            self.source,
            self.args
        ])
    }

    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool> {
        if !dir.state(CONFIGURE_LOG).exists() || self.should_search_again(dir) {
            return Ok(false);
        }
        let dry_run = ask(ninja(dir).args(["-n", "--"]).args(self.targets))?;
        Ok(dry_run.success && dry_run.text.contains("ninja: no work to do."))
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        if !self.update_ninja_file(dir)? {
            return Ok(false);
        }
        let mut build = ninja(dir);
        build.arg(format!("-j{jobs}")).arg("--").args(self.targets);
        if !run_logged(&mut build, &dir.log)? {
            return Ok(false);
        }
        // A program that the project no longer makes must not be tested as if it did.
        run_logged(ninja(dir).args(["-t", "cleandead"]), &dir.log)
    }

    fn survey(&self, dir: &BuildDir<'_>) -> Result<Survey> {
        let calls = find_calls::in_scripts(&self.own_scripts(dir)?, self.root);
        let mut survey = inventory::take(&dir.products(), &calls, dir.toolchain.sysroot);
        survey.awaited.retain(|name| programs::find(name).is_none());
        survey.with_log(dir, &dir.state(CONFIGURE_LOG), self.root, self.source)
    }

    fn source(&self) -> &Path {
        self.source
    }

    fn stays_in_its_folder(&self) -> bool {
        true
    }
}

impl Cmake<'_> {
    /// Brings `build.ninja` up to date, and keeps CMake's output if CMake ran.
    fn update_ninja_file(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let is_configured =
            dir.state(CONFIGURE_LOG).exists() && dir.products().join("build.ninja").exists();
        let succeeded = if !is_configured {
            self.configure_from_scratch(dir)?
        } else if self.should_search_again(dir) {
            run_logged(dir.toolchain.command("cmake").arg(dir.products()), &dir.log)?
        } else {
            run_logged(ninja(dir).arg("build.ninja"), &dir.log)?
        };
        let log = read(&dir.log)?;
        if succeeded && memmem::find(&log, b"-- Configuring done").is_some() {
            Survey::discard(dir);
            write_atomically(&dir.state(CONFIGURE_LOG), &log)?;
        }
        Ok(succeeded)
    }

    fn configure_from_scratch(&self, dir: &BuildDir<'_>) -> Result<bool> {
        // A failed attempt leaves what it did not find in CMake's cache.
        remove_tree(&dir.products())?;
        create_folder(&dir.products())?;
        let mut command =
            configure_command(dir.toolchain, self.source, &dir.entry.folder, self.args)?;
        run_logged(command.current_dir(self.root), &dir.log)
    }

    /// Whether something that CMake missed last time, by its `Survey` of dependencies, may be there
    /// now. Ninja cannot know that the user has followed a finding's advice and provided it.
    fn should_search_again(&self, dir: &BuildDir<'_>) -> bool {
        let Some(survey) = Survey::load(dir) else {
            return false;
        };
        let has_arrived = |program: &String| programs::find(program).is_some();
        let lacks_required =
            |dependency: &Dependency| !dependency.found && self.is_required(&dependency.name);
        survey.awaited.iter().any(has_arrived) || survey.dependencies.iter().any(lacks_required)
    }

    fn is_required(&self, name: &str) -> bool {
        self.requires
            .iter()
            .any(|requirement| requirement.name == name && !requirement.is_optional)
    }

    /// The project's own files among those that CMake read.
    fn own_scripts(&self, dir: &BuildDir<'_>) -> Result<Vec<PathBuf>> {
        let inputs = ask(ninja(dir).args(["-t", "query", "build.ninja"]))?.text;
        // The cache, two folders above its entry, may lie inside the project.
        let cache = dir.entry.folder.ancestors().nth(2);
        let is_in_cache = |script: &Path| cache.is_some_and(|cache| script.starts_with(cache));
        // Ninja lists them as the implicit inputs of `build.ninja`, each after `| `.
        let scripts = inputs
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("| "))
            .map(PathBuf::from)
            .filter(|script| script.starts_with(self.source) && !is_in_cache(script));
        Ok(scripts.collect())
    }
}

fn ninja(dir: &BuildDir<'_>) -> Command {
    let mut command = dir.toolchain.command("ninja");
    command.arg("-C").arg(dir.products());
    command
}
