//! The place where one LLVM is being built: its build folder, its ccache folder, its log and its
//! time limits. Both folders outlast a build that fails or is stopped, so that the next goes on.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::{HOST_LOG, Kept, Kind, LlvmBuild};
use crate::base::system::files::{create_folder, remove_tree, text_of, write_atomically};
use crate::base::system::lock::{Lock, Mode};
use crate::model::kind::Kind as ProblemKind;
use crate::model::problem::Problem;
use crate::project::config::Config;
use crate::store::cache::Entry;
use crate::toolchain::build::Settings;
use crate::toolchain::build::builder::products_in;
use crate::toolchain::build::survey::first_errors_in;
use crate::toolchain::build::time_limits::TimeLimits;
use crate::toolchain::compilers::Toolchain;

/// Says which build the work folder belongs to.
const OWNER: &str = "owner.json";
/// Room for the objects of one build with debug information.
const MOST_OBJECTS: &str = "8G";

pub struct Workshop<'a> {
    pub config: &'a Config,
    pub toolchain: &'a Toolchain<'a>,
    /// The compilers' wrappers and the toolchain file are here, and below it the build folder.
    pub folder: PathBuf,
    pub jobs: usize,
    objects: PathBuf,
    log: PathBuf,
    limits: TimeLimits,
    started: Instant,
    _lock: Lock,
}

impl<'a> Workshop<'a> {
    pub fn objects_in(entry: &Entry) -> PathBuf {
        entry.folder.join("objects")
    }

    pub fn open(
        build: &LlvmBuild<'a>,
        entry: Entry,
        kept: &Kept,
        toolchain: &'a Toolchain<'a>,
        settings: &Settings<'_>,
    ) -> Result<Self> {
        let lock = entry.lock(Mode::Exclusive, &build.name())?;
        let folder = entry.folder.join("work");
        // CMake's cache holds paths, and Ninja goes by dates. Neither suits other sources.
        let owner = json!([kept.result.folder, build.config.root, toolchain.identity()]);
        let owner = serde_json::to_vec(&owner)?;
        if fs::read(folder.join(OWNER)).ok().as_ref() != Some(&owner) {
            remove_tree(&folder)?;
        }
        create_folder(&products_in(&folder))?;
        write_atomically(&folder.join(OWNER), &owner)?;
        let timeout = match build.kind {
            Kind::Script(script) => script.timeout,
            Kind::HostPrograms(source) | Kind::Libraries(source) => source.timeout,
        };
        let log_name = match toolchain.host_llvm {
            Some(_) => format!("llvm-{}.log", build.target.name),
            None => HOST_LOG.to_owned(),
        };
        Ok(Self {
            config: build.config,
            toolchain,
            folder,
            jobs: settings.jobs,
            objects: Self::objects_in(&entry),
            log: settings.logs.join(log_name),
            limits: TimeLimits::of_llvm(build.name(), timeout, settings.deadline),
            started: Instant::now(),
            _lock: lock,
        })
    }

    pub fn build_folder(&self) -> PathBuf {
        products_in(&self.folder)
    }

    /// Runs one of the build's commands in the configuration's folder. `failure` is the message if
    /// it fails.
    pub fn run(&self, command: &mut Command, failure: &str) -> Result<()> {
        command
            .current_dir(&self.config.root)
            .env("CCACHE_DIR", &self.objects)
            .env("CCACHE_MAXSIZE", MOST_OBJECTS)
            // The direct mode would miss a new header that hides another.
            .env("CCACHE_NODIRECT", "1");
        if self.limits.run(command, None, &self.log)? {
            return Ok(());
        }
        Err(self.problem(failure)?.into())
    }

    pub fn problem(&self, message: &str) -> Result<Problem> {
        Ok(Problem {
            output: first_errors_in(&self.log)?,
            logs: vec![text_of(&self.log)],
            ..Problem::error(ProblemKind::Build, "LLVM", message)
        })
    }

    /// Removes the build folder, which is several times the size of the result. Returns how long
    /// the workshop was open.
    pub fn close(self) -> Result<Duration> {
        remove_tree(&self.folder)?;
        Ok(self.started.elapsed())
    }
}
