//! Reads `samebits.yaml` into a configuration that is known to make sense.

mod cargo;
mod cases;
mod history;
mod llvm;
mod requirement;
mod schema;
#[cfg(test)]
mod schema_tests;
mod sections;
mod source;
pub mod target;
mod validate;
mod version;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use crate::base::system::files::require_utf8;
use crate::base::text::suggest;
use crate::model::policy::Declared;
use crate::model::policy::Policy;
use crate::model::record::DEFAULT_NAMES;
pub use cargo::{Cargo, RustChoice};
pub use cases::{LitSuite, Passes, Pipeline, Suite};
pub use history::DEFAULT_KEEP;
pub use llvm::OwnLlvm;
pub use requirement::Requirement;
pub use schema::Text;
use sections::{read_build, read_env, read_mask, read_policy, read_targets, read_tools};
use source::ConfigFile;
pub use target::Target;
pub use version::VersionRange;

pub const JSON_SCHEMA: &str = include_str!("samebits.schema.json");
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Config {
    pub source: ConfigFile,
    /// The folder to which every path is relative.
    pub root: PathBuf,
    pub targets: Vec<Target>,
    pub build: Option<Build>,
    /// Each tool's path, with its placeholders.
    pub tools: IndexMap<String, String>,
    pub requires: Vec<Requirement>,
    pub pipelines: Vec<Pipeline>,
    pub suites: Vec<Suite>,
    pub lit_suites: Vec<LitSuite>,
    pub golden: Option<PathBuf>,
    pub policy: Policy,
    pub masks: Vec<Mask>,
    pub env: IndexMap<String, String>,
    pub history: history::HistorySettings,
}

pub enum Build {
    Cmake {
        source: PathBuf,
        args: Vec<String>,
        targets: Vec<String>,
    },
    Script {
        script: String,
        inputs: Option<Vec<Text>>,
    },
    Cargo(Cargo),
}

pub struct Mask {
    pub pattern: regex::bytes::Regex,
    pub with: String,
}

impl Config {
    /// Reads `path`, or the nearest configuration at or above the current folder.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let path = path.map_or_else(discover, |path| Ok(path.to_owned()))?;
        let source = ConfigFile::read(&path)?;
        let root = std::path::absolute(&path)?
            .parent()
            .context("the configuration has no folder")?
            .canonicalize()?;
        require_utf8(&root)?;
        match source
            .parse::<Option<schema::Header>>()?
            .and_then(|header| header.version)
        {
            None => {
                return Err(source.render(
                    None,
                    "`version` is missing",
                    "start the file with `version: 1`",
                ));
            }
            Some(version) if version.value != 1 => {
                let message = format!("this samebits reads version 1, not {}", version.value);
                return Err(source.error(
                    &version,
                    message,
                    "upgrade samebits, or write `version: 1`",
                ));
            }
            Some(_) => {}
        }
        let file: schema::File = source.parse()?;
        let timeout = validate::seconds(&source, file.timeout.as_ref(), DEFAULT_TIMEOUT)?;
        if let Some(name) = file.suites.keys().find(|suite| {
            file.pipelines
                .keys()
                .any(|other| other.value == suite.value)
        }) {
            return Err(source.error(
                name,
                format!("`{}` names both a pipeline and a suite", name.value),
                "rename one",
            ));
        }
        let targets = read_targets(
            &source,
            &root,
            file.targets,
            &file.packages,
            file.llvm.as_ref(),
        )?;
        let has_build = file.build.is_some();
        let tools = read_tools(&source, file.tools, has_build)?;
        let context = cases::Context {
            source: &source,
            root: &root,
            tools: &tools,
            corpus: &file.corpus,
            has_build,
            timeout,
        };
        let pipelines = file
            .pipelines
            .into_iter()
            .map(|entry| context.pipeline(entry))
            .collect::<Result<_>>()?;
        let (mut suites, mut lit_suites) = (Vec::new(), Vec::new());
        for (name, mut entry) in file.suites {
            match entry.lit.take() {
                Some(folder) => lit_suites.push(context.lit_suite(name, folder, entry)?),
                None => suites.push(context.suite((name, entry))?),
            }
        }
        Ok(Self {
            targets,
            tools,
            build: file
                .build
                .map(|build| read_build(&source, &root, build))
                .transpose()?,
            requires: file
                .requires
                .into_iter()
                .map(|entry| requirement::read(&source, entry))
                .collect::<Result<_>>()?,
            pipelines,
            suites,
            lit_suites,
            golden: file.golden.map(|golden| root.join(golden.value)),
            policy: Policy {
                ops: Declared {
                    pure: validate::op_names(&source, file.pure)?,
                    commutative: validate::op_names(&source, file.commutative)?,
                },
                ..read_policy(&source, &file.allow, file.known)?
            },
            masks: file
                .mask
                .into_iter()
                .map(|mask| read_mask(&source, mask))
                .collect::<Result<_>>()?,
            env: read_env(&source, file.env)?,
            history: history::read(&root, file.history),
            source,
            root,
        })
    }

    /// The pipelines and suites whose cases are known only once the tools are built.
    pub fn discovered_groups(&self) -> impl Iterator<Item = &str> {
        let pipelines = self
            .pipelines
            .iter()
            .filter(|pipeline| pipeline.passes.is_some());
        pipelines
            .map(|pipeline| pipeline.name.value.as_str())
            .chain(self.lit_suites.iter().map(|suite| suite.name.as_str()))
    }

    /// Whether a command in this folder finds it without `-c`.
    pub fn is_found_unaided(&self) -> bool {
        discover().is_ok_and(|path| path == Path::new(&self.source.name))
    }

    pub fn has_cases(&self) -> bool {
        self.pipelines.len() + self.suites.len() + self.lit_suites.len() > 0
    }

    /// The settings of the `cargo` or `cross` builder.
    pub fn cargo(&self) -> Option<&Cargo> {
        if let Some(Build::Cargo(settings)) = &self.build {
            Some(settings)
        } else {
            None
        }
    }

    /// Whether the host's compilers build anything for `target`: the project, or its LLVM.
    pub fn compiles_for(&self, target: &Target) -> bool {
        let is_in_container = self.cargo().is_some_and(|settings| settings.uses_cross);
        (self.build.is_some() && !is_in_container)
            || matches!(target.llvm, Some(OwnLlvm::Script { .. }))
    }

    /// Whether outputs get `<llvm>` for the prefix. Other configurations' goldens hold the path inside the sysroot.
    pub fn names_llvm(&self) -> bool {
        self.source.text.contains("{llvm}")
            || self.targets.iter().any(|target| target.llvm.is_some())
    }

    /// The targets that `names` select, in that order; all of them if there is no name.
    pub fn select_targets(&self, names: &[String]) -> Result<Vec<&Target>> {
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
        Ok(if names.is_empty() {
            self.targets.iter().collect()
        } else {
            selected
        })
    }
}

fn discover() -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot read the current folder")?;
    let mut folder = PathBuf::new();
    for _ in here.ancestors() {
        if let Some(found) = DEFAULT_NAMES
            .iter()
            .map(|name| folder.join(name))
            .find(|path| path.exists())
        {
            return Ok(found);
        }
        folder.push("..");
    }
    bail!(
        "no {} in {} or above it; run `samebits init`, or name it with -c FILE",
        DEFAULT_NAMES[0],
        here.display()
    )
}
