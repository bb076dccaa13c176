//! Reads the configuration's `llvm:`, with which a project names an LLVM of its own, to be used in
//! place of one from Debian's packages.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::document::{self, ShortOr, Spanned, Text};
use super::source::ConfigFile;
use super::{Build, DEFAULT_LLVM_TIMEOUT, Target, validate};
use crate::base::text::is_name;

/// It describes the build that it comes from, so each target needs its own.
pub const LLVM_CONFIG: &str = "llvm-config";

/// The value as written: a bare path, which is short for `{ prefix: PATH }`, or a mapping.
pub type Entry = Spanned<ShortOr<document::Llvm>>;

#[derive(Clone, Debug, PartialEq)]
pub enum OwnLlvm {
    /// An installation that the user has made.
    Prefix {
        prefix: PathBuf,
        /// An installation of the same version that runs on the host, for programs such as tablegen
        /// and FileCheck.
        host: Option<PathBuf>,
    },
    Script(LlvmScript),
    Source(LlvmSource),
}

/// A shell script that installs an LLVM into `$PREFIX`.
#[derive(Clone, Debug, PartialEq)]
pub struct LlvmScript {
    pub script: String,
    /// LLVM's sources. Each is a git checkout, a file or a pattern.
    pub inputs: Vec<Text>,
    pub timeout: Duration,
}

/// LLVM's sources, which samebits builds by its own recipe.
#[derive(Clone, Debug, PartialEq)]
pub struct LlvmSource {
    /// The top of llvm-project. It need not exist: a run from an archive does without it.
    pub folder: PathBuf,
    /// Arguments for CMake, which come after the recipe's.
    pub args: Vec<String>,
    /// The only libraries to build, with those that they link. Empty for all.
    pub libraries: Vec<String>,
    /// LLVM's programs that the build or the tests run on the host, besides the usual ones.
    pub programs: Vec<String>,
    pub timeout: Duration,
    pub placement: Placement,
}

/// Where the project is built, in relation to LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Against an installed LLVM.
    OutOfTree,
    /// As a part of LLVM's own build, through `LLVM_EXTERNAL_PROJECTS`.
    InTree,
}

impl LlvmSource {
    /// The folder of LLVM's top CMakeLists.txt.
    pub fn cmake_source(&self) -> PathBuf {
        self.folder.join("llvm")
    }

    pub fn programs_for_host(&self) -> Vec<String> {
        let mut programs = self.programs.clone();
        programs.retain(|program| program != LLVM_CONFIG);
        programs
    }
}

impl Target {
    pub fn llvm_source(&self) -> Option<&LlvmSource> {
        match &self.llvm {
            Some(OwnLlvm::Source(source)) => Some(source),
            _ => None,
        }
    }

    /// LLVM's sources, if the project is built as a part of them.
    pub fn llvm_tree(&self) -> Option<&LlvmSource> {
        self.llvm_source()
            .filter(|source| source.placement == Placement::InTree)
    }
}

/// `target` is the name that replaces `{target}` in the paths, which are relative to `root`.
pub fn read(source: &ConfigFile, root: &Path, entry: &Entry, target: &str) -> Result<OwnLlvm> {
    // The paths need not exist: a machine that tests one target has only that target's LLVM.
    let resolve = |path: &str| root.join(path.replace("{target}", target));
    let long = match &entry.value {
        ShortOr::Short(prefix) => {
            return Ok(OwnLlvm::Prefix {
                prefix: resolve(prefix),
                host: None,
            });
        }
        ShortOr::Long(long) => long,
    };
    check_keys(source, entry, long)?;
    let timeout = validate::timeout(source, long.timeout.as_ref(), DEFAULT_LLVM_TIMEOUT)?;
    match (&long.source, &long.prefix, &long.script) {
        (Some(folder), None, None) => Ok(OwnLlvm::Source(LlvmSource {
            folder: top_of_checkout(resolve(folder)),
            args: long.args.clone().unwrap_or_default(),
            libraries: names(source, long.libraries.as_deref())?,
            programs: names(source, long.programs.as_deref())?,
            timeout,
            placement: Placement::OutOfTree,
        })),
        (None, Some(prefix), None) => Ok(OwnLlvm::Prefix {
            prefix: resolve(prefix),
            host: long.host.as_deref().map(resolve),
        }),
        (None, None, Some(script)) => Ok(OwnLlvm::Script(LlvmScript {
            script: script.clone(),
            inputs: long.inputs.clone().unwrap_or_default(),
            timeout,
        })),
        _ => Err(source.error(
            entry,
            "`llvm` is either an installation or a step that makes one",
            "write one of `source:`, `prefix:` and `script:`",
        )),
    }
}

