//! The `cmake` builder: CMake with a generated toolchain file, and then Ninja.

mod configure;
mod find_calls;
mod goals;
mod inventory;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use memchr::memmem;

use self::configure::{AGGREGATES_SCRIPT, HOST_TOOLS_SCRIPT, OWN_LLVM_SCRIPT, SURVEY_SCRIPT};
use self::goals::{Output, Stage};
use super::Survey;
use super::builder::{BuildDir, Builder};
use super::products::ToolPath;
use crate::base::digest::Digest;
use crate::base::system::files::{read, write_atomically};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::model::record::Dependency;
use crate::project::config::Requirement;

pub use self::configure::{configure_command, write_plain_toolchain_file};

/// The output of CMake's last successful run.
const CONFIGURE_LOG: &str = "configure.log";
/// The hashes of the project's files that CMake read in that run.
const CONFIGURED_FROM: &str = "configured-from.json";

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
            OWN_LLVM_SCRIPT,
            SURVEY_SCRIPT,
            self.root,
            self.source,
            self.args
        ])
    }

    fn is_fresh(&self, dir: &BuildDir<'_>) -> Result<bool> {
        if !is_configured(dir) || has_edited_script(dir) || self.should_search_again(dir) {
            return Ok(false);
        }
        let outputs = outputs(dir)?;
        let goals = self.goals(dir, &outputs, Stage::After);
        let dry_run = ask(ninja(dir).args(["-n", "--"]).args(goals))?;
        Ok(dry_run.success && dry_run.text.contains("ninja: no work to do."))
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
        Ok(rest.is_empty() || build(&rest)?)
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
        if goals.is_empty() {
            goals.push("all");
        }
        for tool in &dir.tools {
            goals.extend(goals::for_tool(tool, outputs, stage));
        }
        goals
    }

    /// Brings `build.ninja` up to date, and keeps CMake's output if CMake ran.
    fn update_ninja_file(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let succeeded = if !is_configured(dir) {
            // A failed attempt leaves what it did not find in CMake's cache.
            remove_file(&dir.state(CONFIGURE_LOG))?;
            dir.empty_products()?;
            self.configure(dir)?
        } else if has_edited_script(dir) {
            // CMake's cache would keep the old default of an `option()`. The objects stay, and
            // Ninja compiles again only those whose command changes.
            remove_file(&dir.state(CONFIGURED_FROM))?;
            remove_file(&dir.products().join("CMakeCache.txt"))?;
            remove_untracked_tools(dir)?;
            self.configure(dir)?
        } else if self.should_search_again(dir) {
            dir.run(dir.toolchain.command("cmake").arg(dir.products()))?
        } else {
            dir.run(ninja(dir).arg("build.ninja"))?
        };
        let log = read(&dir.log)?;
        if succeeded && memmem::find(&log, b"-- Configuring done").is_some() {
            Survey::discard(dir);
            write_atomically(&dir.state(CONFIGURE_LOG), &log)?;
            self.note_scripts(dir)?;
        }
        Ok(succeeded)
    }

    fn configure(&self, dir: &BuildDir<'_>) -> Result<bool> {
        let mut command =
            configure_command(dir.toolchain, self.source, &dir.entry.folder, self.args)?;
        dir.run(command.current_dir(self.root))
    }

    /// Notes the project's files that CMake has just read, including an initial cache from `-C`.
    fn note_scripts(&self, dir: &BuildDir<'_>) -> Result<()> {
        let mut scripts = self.own_scripts(dir)?;
        for arg in self.args {
            scripts.push(self.root.join(arg.strip_prefix("-C").unwrap_or(arg)));
        }
        let mut digests = BTreeMap::new();
        for script in scripts {
            digests.extend(Digest::of_file(&script).map(|digest| (script, digest)));
        }
        write_atomically(&dir.state(CONFIGURED_FROM), &serde_json::to_vec(&digests)?)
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
            .filter(|script| script.starts_with(self.source) || script.starts_with(self.root))
            .filter(|script| !is_in_cache(script));
        Ok(scripts.collect())
    }
}

fn is_configured(dir: &BuildDir<'_>) -> bool {
    dir.state(CONFIGURE_LOG).exists() && dir.products().join("build.ninja").exists()
}

fn has_edited_script(dir: &BuildDir<'_>) -> bool {
    let stored = fs::read(dir.state(CONFIGURED_FROM)).unwrap_or_default();
    let Ok(digests) = serde_json::from_slice::<BTreeMap<PathBuf, Digest>>(&stored) else {
        return true;
    };
    digests
        .iter()
        .any(|(script, digest)| Digest::of_file(script).ok() != Some(*digest))
}

fn outputs(dir: &BuildDir<'_>) -> Result<Vec<Output>> {
    let listing = ask(ninja(dir).args(["-t", "targets", "all"]))?.text;
    Ok(goals::outputs(&listing, &dir.products()))
}

/// Removes the tools that Ninja knows nothing of, such as copies and configured scripts, because the
/// project may no longer make them. A copy's original goes too, so that linking it copies it again.
fn remove_untracked_tools(dir: &BuildDir<'_>) -> Result<()> {
    let outputs = outputs(dir)?;
    for tool in dir.tools.iter().flat_map(ToolPath::files) {
        if !tool.starts_with(dir.products()) || outputs.iter().any(|output| output.path == tool) {
            continue;
        }
        let size = |path: &Path| Some(path.metadata().ok()?.len());
        for output in &outputs {
            if output.path.starts_with(dir.products()) && size(&output.path) == size(&tool) {
                remove_file(&output.path)?;
            }
        }
        remove_file(&tool)?;
    }
    Ok(())
}

fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    }
}

fn ninja(dir: &BuildDir<'_>) -> Command {
    let mut command = dir.toolchain.command("ninja");
    command.arg("-C").arg(dir.products());
    command
}
