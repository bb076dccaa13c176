//! The request to prepare targets, that is, to fetch their sysroots and build their tools: which
//! ones, for what purpose, and what may be installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::model::lit_helpers;
use crate::project::config::{Build, Config, Target};
use crate::store::cache::Cache;
use crate::toolchain::build::Settings;

/// What the user chose about building.
#[derive(Clone)]
pub struct BuildOptions {
    /// Empty for every target of the configuration.
    pub targets: Vec<String>,
    pub jobs: usize,
    /// Missing host programs may be installed.
    pub install: bool,
    /// When a build that is still going on is stopped.
    pub deadline: Option<Instant>,
}

/// What the targets are prepared for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Their tools are to be run or archived. Problems are reported as they arise.
    Use,
    /// They are only checked, by `samebits doctor`. No LLVM is built, and problems
    /// wait for the report.
    Examine,
}

pub struct Request<'a> {
    pub config: &'a Config,
    pub cache: &'a Cache,
    pub targets: &'a [&'a Target],
    /// Which of lit's helper programs, such as FileCheck, the selected cases name.
    pub helpers: BTreeSet<&'static str>,
    /// Missing host programs may be installed.
    pub install: bool,
    /// `--shake` was given. It preloads a library that varies the clock, the heap and so on, so it
    /// needs C compilers even where nothing is built.
    pub shake: bool,
    /// Tools' processes may be reused, which also takes a preloaded library and so a C compiler.
    /// Without one, each start is a new process and nothing fails.
    pub may_start_warm: bool,
    pub jobs: usize,
    /// When a build that is still going on is stopped.
    pub deadline: Option<Instant>,
    /// The folder for the logs of downloads and builds.
    pub logs: PathBuf,
    /// The folder of archived builds to use in place of building.
    pub archive: Option<&'a Path>,
    pub purpose: Purpose,
}

impl<'a> Request<'a> {
    pub fn new(
        config: &'a Config,
        cache: &'a Cache,
        targets: &'a [&'a Target],
        options: &BuildOptions,
        logs: &Path,
    ) -> Self {
        Self {
            config,
            cache,
            targets,
            helpers: BTreeSet::new(),
            install: options.install,
            shake: false,
            may_start_warm: false,
            jobs: options.jobs,
            deadline: options.deadline,
            logs: logs.to_owned(),
            archive: None,
            purpose: Purpose::Use,
        }
    }

    /// Those of lit's helper programs that must be on the host: the cases name them or
    /// `requires:` demands them, and they are not themselves tools under test.
    pub fn needed_helpers(&self) -> Vec<&'static str> {
        let is_required = |name: &str| {
            let mut requirements = self.config.requires.iter();
            requirements.any(|requirement| requirement.name == name && !requirement.is_optional)
        };
        lit_helpers::helper_names()
            .filter(|name| self.helpers.contains(name) || is_required(name))
            .filter(|name| !self.config.tools.contains_key(*name))
            .collect()
    }

    /// The project's build, unless it has none or archives take its place.
    pub(super) fn build_to_run(&self) -> Option<&'a Build> {
        match self.archive {
            Some(_) => None,
            None => self.config.build.as_ref(),
        }
    }

    pub(super) fn build_settings(&self) -> Settings<'_> {
        Settings {
            logs: &self.logs,
            jobs: self.jobs,
            install: self.install,
            deadline: self.deadline,
        }
    }

    pub(super) fn sysroot_log(&self, target: &Target) -> PathBuf {
        self.logs.join(format!("sysroot-{}.log", target.name))
    }
}
