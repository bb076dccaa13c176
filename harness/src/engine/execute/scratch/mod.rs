//! A run's temporary folder, which holds each case's own folder and what they all share.
//!
//! A case's script reaches each tool through a link to samebits itself, the trampoline, which
//! starts the real tool and records it.

mod case_folder;
mod cleaner;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::layout::{HELPER_STUBS, SYMBOLIZER, SYMBOLIZER_FOLDER, TOOLS};
use super::script;
use crate::base::system::files::{create_folder, require_utf8};
use crate::base::system::programs;
use crate::engine::prepare::Ready;
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::warm::pool::Pool;
use crate::toolchain::require::helpers::Helpers;
pub use case_folder::{CaseFolder, Nesting, first_footprint};
use cleaner::Cleaner;

/// A folder with a link to each helper that the host has, such as FileCheck.
const HELPERS: &str = "helpers";
/// A folder with one of each symbolic link that a case's folder needs.
const LINK_TEMPLATES: &str = "links";

pub struct Scratch {
    pub root: PathBuf,
    pub bash: PathBuf,
    /// The folders of links to the trampoline. They are made once, and every case links to them.
    shared_folders: Vec<&'static str>,
    cases_made: AtomicUsize,
    cleaner: Cleaner,
}

impl Scratch {
    /// `tools` has the name of every tool of any target.
    pub fn new<'a>(tools: impl Iterator<Item = &'a String>, helpers: &Helpers) -> Result<Self> {
        let cleaner = Cleaner::new()?;
        let root = cleaner.root().to_owned();
        ensure!(
            !require_utf8(&root)?.contains(':'),
            "TMPDIR contains `:`, so it cannot go on PATH; choose another"
        );
        create_folder(&root.join(HELPERS))?;
        for (name, path) in &helpers.found {
            symlink(path, root.join(HELPERS).join(name))?;
        }

        for tool in tools {
            link_to_trampoline(&root.join(TOOLS).join(tool))?;
        }
        link_to_trampoline(&root.join(SYMBOLIZER))?;
        for helper in &helpers.missing {
            link_to_trampoline(&root.join(HELPER_STUBS).join(helper))?;
        }

        let mut shared_folders = vec![TOOLS, SYMBOLIZER_FOLDER, HELPER_STUBS];
        shared_folders.retain(|name| root.join(name).exists());
        let templates = root.join(LINK_TEMPLATES);
        create_folder(&templates)?;
        for name in &shared_folders {
            symlink(Path::new("..").join(name), templates.join(name))?;
        }
        Ok(Self {
            root,
            bash: programs::require("bash")?,
            shared_folders,
            cases_made: AtomicUsize::new(0),
            cleaner,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A target's tools, each started through a link that gives its process the tool's own name,
    /// and not that of QEMU or the loader. MLIR prints that name.
    pub fn with_aliases(&self, ready: &Ready<'_>) -> Result<IndexMap<String, Invocation>> {
        let aliases = self.root.join("launchers").join(&ready.target.name);
        let mut tools = ready.tools.clone();
        for (name, tool) in &mut tools {
            if let Some(alias) = tool.alias_in(&aliases.join(name)) {
                create_folder(&aliases.join(name))?;
                symlink(&tool.executable, &alias)?;
                tool.alias = Some(alias);
            }
        }
        Ok(tools)
    }

    /// Starts the process that owns the servers: processes of the tools that are reused to save
    /// QEMU's start-up (warm starts).
    pub fn start_pool(&self, jobs: usize) -> Result<Pool> {
        let limits = script::limit_commands();
        Pool::start(&self.bash, &limits, self.path("warm"), jobs)
    }

    /// The names of case folders all have one length. Binary output may hold such a path after a
    /// length prefix, which must not differ between targets when the path itself is blanked out.
    fn next_case_path(&self) -> PathBuf {
        let number = self.cases_made.fetch_add(1, Ordering::Relaxed);
        self.root.join(format!("{number:08}"))
    }

    fn link_shared_folders(&self, case_folder: &Path) -> Result<()> {
        for name in &self.shared_folders {
            let link = case_folder.join(name);
            // A hard link to a symbolic link is cheaper than a new one, but not every file system
            // has hard links.
            if fs::hard_link(self.root.join(LINK_TEMPLATES).join(name), &link).is_err() {
                symlink(Path::new("..").join(name), link)?;
            }
        }
        Ok(())
    }

    /// The folders that come before the host's on a case's `PATH`.
    fn search_path(&self, case_folder: &Path) -> Vec<PathBuf> {
        let mut folders = vec![case_folder.join(TOOLS), self.root.join(HELPERS)];
        if self.shared_folders.contains(&HELPER_STUBS) {
            folders.push(case_folder.join(HELPER_STUBS));
        }
        folders
    }
}

fn link_to_trampoline(link: &Path) -> Result<()> {
    if let Some(folder) = link.parent() {
        create_folder(folder)?;
    }
    Ok(symlink(std::env::current_exe()?, link)?)
}
