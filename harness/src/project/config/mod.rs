//! Reads and validates `samebits.yaml`, the user's configuration.
//!
//! `document` has the file as it is written. `load` hands each of its sections to the module of
//! that name, which checks it and reports mistakes through `source`.

mod add_known;
mod build;
mod cargo;
mod comparing;
mod container;
mod document;
mod history;
mod json_schema;
mod llvm;
mod load;
mod pipeline;
mod policy;
mod requirement;
mod source;
mod suite;
pub mod target;
mod tools;
mod validate;
mod version;
mod yaml_error;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use indexmap::IndexMap;

use self::history::HistorySettings;
use self::source::ConfigFile;
use crate::base::text::suggest;
use crate::model::policy::Policy;

pub use self::build::Build;
pub use self::cargo::{Cargo, RustChoice};
pub use self::comparing::{Comparing, IgnoredFiles};
pub use self::container::Container;
pub use self::document::{Stderr, Text};
pub use self::history::DEFAULT_KEEP;
pub use self::json_schema::json_schema;
pub use self::llvm::{LLVM_CONFIG, LlvmScript, LlvmSource, OwnLlvm, Placement, external_projects};
pub use self::pipeline::{Passes, Pipeline};
pub use self::requirement::Requirement;
pub use self::suite::{LitSuite, Suite};
pub use self::target::Target;
pub use self::tools::Mask;
pub use self::version::VersionRange;

/// The one value of `version:` that this samebits reads.
const VERSION: u32 = 1;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const DEFAULT_BUILD_TIMEOUT: Duration = Duration::from_hours(6);
const DEFAULT_LLVM_TIMEOUT: Duration = Duration::from_hours(24);

pub struct Config {
    pub source: ConfigFile,
    /// The folder to which every path is relative.
    pub root: PathBuf,
    /// `None` leaves the choice to samebits.
    pub container: Option<Container>,
    pub targets: Vec<Target>,
    pub build: Option<Build>,
    /// The time limit for one target's build.
    pub build_timeout: Duration,
    /// The name of each program under test, and its path with placeholders such as `{build}`.
    pub tools: IndexMap<String, String>,
    pub requires: Vec<Requirement>,
    /// Named shell commands, each of which runs once for every file of its corpus of inputs.
    pub pipelines: Vec<Pipeline>,
    /// Folders of tests whose RUN lines samebits reads itself. `lit_suites` are read by lit.
    pub suites: Vec<Suite>,
    pub lit_suites: Vec<LitSuite>,
    /// The folder of accepted outputs.
    pub golden: Option<PathBuf>,
    /// Which differences are accepted, and so do not fail a run.
    pub policy: Policy,
    /// Replacements for text that is expected to vary, made before outputs are compared.
    pub masks: Vec<Mask>,
    pub env: IndexMap<String, String>,
    pub history: HistorySettings,
}

impl Config {
    /// Reads `path`, or the nearest configuration at or above the current folder.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => load::read(path),
            None => load::read(&load::find_nearest()?),
        }
    }

    /// Whether there is one at or above the current folder.
    pub fn is_near() -> bool {
        load::find_nearest().is_ok()
    }

    /// The names of the pipelines and suites whose cases are known only once the tools are built,
    /// because a tool has to list its passes, or lit its tests.
    pub fn discovered_groups(&self) -> impl Iterator<Item = &str> {
        let pipelines = self
            .pipelines
            .iter()
            .filter(|pipeline| pipeline.passes.is_some())
            .map(|pipeline| pipeline.name.value.as_str());
        pipelines.chain(self.lit_suites.iter().map(|suite| suite.name.as_str()))
    }

    /// Whether a command in the current folder finds this configuration without `-c`.
    pub fn is_found_unaided(&self) -> bool {
        load::find_nearest().is_ok_and(|path| path == Path::new(&self.source.name))
    }

    pub fn has_cases(&self) -> bool {
        !self.pipelines.is_empty() || !self.suites.is_empty() || !self.lit_suites.is_empty()
    }

    /// The settings of the `cargo` or `cross` builder.
    pub fn cargo(&self) -> Option<&Cargo> {
        match &self.build {
            Some(Build::Cargo(settings)) => Some(settings),
            _ => None,
        }
    }

    /// Whether the host's compilers build anything for `target`: the project, or its LLVM.
    pub fn compiles_for(&self, target: &Target) -> bool {
        let builds_in_container = self.cargo().is_some_and(|settings| settings.uses_cross);
        let builds_project = self.build.is_some() && !builds_in_container;
        let builds_llvm = matches!(target.llvm, Some(OwnLlvm::Script(_) | OwnLlvm::Source(_)));
        builds_project || builds_llvm
    }

    /// Whether the configuration uses `{llvm}` or `llvm:`. Only then is LLVM's prefix replaced by
    /// `<llvm>` in outputs. The accepted outputs of other projects spell it as a path in the
    /// sysroot, and would no longer match.
    pub fn names_llvm(&self) -> bool {
        self.source.text.contains("{llvm}")
            || self.targets.iter().any(|target| target.llvm.is_some())
    }

    /// The targets that `names` select, in that order; all of them if there is no name.
    pub fn select_targets(&self, names: &[String]) -> Result<Vec<&Target>> {
        if names.is_empty() {
            return Ok(self.targets.iter().collect());
        }
        let mut selected: Vec<&Target> = Vec::new();
        for name in names {
            let Some(target) = self.targets.iter().find(|target| target.is_called(name)) else {
                let help = suggest(name, self.targets.iter().map(|target| target.name.as_str()));
                bail!("{} has no target `{name}`; {help}", self.source.name);
            };
            if selected.iter().all(|other| other.name != target.name) {
                selected.push(target);
            }
        }
        Ok(selected)
    }
}
