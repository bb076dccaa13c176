//! What the observer knows of a target: its folders, its programs, and how to start them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use indexmap::IndexMap;
use walkdir::{DirEntry, WalkDir};

use crate::project::config::target::ElfKind;
use crate::project::config::{Config, Target};
use crate::toolchain::launch::elf::Program;
use crate::toolchain::launch::{Invocation, Starter};
use crate::toolchain::provision::sysroot::Sysroot;

/// Where packages install. A sysroot may also have an empty `/tmp`, `/home` or `/proc`, which must
/// not hide the host's.
pub(super) const INSTALLED: [&str; 8] = [
    "/usr", "/lib", "/lib64", "/bin", "/sbin", "/etc", "/opt", "/var/lib",
];
const PROGRAM_FOLDERS: [&str; 5] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
/// The files in which a program that was built for coverage adds up its counts.
const COVERAGE_ENDINGS: [&str; 2] = ["gcda", "profraw"];
const PYTHON_CACHE: &str = "__pycache__";

/// Every path here is free of links, as are those that the observer compares with them.
pub struct World {
    /// `None` if it is the host's own root.
    pub sysroot: Option<PathBuf>,
    pub build: Option<PathBuf>,
    pub project: PathBuf,
    /// The folder of links to samebits through which a script starts the tools.
    pub(super) tool_links: PathBuf,
    /// Each tool's file, by its name.
    pub(super) tools: HashMap<OsString, PathBuf>,
    pub(super) starter: Starter,
    pub(super) elf: ElfKind,
    /// The sysroot, the build folder and the project's own LLVM.
    own_folders: Vec<PathBuf>,
    /// The project, and any suite outside it.
    source_folders: Vec<PathBuf>,
    program_folders: Vec<PathBuf>,
    /// The programs in the build folder, by name. Most runs never need them.
    built: OnceLock<HashMap<OsString, PathBuf>>,
}

/// A target's own part of what `World::new` needs.
pub struct Installation<'a> {
    pub target: &'a Target,
    pub sysroot: &'a Sysroot,
    pub build: Option<&'a Path>,
    pub tools: &'a IndexMap<String, Invocation>,
}

impl World {
    pub fn new(config: &Config, installed: &Installation<'_>, tool_links: PathBuf) -> Result<Self> {
        let Installation { target, .. } = *installed;
        let mut sysroot = None;
        let mut program_folders = Vec::new();
        if !installed.sysroot.is_host() {
            sysroot = Some(without_links(&installed.sysroot.root));
            program_folders.extend(PROGRAM_FOLDERS.map(|path| installed.sysroot.inside(path)));
        }
        let own_llvm = installed.sysroot.own_llvm.as_deref().map(without_links);
        if sysroot.is_some() || own_llvm.is_some() {
            program_folders.extend(
                installed
                    .sysroot
                    .llvm_with("bin")
                    .map(|llvm| llvm.join("bin")),
            );
        }
        let build = installed.build.map(without_links);
        let project = without_links(&config.root);
        let mut source_folders = vec![project.clone()];
        source_folders.extend(
            config
                .suites
                .iter()
                .map(|suite| without_links(&suite.folder)),
        );
        let tools = installed.tools.iter();
        Ok(Self {
            own_folders: [&sysroot, &build, &own_llvm]
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            sysroot,
            build,
            project,
            tool_links,
            tools: tools
                .map(|(name, tool)| (name.into(), without_links(&tool.program)))
                .collect(),
            starter: Starter::new(target, installed.sysroot)?,
            elf: target.elf,
            source_folders,
            program_folders,
            built: OnceLock::new(),
        })
    }

    /// Whether `path` is among what was built or installed for this target.
    pub(super) fn owns(&self, path: &Path) -> bool {
        self.own_folders.iter().any(|own| path.starts_with(own))
    }

    /// Whether `path` belongs to the target's or the host's programs, and so to most cases alike.
    pub fn is_installed(&self, path: &Path) -> bool {
        let is_hosts = INSTALLED.iter().any(|folder| path.starts_with(folder));
        self.owns(path) || (is_hosts && !self.is_source(path))
    }

    pub(super) fn is_source(&self, path: &Path) -> bool {
        self.source_folders.iter().any(|own| path.starts_with(own))
    }

    pub(super) fn is_tool(&self, path: &Path) -> bool {
        self.tools.values().any(|tool| tool == path)
    }

    /// Whether a step's write to `path` is meant to outlast its case, and so is not kept private.
    /// The user reads coverage counts after the run. And without its cache, Python compiles every
    /// module that it imports again in each case, which takes seconds under QEMU.
    pub(super) fn keeps_writes_to(&self, path: &Path) -> bool {
        let ending = path.extension().unwrap_or_default();
        COVERAGE_ENDINGS.iter().any(|known| ending == *known)
            || (self.owns(path) && path.iter().any(|part| part == PYTHON_CACHE))
    }

    /// The program called `name` that the project builds for this target.
    pub(super) fn built_program(&self, name: &OsStr) -> Option<PathBuf> {
        let built = self.built.get_or_init(|| self.find_built_programs());
        built.get(name).cloned()
    }

    /// This target's program called `name`: a tool, one that is built, or one in the sysroot.
    pub(super) fn own_program(&self, name: &OsStr) -> Option<PathBuf> {
        // A wrapper script may well have the name of the program that it starts.
        if let Some(tool) = self.tools.get(name)
            && Program::read(tool).is_ok_and(|program| program.kind.is_some())
        {
            return Some(tool.clone());
        }
        let mut installed = self.places_for_program(name);
        // A cross compiler's sysroot also has programs for the host.
        let runs_here = |path: &PathBuf| {
            Program::read(path)
                .is_ok_and(|program| program.kind.is_none_or(|kind| kind == self.elf))
        };
        self.built_program(name)
            .or_else(|| installed.find(|path| path.is_file() && runs_here(path)))
    }

    /// Where a program called `name` would be installed for this target.
    pub(super) fn places_for_program(&self, name: &OsStr) -> impl Iterator<Item = PathBuf> {
        self.program_folders
            .iter()
            .map(move |folder| folder.join(name))
    }

    fn find_built_programs(&self) -> HashMap<OsString, PathBuf> {
        let is_program = |entry: &DirEntry| {
            let file = entry.path().metadata();
            file.is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
                && Program::read(entry.path()).is_ok_and(|program| program.kind == Some(self.elf))
                && self.owns(&without_links(entry.path()))
        };
        let mut programs = HashMap::new();
        let Some(build) = &self.build else {
            return programs;
        };
        let entries = WalkDir::new(build).sort_by_file_name().into_iter();
        for entry in entries
            .filter_entry(|entry| entry.file_name() != "CMakeFiles")
            .flatten()
        {
            if is_program(&entry) {
                let name = entry.file_name().to_owned();
                programs.entry(name).or_insert(entry.into_path());
            }
        }
        programs
    }
}

fn without_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
