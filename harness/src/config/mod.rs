//! Reads `samebits.yaml` into a configuration that is known to make sense.

mod cargo;
mod cases;
mod history;
mod llvm;
mod requirement;
mod schema;
#[cfg(test)]
mod schema_tests;
mod source;
pub mod target;
mod validate;
mod version;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;

use crate::compare::Declared;
use crate::finding::Kind;
use crate::system::files::require_utf8;
use crate::text::{list, suggest};
pub use cargo::{Cargo, RustChoice};
pub use cases::{LitSuite, Passes, Pipeline, Suite};
pub use history::DEFAULT_KEEP;
pub use llvm::OwnLlvm;
pub use requirement::Requirement;
use schema::ShortOr;
pub use schema::Text;
use source::Source;
pub use target::Target;
pub use version::VersionRange;

pub const DEFAULT_NAMES: [&str; 2] = ["samebits.yaml", "samebits.yml"];
pub const JSON_SCHEMA: &str = include_str!("samebits.schema.json");
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Config {
    pub source: Source,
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
    Cmake { source: PathBuf, args: Vec<String>, targets: Vec<String> },
    Script { script: String, inputs: Option<Vec<Text>> },
    Cargo(Cargo),
}

/// What does not fail a run. A run keeps a copy, so that it can be judged again alone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub allow: Vec<Kind>,
    pub known: Vec<Known>,
    pub ops: Declared,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub case: String,
    pub kind: Kind,
    pub reason: String,
}

pub struct Mask {
    pub pattern: regex::bytes::Regex,
    pub with: String,
}

impl Config {
    /// Reads `path`, or the nearest configuration at or above the current folder.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let path = path.map_or_else(discover, |path| Ok(path.to_owned()))?;
        let source = Source::read(&path)?;
        let root = std::path::absolute(&path)?.parent().context("the configuration has no folder")?.canonicalize()?;
        require_utf8(&root)?;
        match source.parse::<Option<schema::Header>>()?.and_then(|header| header.version) {
            None => return Err(source.render(None, "`version` is missing", "start the file with `version: 1`")),
            Some(version) if version.value != 1 => {
                let message = format!("this samebits reads version 1, not {}", version.value);
                return Err(source.error(&version, message, "upgrade samebits, or write `version: 1`"));
            }
            Some(_) => {}
        }
        let file: schema::File = source.parse()?;
        let timeout = validate::seconds(&source, file.timeout.as_ref(), DEFAULT_TIMEOUT)?;
        if let Some(name) =
            file.suites.keys().find(|suite| file.pipelines.keys().any(|other| other.value == suite.value))
        {
            return Err(source.error(
                name,
                format!("`{}` names both a pipeline and a suite", name.value),
                "rename one",
            ));
        }
        let targets = read_targets(&source, &root, file.targets, &file.packages, file.llvm.as_ref())?;
        let has_build = file.build.is_some();
        let tools = read_tools(&source, file.tools, has_build)?;
        let context =
            cases::Context { source: &source, root: &root, tools: &tools, corpus: &file.corpus, has_build, timeout };
        let pipelines = file.pipelines.into_iter().map(|entry| context.pipeline(entry)).collect::<Result<_>>()?;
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
            build: file.build.map(|build| read_build(&source, &root, build)).transpose()?,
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
            masks: file.mask.into_iter().map(|mask| read_mask(&source, mask)).collect::<Result<_>>()?,
            env: read_env(&source, file.env)?,
            history: history::read(&root, file.history),
            source,
            root,
        })
    }

    /// The pipelines and suites whose cases are known only once the tools are built.
    pub fn discovered_groups(&self) -> impl Iterator<Item = &str> {
        let pipelines = self.pipelines.iter().filter(|pipeline| pipeline.passes.is_some());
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
        if let Some(Build::Cargo(settings)) = &self.build { Some(settings) } else { None }
    }

    /// Whether the host's compilers build anything for `target`: the project, or its LLVM.
    pub fn compiles_for(&self, target: &Target) -> bool {
        let is_in_container = self.cargo().is_some_and(|settings| settings.uses_cross);
        (self.build.is_some() && !is_in_container) || matches!(target.llvm, Some(OwnLlvm::Script { .. }))
    }

    /// Whether outputs get `<llvm>` for the prefix. Other configurations' goldens hold the path inside the sysroot.
    pub fn names_llvm(&self) -> bool {
        self.source.text.contains("{llvm}") || self.targets.iter().any(|target| target.llvm.is_some())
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
        Ok(if names.is_empty() { self.targets.iter().collect() } else { selected })
    }
}

fn discover() -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot read the current folder")?;
    let mut folder = PathBuf::new();
    for _ in here.ancestors() {
        if let Some(found) = DEFAULT_NAMES.iter().map(|name| folder.join(name)).find(|path| path.exists()) {
            return Ok(found);
        }
        folder.push("..");
    }
    bail!("no {} in {} or above it; run `samebits init`, or name it with -c FILE", DEFAULT_NAMES[0], here.display())
}

type TargetEntries = Spanned<Vec<Spanned<ShortOr<schema::TargetEntry>>>>;