/// Refuses a key that belongs to another way of getting an LLVM.
fn check_keys(source: &ConfigFile, entry: &Entry, long: &document::Llvm) -> Result<()> {
    let from_source = ("`source:`", long.source.is_some());
    let from_prefix = ("`prefix:`", long.prefix.is_some());
    let from_script = ("`script:`", long.script.is_some());
    let is_built = ("`source:` or `script:`", long.prefix.is_none());
    let keys = [
        ("args", long.args.is_some(), from_source),
        ("libraries", long.libraries.is_some(), from_source),
        ("programs", long.programs.is_some(), from_source),
        ("host", long.host.is_some(), from_prefix),
        ("inputs", long.inputs.is_some(), from_script),
        ("timeout", long.timeout.is_some(), is_built),
    ];
    for (key, is_given, (owner, has_owner)) in keys {
        if is_given && !has_owner {
            let message = format!("under `llvm:`, `{key}` goes only with {owner}");
            return Err(source.error(entry, message, format!("remove `{key}`")));
        }
    }
    Ok(())
}

fn names(source: &ConfigFile, listed: Option<&[Text]>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in listed.unwrap_or_default() {
        if !is_name(&name.value) {
            let message = format!("`{}` is not the name of a CMake target", name.value);
            let help = "list each by itself, as in `[MLIROptLib, MLIRFuncDialect]`";
            return Err(source.error(name, message, help));
        }
        names.push(name.value.clone());
    }
    Ok(names)
}

/// People also name the `llvm` folder, because that is the one which they give to CMake.
fn top_of_checkout(named: PathBuf) -> PathBuf {
    let folder = named.canonicalize().unwrap_or(named);
    let is_inner_folder = folder.ends_with("llvm")
        && folder.join("CMakeLists.txt").exists()
        && !folder.join("llvm").exists();
    match folder.parent() {
        Some(parent) if is_inner_folder => parent.to_owned(),
        _ => folder,
    }
}

/// The folders that `args` add to LLVM's build as external projects.
pub fn external_projects(root: &Path, args: &[String]) -> Vec<PathBuf> {
    let setting = pattern!(r"^(?:-D)?LLVM_EXTERNAL_\w+_SOURCE_DIR(?::\w+)?=(.+)$");
    args.iter()
        .filter_map(|arg| root.join(&setting.captures(arg)?[1]).canonicalize().ok())
        .collect()
}

/// Marks the targets on which the project is a part of LLVM's build, and makes LLVM's folder the
/// one that CMake is given. If it were built with the LLVM that is cached, edits would be missed.
pub fn place_project(
    file: &ConfigFile,
    root: &Path,
    targets: &mut [Target],
    build: &mut Option<Build>,
) -> Result<()> {
    let (project, own_args) = match build {
        Some(Build::Cmake { source, args, .. }) => (source.clone(), args.clone()),
        None => (root.to_owned(), Vec::new()),
        Some(_) => return Ok(()),
    };
    for target in targets {
        let Some(OwnLlvm::Source(llvm)) = &mut target.llvm else {
            continue;
        };
        let externals = external_projects(root, &[&llvm.args[..], &own_args].concat());
        if project != llvm.cmake_source() && !externals.contains(&project) {
            continue;
        }
        if !llvm.programs.is_empty() || !llvm.libraries.is_empty() {
            let message = "a project inside LLVM's tree takes no `programs:` or `libraries:`";
            let help = "its build makes what it links; list programs under `tools:`, \
                        as in `mlir-opt: \"{build}/bin/mlir-opt\"`";
            return Err(file.render(None, message, help));
        }
        llvm.placement = Placement::InTree;
        let default_build = || Build::Cmake {
            source: PathBuf::new(),
            args: Vec::new(),
            targets: Vec::new(),
        };
        if let Build::Cmake { source, .. } = build.get_or_insert_with(default_build) {
            *source = llvm.cmake_source();
        }
    }
    Ok(())
}
