//! Builds an LLVM with the user's own script, from `llvm: { script: … }`.

use std::path::Path;
use std::slice;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::checkout;
use super::workshop::Workshop;
use crate::base::digest::Digest;
use crate::base::system::files::text_of;
use crate::base::system::process::{ask, first_line};
use crate::project::config::{Config, LlvmScript, OwnLlvm, Target, Text, target};
use crate::project::submodules;
use crate::toolchain::build::cmake::write_plain_toolchain_file;
use crate::toolchain::build::{named_files, script};

pub fn run(workshop: &Workshop<'_>, own: &LlvmScript, prefix: &Path) -> Result<()> {
    let toolchain = workshop.toolchain;
    let toolchain_file = write_plain_toolchain_file(toolchain, &workshop.folder)?;
    let host_programs = toolchain.host_llvm.clone().unwrap_or_default();
    let mut command = script::command(toolchain, &own.script, &workshop.folder, workshop.jobs)?;
    command
        .env("PREFIX", prefix)
        .env("TOOLCHAIN_FILE", toolchain_file)
        .env("HOST_LLVM_BIN", host_programs);
    workshop.run(&mut command, "the `llvm:` script failed")?;
    if !prefix.is_dir() {
        let message = "the `llvm:` script installed nothing in $PREFIX";
        return Err(workshop.problem(message)?.into());
    }
    Ok(())
}

/// The target, and its script, whose LLVM gives the host its programs for `target`. That is a
/// configured target where one fits, selected or not, so that nothing is built twice.
pub fn native_target<'a>(
    config: &'a Config,
    target: &'a Target,
    own: &'a LlvmScript,
) -> Result<(Target, &'a LlvmScript)> {
    for candidate in std::iter::once(target).chain(&config.targets) {
        if let Some(OwnLlvm::Script(same)) = &candidate.llvm
            && candidate.qemu.is_none()
            && same.script == own.script
        {
            return Ok((candidate.clone(), same));
        }
    }
    let host = Target {
        llvm: target.llvm.clone(),
        packages: target.packages.clone(),
        ..target::host()?
    };
    Ok((host, own))
}

/// What the script reads, as a part of its result's key.
pub fn sources(config: &Config, own: &LlvmScript) -> Result<Value> {
    let mut inputs = Vec::new();
    for input in &own.inputs {
        inputs.push(input_identity(config, input)?);
    }
    // Without inputs nothing says what is built, so only this checkout may use the result.
    if inputs.is_empty() {
        inputs.push(text_of(&config.root));
    }
    Ok(json!([digests_of_named_files(config, own), inputs]))
}

/// Hashes the project's files that the script names, itself or in the scripts that it calls.
/// What is in an input's checkout counts by its commit, unless the script itself names it.
fn digests_of_named_files(config: &Config, own: &LlvmScript) -> Vec<Digest> {
    let root = &config.root;
    let is_in_checkout = |file: &Path| {
        let mut inputs = own.inputs.iter().map(|input| root.join(&input.value));
        inputs.any(|input| file.starts_with(&input) && input.join(".git").exists())
    };
    let mut files = named_files::arguments(root, &own.script);
    let named = named_files::find(root, &own.script);
    for file in named.scripts.into_iter().chain(named.others) {
        if file.starts_with(root) && !is_in_checkout(&file) && !is_ignored_by_git(root, &file) {
            files.insert(file);
        }
    }
    files
        .iter()
        .filter_map(|file| Digest::of_file(file).ok())
        .collect()
}

/// Such a file is more likely the script's output, such as a log, than its input.
fn is_ignored_by_git(root: &Path, file: &Path) -> bool {
    let mut git = checkout::git(root);
    ask(git.args(["check-ignore", "--quiet", "--"]).arg(file)).is_ok_and(|answer| answer.success)
}

/// A git checkout counts by its commit alone, because the script may patch it.
fn input_identity(config: &Config, input: &Text) -> Result<String> {
    let path = config.root.join(&input.value);
    if let Some(submodule) = submodules::empty_one_at(&path) {
        return Err(submodule.problem().into());
    }
    if path.join(".git").exists() {
        first_line(checkout::git(&path).args(["rev-parse", "HEAD"]))
            .with_context(|| format!("git cannot tell which commit {} is at", input.value))
    } else if path.is_dir() {
        Ok(checkout::of_folder(&path)?.to_string())
    } else {
        script::hash_files(config, slice::from_ref(input))
    }
}