fn read_targets(
    source: &Source,
    root: &Path,
    entries: TargetEntries,
    packages: &[Text],
    llvm: Option<&llvm::Entry>,
) -> Result<Vec<Target>> {
    if entries.value.is_empty() {
        return Err(source.error(&entries, "there are no targets", "write `targets: [x86_64, aarch64, s390x]`"));
    }
    let mut targets: Vec<Target> = Vec::new();
    for entry in entries.value {
        let place = entry.referenced;
        let target = target::resolve(source, root, entry, packages, llvm)?;
        if targets.iter().any(|other| other.is_called(&target.name)) {
            let help = format!("for a variant, write `{{ name: ANOTHER_NAME, from: {} }}`", target.processor);
            return Err(source.render(Some(place), &format!("target `{}` is listed twice", target.name), &help));
        }
        targets.push(target);
    }
    Ok(targets)
}

fn read_tools(
    source: &Source,
    tools: Spanned<IndexMap<Text, Text>>,
    has_build: bool,
) -> Result<IndexMap<String, String>> {
    if tools.value.is_empty() {
        return Err(source.error(
            &tools,
            "there are no tools to test",
            "add one, such as `my-opt: \"{build}/bin/my-opt\"`",
        ));
    }
    let read = |(name, path): (Text, Text)| {
        validate::name(source, &name, "tool")?;
        validate::tool_path(source, &path, has_build)?;
        Ok((name.value, path.value))
    };
    tools.value.into_iter().map(read).collect()
}

fn read_build(source: &Source, root: &Path, build: Spanned<schema::Build>) -> Result<Build> {
    let place = Spanned::new(".".to_owned(), build.referenced, build.defined);
    match build.value {
        schema::Build { cmake: Some(cmake), cargo: None, cross: None, script: None, inputs: None } => {
            let path = cmake.source.unwrap_or(place);
            let folder = validate::folder(source, root, &path)?;
            if !folder.join("CMakeLists.txt").is_file() {
                let message = format!("there is no CMakeLists.txt in {}", folder.display());
                return Err(source.error(&path, message, "set `source:` to the project's top folder"));
            }
            Ok(Build::Cmake { source: folder, args: cmake.args, targets: cmake.targets })
        }
        schema::Build { cmake: None, cargo: Some(entry), cross: None, script: None, inputs: None } => {
            cargo::read(source, root, place, entry, false).map(Build::Cargo)
        }
        schema::Build { cmake: None, cargo: None, cross: Some(entry), script: None, inputs: None } => {
            cargo::read(source, root, place, entry, true).map(Build::Cargo)
        }
        schema::Build { cmake: None, cargo: None, cross: None, script: Some(script), inputs } => {
            Ok(Build::Script { script: script.value, inputs })
        }
        _ => Err(source.error(
            &place,
            "`build` takes exactly one builder",
            "write one of `cmake: {}`, `cargo: {}` and `cross: {}`, or `script:` with optional `inputs:`",
        )),
    }
}

fn read_policy(source: &Source, allow: &[Spanned<Kind>], known: Vec<schema::Known>) -> Result<Policy> {
    let read_known = |entry: schema::Known| {
        if !entry.case.value.contains("::") {
            return Err(source.error(&entry.case, "a case's id reads NAME::PATH", "`samebits list` prints the ids"));
        }
        if entry.reason.value.trim().is_empty() {
            return Err(source.error(&entry.reason, "the reason is empty", "say why this difference is accepted"));
        }
        Ok(Known {
            kind: validate::acceptable(source, &entry.kind)?,
            case: entry.case.value,
            reason: entry.reason.value,
        })
    };
    Ok(Policy {
        allow: allow.iter().map(|kind| validate::acceptable(source, kind)).collect::<Result<_>>()?,
        known: known.into_iter().map(read_known).collect::<Result<_>>()?,
        ops: Declared::default(),
    })
}

fn read_mask(source: &Source, mask: schema::Mask) -> Result<Mask> {
    let refuse = |message: &str, help: &str| source.error(&mask.pattern, message, help);
    let pattern = regex::bytes::RegexBuilder::new(&mask.pattern.value).multi_line(true).build().map_err(|error| {
        let reason = error.to_string();
        let reason = reason.lines().last().unwrap_or("").trim_start_matches("error: ");
        refuse(&format!("this is not a regular expression: {reason}"), "the syntax is that of Rust's `regex` crate")
    })?;
    if pattern.is_match(b"") {
        return Err(refuse("this pattern matches empty text", "make it match only the volatile part"));
    }
    Ok(Mask { pattern, with: mask.with })
}

fn read_env(source: &Source, env: IndexMap<Text, String>) -> Result<IndexMap<String, String>> {
    const RESERVED: [&str; 3] = ["PATH", "TMPDIR", "HOME"];
    let read = |(name, value): (Text, String)| {
        if RESERVED.contains(&name.value.as_str()) || !pattern!(r"^[A-Za-z_][A-Za-z0-9_]*$").is_match(&name.value) {
            let help = format!("use letters, digits and `_`; samebits sets {} itself", list(RESERVED));
            return Err(source.error(&name, format!("the variable `{}` cannot be set", name.value), help));
        }
        Ok((name.value, value))
    };
    env.into_iter().map(read).collect()
}
