//! The `cmake` builder: CMake with a generated toolchain file, and then Ninja.

mod configure;
mod find_calls;
mod goals;
mod inventory;
mod leftovers;
mod trace;
mod watched;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use memchr::memmem;

use self::configure::{
    AGGREGATES_SCRIPT, HOST_TOOLS_SCRIPT, IN_TREE_SCRIPT, OWN_LLVM_SCRIPT, SURVEY_SCRIPT,
};
use self::goals::{Output, Stage};
use self::leftovers::{earlier_products, remove_file, remove_unbuilt, remove_untracked_tools};
use self::watched::Watched;
use super::Survey;
use super::builder::{BuildDir, Builder};
use crate::base::system::files::{read, write_atomically};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::model::lit_helpers::helper_names;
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
            AGGREGATES_SCRIPT,
            HOST_TOOLS_SCRIPT,
            IN_TREE_SCRIPT,
            OWN_LLVM_SCRIPT,
            SURVEY_SCRIPT,
            self.root,
            self.source,
            self.args
        ])
    }

    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let is_unedited = |watched: Watched| {
            !watched.has_edited_configuration(dir) && watched.outdated().is_empty()
        };
        if !is_configured(dir)
            || !Watched::load(dir).is_some_and(is_unedited)
            || self.should_search_again(dir)
        {
            return Ok(false);
        }
        let outputs = outputs(dir)?;
        let mut goals = self.goals(dir, &outputs, Stage::After);
        goals.extend(
            earlier_products(dir, &outputs)
                .iter()
                .map(|output| &*output.name),
        );
        has_no_work(dir, &goals)
    }

    fn build(&self, dir: &BuildDir<'_>, jobs: usize) -> Result<bool> {
        if !self.update_ninja_file(dir)? {
            return Ok(false);
        }
        // A program that the project no longer makes must not be tested as if it did.
        if !dir.run(ninja(dir).args(["-t", "cleandead"]))? {
            return Ok(false);
        }
        let outputs = outputs(dir)?;
        let build =
            |goals: &[&str]| dir.run(ninja(dir).arg(format!("-j{jobs}")).arg("--").args(goals));
        let first = self.goals(dir, &outputs, Stage::Before);
        if !build(&first)? {
            return Ok(false);
        }
        let mut rest = self.goals(dir, &outputs, Stage::After);
        rest.retain(|goal| !first.contains(goal));
        if !rest.is_empty() && !build(&rest)? {
            return Ok(false);
        }
        remove_unbuilt(dir, &outputs, &[first, rest].concat())?;
        Ok(true)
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
    fn goals<'a>(
        &'a self,
        dir: &BuildDir<'_>,
        outputs: &'a [Output],
        stage: Stage,
    ) -> Vec<&'a str> {
        let mut goals: Vec<&str> = self.targets.iter().map(String::as_str).collect();
        // Inside LLVM's build, `all` would be all of LLVM.
        if dir.toolchain.target.llvm_tree().is_some() {
            // lit looks for its helpers in that build.
            let names = outputs.iter().map(|output| &*output.name);
            goals.extend(names.filter(|name| {
                helper_names().any(|helper| name.strip_prefix("bin/") == Some(helper))
            }));
        } else if goals.is_empty() {
            goals.push("all");
        }
        for tool in &dir.tools {
            goals.extend(goals::for_tool(tool, &dir.products(), outputs, stage));
        }
        goals
    }

    /// Brings `build.ninja` up to date, and keeps CMake's output if CMake ran.
    fn update_ninja_file(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let watched = Watched::load(dir);
        let outdated = watched.as_ref().map(Watched::outdated).unwrap_or_default();
        for output in &outdated {
            remove_file(dir, output)?;
        }
        let succeeded = if !is_configured(dir) {
            // A failed attempt leaves what it did not find in CMake's cache.
            remove_file(dir, &dir.state(CONFIGURE_LOG))?;
            dir.empty_products()?;
            self.configure(dir)?
        } else if watched
            .as_ref()
            .is_none_or(|watched| watched.has_edited_configuration(dir))
        {
            // CMake's cache would keep the old default of an `option()`. The objects stay, and
            // Ninja compiles again only those whose command changes.
            remove_file(dir, &dir.state(watched::FILE))?;
            remove_file(dir, &dir.products().join("CMakeCache.txt"))?;
            remove_untracked_tools(dir, &outputs(dir)?)?;
            self.configure(dir)?
        } else if self.should_search_again(dir) {
            let mut command = dir.toolchain.command("cmake");
            command.args(trace::arguments(&dir.state(trace::FILE)));
            dir.run(command.arg(dir.products()))?
        } else {
            dir.run(ninja(dir).arg("build.ninja"))?
        };
        let log = read(&dir.log)?;
        let has_configured = memmem::find(&log, b"-- Configuring done").is_some();
        if succeeded && has_configured {
            Survey::discard(dir);
            write_atomically(&dir.state(CONFIGURE_LOG), &log)?;
        }
        if succeeded && (has_configured || !outdated.is_empty()) {
            self.watch(dir)?;
        }
        Ok(succeeded)
    }

    fn configure(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let mut command =
            configure_command(dir.toolchain, self.source, &dir.entry.folder, self.args)?;
        command.args(trace::arguments(&dir.state(trace::FILE)));
        dir.run(command.current_dir(self.root))
    }

    fn watch(&self, dir: &BuildDir<'_>) -> Result<()> {
        let mut lists = self.own_scripts(dir)?;
        // CMake does not count an initial cache, from `-C`, among its inputs.
        for arg in self.args {
            lists.push(self.root.join(arg.strip_prefix("-C").unwrap_or(arg)));
        }
        Watched::save(dir, self.source, &lists, |file| self.is_own(dir, file))
    }

    fn is_own(&self, dir: &BuildDir<'_>, file: &Path) -> bool {
        let is_in_project = file.starts_with(self.source) || file.starts_with(self.root);
        is_in_project && !file.starts_with(dir.cache())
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
        // Ninja lists them as the implicit inputs of `build.ninja`, each after `| `.
        let scripts = inputs
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("| "))
            .map(PathBuf::from)
            .filter(|script| self.is_own(dir, script));
        Ok(scripts.collect())
    }
}

fn is_configured(dir: &BuildDir<'_>) -> bool {
    dir.state(CONFIGURE_LOG).exists() && dir.products().join("build.ninja").exists()
}

fn has_no_work(dir: &BuildDir<'_>, goals: &[&str]) -> Result<bool> {
    let dry_run = ask(ninja(dir).args(["-n", "--"]).args(goals))?;
    Ok(dry_run.success && dry_run.text.contains("ninja: no work to do."))
}

fn outputs(dir: &BuildDir<'_>) -> Result<Vec<Output>> {
    let listing = ask(ninja(dir).args(["-t", "targets", "all"]))?.text;
    Ok(goals::outputs(&listing, &dir.products()))
}

fn ninja(dir: &BuildDir<'_>) -> Command {
    let mut command = dir.toolchain.command("ninja");
    command.arg("-C").arg(dir.products());
    command
}
