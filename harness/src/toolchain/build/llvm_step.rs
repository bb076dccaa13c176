//! The step that builds a project's own LLVM before the project. It takes hours, so its result is
//! kept with the sysroots, and shared by every checkout that pins the same sources.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::slice;
use std::time::Duration;

use anyhow::{Context, Result};

use super::builder::{out_of_time, products_in};
use super::cmake::write_plain_toolchain_file;
use super::survey::first_errors_in;
use super::{named_files, script};
use crate::base::digest::Digest;
use crate::base::progress;
use crate::base::system::files::{create_folder, remove_tree, text_of, write_atomically};
use crate::base::system::lock::Mode;
use crate::base::system::process::{first_line, run_logged_within};
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::{Config, Target, Text};
use crate::store::cache::{Area, Cache, Entry};
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;

pub struct LlvmStep<'a> {
    pub config: &'a Config,
    /// The shell script under `llvm:` in the configuration, which must install into `$PREFIX`.
    pub script: &'a str,
    /// LLVM's sources, relative to the configuration. Each is a git checkout, a file or a glob.
    pub inputs: &'a [Text],
    pub timeout: Duration,
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
}

impl LlvmStep<'_> {
    /// The installation's prefix; `None` if it is not there and `may_build` forbids making it.
    ///
    /// `host_llvm` is a folder of LLVM's programs for the host, such as tablegen, and not a prefix.
    /// The script gets it as `$HOST_LLVM_BIN`. That is empty for a native target, whose build can
    /// run the programs that it makes.
    pub fn provide(
        &self,
        cache: &Cache,
        host_llvm: Option<PathBuf>,
        logs: &Path,
        jobs: usize,
        may_build: bool,
    ) -> Result<Option<PathBuf>> {
        let target = &self.target.name;
        let entry = self.cache_entry(cache)?;
        let prefix = entry.folder.join("prefix");
        let done = entry.folder.join("done");
        let _lock = entry.lock(Mode::Exclusive, &format!("the LLVM for {target}"))?;
        if done.exists() {
            return Ok(Some(prefix));
        }
        if !may_build {
            return Ok(None);
        }
        progress::report(progress::Prepare::BuildingLlvm { target });
        // The work folder stays after a failure, so that the next attempt goes on from there.
        let work = entry.folder.join("work");
        remove_tree(&prefix)?;
        // This is the script's `$BUILD_DIR`, which it may enter or write to without making it.
        create_folder(&products_in(&work))?;
        let log = logs.join(format!("llvm-{target}.log"));
        self.run_script(host_llvm, &work, &prefix, &log, jobs)?;
        write_atomically(&done, b"")?;
        remove_tree(&work)?;
        Ok(Some(prefix))
    }

    fn run_script(
        &self,
        host_llvm: Option<PathBuf>,
        work: &Path,
        prefix: &Path,
        log: &Path,
        jobs: usize,
    ) -> Result<()> {
        let toolchain = Toolchain::new(self.target, self.sysroot, host_llvm);
        let mut command = script::command(&toolchain, self.script, work, jobs)?;
        command
            .env("PREFIX", prefix)
            .env(
                "TOOLCHAIN_FILE",
                write_plain_toolchain_file(&toolchain, work)?,
            )
            .env("HOST_LLVM_BIN", toolchain.host_llvm.unwrap_or_default())
            .current_dir(&self.config.root);
        let Some(succeeded) = run_logged_within(&mut command, None, log, self.timeout)? else {
            return Err(out_of_time("llvm", self.timeout, log).into());
        };
        let message = if !succeeded {
            "the `llvm:` script failed"
        } else if !prefix.is_dir() {
            "the `llvm:` script installed nothing in $PREFIX"
        } else {
            return Ok(());
        };
        let problem = Problem {
            output: first_errors_in(log)?,
            logs: vec![text_of(log)],
            ..Problem::error(Kind::Build, "LLVM", message)
        };
        Err(problem.into())
    }

    fn cache_entry(&self, cache: &Cache) -> Result<Entry> {
        let target = self.target;
        let identity = (
            self.script,
            self.digests_of_named_files(),
            self.input_identities()?,
            &target.triple,
            &target.cc,
            &target.cxx,
            &target.flags,
            &self.sysroot.root,
        );
        cache.entry(
            Area::Sysroots,
            &format!("llvm-{}", target.processor),
            &identity,
        )
    }

    /// Hashes the project's files that the script names, and the scripts that it calls in turn.
    /// What is in an input's checkout counts by its commit, unless the script itself names it.
    fn digests_of_named_files(&self) -> Vec<Digest> {
        let root = &self.config.root;
        let is_in_checkout = |file: &Path| {
            let mut inputs = self.inputs.iter().map(|input| root.join(&input.value));
            inputs.any(|input| file.starts_with(&input) && input.join(".git").exists())
        };
        let mut files = named_files::arguments(root, self.script);
        for script in named_files::find(root, self.script).scripts {
            if script.starts_with(root) && !is_in_checkout(&script) {
                files.insert(script);
            }
        }
        files
            .iter()
            .filter_map(|file| Digest::of_file(file).ok())
            .collect()
    }

    /// Without inputs nothing says what is built, so only this checkout may use the result.
    fn input_identities(&self) -> Result<Vec<String>> {
        if self.inputs.is_empty() {
            return Ok(vec![text_of(&self.config.root)]);
        }
        self.inputs
            .iter()
            .map(|input| self.input_identity(input))
            .collect()
    }

    /// The commit of an input that is a git checkout, and else a hash of the input's files. So
    /// uncommitted edits in a checkout do not change the cache's key, and cause no new build.
    fn input_identity(&self, input: &Text) -> Result<String> {
        let path = self.config.root.join(&input.value);
        if !path.join(".git").exists() {
            return script::hash_files(self.config, slice::from_ref(input));
        }
        first_line(
            Command::new("git")
                .args(["rev-parse", "HEAD"])
                .current_dir(path),
        )
        .with_context(|| format!("git cannot tell which commit {} is at", input.value))
    }
}
