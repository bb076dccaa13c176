//! Finds the configuration's file, and reads its sections into a `Config`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::document::{self, Spanned, Text};
use super::source::ConfigFile;
use super::{Comparing, Config, DEFAULT_BUILD_TIMEOUT, DEFAULT_TIMEOUT, VERSION};
use super::{
    build, container, history, llvm, pipeline, policy, requirement, suite, target, tools, validate,
};
use crate::base::system::files::require_utf8;
use crate::model::record::DEFAULT_NAMES;

/// What the two sources of test cases need from the rest of the file. A pipeline is a shell command
/// that runs on each file of a corpus, and a suite is a folder of tests with RUN lines.
pub struct CaseContext<'a> {
    pub source: &'a ConfigFile,
    pub root: &'a Path,
    /// The name and path of each program under test.
    pub tools: &'a IndexMap<String, String>,
    pub has_build: bool,
    /// The top-level `corpus:`, for pipelines that have none of their own.
    pub default_corpus: &'a [Text],
    pub default_timeout: Duration,
    /// The top-level `ignore:` and `stderr:`.
    pub comparing: Comparing,
}

/// The nearest configuration at or above the current folder, as a relative path.
pub fn find_nearest() -> Result<PathBuf> {
    let current = std::env::current_dir().context("cannot read the current folder")?;
    let mut folder = PathBuf::new();
    for _ in current.ancestors() {
        for name in DEFAULT_NAMES {
            let path = folder.join(name);
            if path.exists() {
                return Ok(path);
            }
        }
        folder.push("..");
    }
    bail!(
        "no {} in {} or above it; run `samebits init`, or name it with -c FILE",
        DEFAULT_NAMES[0],
        current.display()
    )
}

pub fn read(path: &Path) -> Result<Config> {
    let source = ConfigFile::read(path)?;
    let root = std::path::absolute(path)?
        .parent()
        .context("the configuration has no folder")?
        .canonicalize()?;
    require_utf8(&root)?;
    check_version(&source)?;
    let file = source.parse()?;
    read_sections(source, root, file)
}

fn check_version(source: &ConfigFile) -> Result<()> {
    // An empty file has no header.
    let header: Option<document::Header> = source.parse()?;
    let Some(version) = header.and_then(|header| header.version) else {
        let help = format!("start the file with `version: {VERSION}`");
        return Err(source.render(None, "`version` is missing", &help));
    };
    if version.value != VERSION {
        return Err(source.error(
            &version,
            format!(
                "this samebits reads version {VERSION}, not {}",
                version.value
            ),
            format!("upgrade samebits, or write `version: {VERSION}`"),
        ));
    }
    Ok(())
}

/// Only the first mistake is reported, so the order here decides which one that is.
fn read_sections(source: ConfigFile, root: PathBuf, file: document::File) -> Result<Config> {
    let default_timeout = validate::timeout(&source, file.timeout.as_ref(), DEFAULT_TIMEOUT)?;
    check_group_names(&source, &file)?;
    let resolver = target::Resolver {
        source: &source,
        root: &root,
        shared_packages: &file.packages,
        shared_llvm: file.llvm.as_ref(),
    };
    let target_list = Spanned::new((), file.targets.location);
    let mut targets = resolver.resolve_all(file.targets)?;
    let seconds = file
        .build
        .as_ref()
        .and_then(|build| build.value.timeout.as_ref());
    let build_timeout = validate::timeout(&source, seconds, DEFAULT_BUILD_TIMEOUT)?;
    let mut build = match file.build {
        Some(entry) => Some(build::read(&source, &root, entry)?),
        None => None,
    };
    llvm::place_project(&source, &root, &mut targets, &mut build)?;
    target::reversal::check_build(&source, &target_list, &targets, build.as_ref())?;
    let has_build = build.is_some();
    let tools = tools::read_paths(&source, file.tools, has_build)?;
    let context = CaseContext {
        source: &source,
        root: &root,
        tools: &tools,
        has_build,
        default_corpus: &file.corpus,
        default_timeout,
        comparing: Comparing::by_default()?.with(&source, &file.ignore, file.stderr)?,
    };
    let pipelines = pipeline::read_all(&context, file.pipelines)?;
    let (suites, lit_suites) = suite::read_all(&context, file.suites)?;
    let requires = requirement::read_all(&source, file.requires)?;
    let ops = policy::read_declared_ops(&source, file.pure, file.commutative)?;
    Ok(Config {
        container: container::read(&source, file.container.as_ref())?,
        targets,
        tools,
        build,
        build_timeout,
        requires,
        pipelines,
        suites,
        lit_suites,
        golden: file.golden.map(|golden| root.join(golden.value)),
        policy: policy::read(&source, &file.allow, file.known, ops)?,
        masks: tools::read_masks(&source, file.mask)?,
        env: tools::read_env(&source, file.env)?,
        history: history::read(&root, file.history),
        source,
        root,
    })
}

/// A case's id starts with the name of its pipeline or suite, so the two cannot share a name.
fn check_group_names(source: &ConfigFile, file: &document::File) -> Result<()> {
    for suite in file.suites.keys() {
        if file.pipelines.keys().any(|name| name.value == suite.value) {
            let message = format!("`{}` names both a pipeline and a suite", suite.value);
            return Err(source.error(suite, message, "rename one"));
        }
    }
    Ok(())
}
