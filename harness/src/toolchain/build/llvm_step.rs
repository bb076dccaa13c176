//! The step that builds a project's own LLVM before the project. It takes hours, so its result is
//! kept with the sysroots, and shared by every checkout that pins the same sources.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{cmake, script};
use crate::analysis::diagnose::first_errors;
use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::files::{create_folder, read, remove_tree, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::{first_line, run_logged};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Target, Text};
use crate::store::cache::{Area, Cache};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;

pub struct LlvmStep<'a> {
    pub config: &'a Config,
    pub script: &'a str,
    pub inputs: &'a [Text],
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
}

impl LlvmStep<'_> {
    /// The installation's prefix; `None` if it is not there and `may_build` forbids making it.
    pub fn provide(
        &self,
        cache: &Cache,
        host_llvm: Option<PathBuf>,
        logs: &Path,
        jobs: usize,
        may_build: bool,
    ) -> Result<Option<PathBuf>> {
        let Target {
            name,
            processor,
            cc,
            cxx,
            flags,
            ..
        } = self.target;
        let words = shlex::split(self.script).unwrap_or_default();
        let called: Vec<_> = words
            .iter()
            .filter(|word| !word.starts_with('/'))
            .filter_map(|word| Digest::of_file(&self.config.root.join(word)).ok())
            .collect();
        let identity = (
            self.script,
            called,
            self.sources()?,
            cc,
            cxx,
            flags,
            &self.sysroot.root,
        );
        let entry = cache.entry(Area::Sysroots, &format!("llvm-{processor}"), &identity)?;
        let [prefix, work, done] = ["prefix", "work", "done"].map(|part| entry.folder.join(part));
        let _alone = entry.lock(Mode::Exclusive, &format!("the LLVM for {name}"))?;
        if done.exists() || !may_build {
            return Ok(done.exists().then_some(prefix));
        }
        progress::report(progress::Prepare::BuildingLlvm { target: name });
        // The work folder stays after a failure, so that the next attempt goes on from there.
        remove_tree(&prefix)?;
        create_folder(&work.join("build"))?;
        let (toolchain, log) = (
            Toolchain::new(self.target, self.sysroot, host_llvm),
            logs.join(format!("llvm-{name}.log")),
        );
        let mut command = script::command(&toolchain, self.script, &work, jobs)?;
        command.env("PREFIX", &prefix).env(
            "TOOLCHAIN_FILE",
            cmake::write_plain_toolchain_file(&toolchain, &work)?,
        );
        command.env(
            "HOST_LLVM_BIN",
            toolchain.host_llvm.as_deref().unwrap_or(Path::new("")),
        );
        let succeeded = run_logged(command.current_dir(&self.config.root), &log)?;
        if !succeeded || !prefix.is_dir() {
            let message = if succeeded {
                "the `llvm:` script installed nothing in $PREFIX"
            } else {
                "the `llvm:` script failed"
            };
            let finding = Problem::error(Kind::Build, "LLVM", message)
                .with_output(first_errors(&String::from_utf8_lossy(&read(&log)?)));
            return Err(Problem {
                logs: vec![text_of(&log)],
                ..finding
            }
            .into());
        }
        write_atomically(&done, b"")?;
        remove_tree(&work)?;
        Ok(Some(prefix))
    }

    /// An input that is a git checkout counts by its commit. Without inputs, only this project can share the result.
    fn sources(&self) -> Result<Vec<String>> {
        let root = &self.config.root;
        let describe = |input: &Text| match root.join(&input.value) {
            checkout if checkout.join(".git").exists() => first_line(
                Command::new("git")
                    .args(["rev-parse", "HEAD"])
                    .current_dir(checkout),
            )
            .with_context(|| format!("git cannot tell which commit {} is at", input.value)),
            _ => script::hash_of(self.config, std::slice::from_ref(input)),
        };
        if self.inputs.is_empty() {
            Ok(vec![text_of(root)])
        } else {
            self.inputs.iter().map(describe).collect()
        }
    }
}
