//! The private folder in which one case runs once on one target, with its copies of the inputs, and
//! the command that runs in it. Being private, it lets cases run in parallel, and shows which files
//! each one wrote.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use nix::fcntl::{FallocateFlags, fallocate};
use nix::libc::off_t;

use super::Scratch;
use crate::base::system::files::{create_folder, text_of};
use crate::engine::cases::{Case, Script};
use crate::engine::execute::layout::{
    HOME, MANIFEST, SCRIPT, STDERR, STDOUT, SYMBOLIZER, TEMPORARY, TOOLS, WORK,
};
use crate::engine::execute::script;
use crate::engine::execute::step_files::Manifest;
use crate::engine::prepare::Ready;
use crate::project::config::Config;
use crate::toolchain::observe::{Footprint, Originals, Scene, World, copy_input, is_as_copied};

/// Reserved for a script's standard error, so that a host program can still say that the disk is
/// full.
const RESERVED_ERROR_BYTES: off_t = 4096;

/// `%t` is in this folder of a test's work folder, as with lit.
const OUTPUT: &str = "Output";
/// Folders of the project that are no input of any case.
const BOOKKEEPING: [&str; 2] = [".git", ".samebits"];

/// Where below the work folder a script starts.
#[derive(Clone, Copy)]
pub enum Nesting {
    Usual,
    /// In a folder of another name and depth, to show whether a case depends on those.
    Deeper,
}

impl Nesting {
    /// Empty, or ends in `/`.
    fn prefix(self) -> &'static str {
        match self {
            Self::Usual => "",
            Self::Deeper => "some/where-else/",
        }
    }
}

/// Dropping this has the folder removed.
pub struct CaseFolder<'a> {
    scratch: &'a Scratch,
    pub path: PathBuf,
    /// From the work folder to the one in which the script starts. Empty, or ends in `/`.
    subfolder: String,
    nesting: Nesting,
    /// The copies of the case's inputs.
    inputs: HashSet<PathBuf>,
}

impl<'a> CaseFolder<'a> {
    pub fn create(
        scratch: &'a Scratch,
        project: &Path,
        case: &Case<'_>,
        script: &Script,
        launchers: &Manifest,
        nesting: Nesting,
    ) -> Result<Self> {
        let (source_folder, inputs) = inputs_of(project, case, script);
        let mut folder = Self {
            scratch,
            path: scratch.next_case_path(),
            subfolder: subfolder_for(&inputs, nesting),
            nesting,
            inputs: HashSet::new(),
        };
        create_folder(&folder.start())?;
        create_folder(&folder.path.join(TEMPORARY))?;
        create_folder(&folder.path.join(HOME))?;
        if !case.is_pipeline() {
            create_folder(&folder.work().join(OUTPUT))?;
        }
        scratch.link_shared_folders(&folder.path)?;
        fs::write(folder.path.join(MANIFEST), serde_json::to_vec(launchers)?)?;
        for file in inputs {
            folder
                .copy_input(source_folder, file)
                .with_context(|| format!("cannot copy {file} into the scratch folder"))?;
        }
        Ok(folder)
    }

    /// Whatever a case writes below this is compared.
    pub fn work(&self) -> PathBuf {
        self.path.join(WORK)
    }

    /// The folder in which the script starts.
    pub fn start(&self) -> PathBuf {
        self.work().join(&self.subfolder)
    }

    fn copy_input(&mut self, source_folder: &Path, file: &str) -> Result<()> {
        let copy = self.start().join(file);
        create_folder(copy.parent().context("it has no folder")?)?;
        copy_input(&source_folder.join(file), &copy)?;
        self.inputs.insert(copy.canonicalize()?);
        Ok(())
    }

    /// For copies that were made while the case ran.
    pub fn add_inputs(&mut self, copies: &[PathBuf]) {
        self.inputs.extend(copies.iter().cloned());
    }

    /// What the observer needs to know in order to watch `script` run here.
    pub fn scene(
        &self,
        config: &Config,
        world: &Arc<World>,
        case: &Case<'_>,
        script: &Script,
    ) -> Scene {
        let source = match &script.copies {
            Some((folder, _)) => Some(folder.clone()),
            None if case.is_pipeline() => Some(world.project.clone()),
            None => None,
        };
        let ignored = case.ignored_files().clone();
        Scene {
            world: Arc::clone(world),
            folder: self.path.clone(),
            temporary: self.path.join(TEMPORARY),
            originals: source.map(|source| self.originals(source, config, case)),
            is_ignored: Box::new(move |path| ignored.matches(&text_of(path))),
            footprint: None,
        }
    }

    fn originals(&self, source: PathBuf, config: &Config, case: &Case<'_>) -> Originals {
        let mut withheld = BOOKKEEPING.map(|name| source.join(name)).to_vec();
        if !case.is_pipeline() {
            withheld.push(source.join(OUTPUT));
        }
        Originals {
            start: self.start(),
            top: self.work().join(self.nesting.prefix()),
            source,
            withheld,
            unlisted: config
                .golden
                .as_ref()
                .map(|golden| config.root.join(golden)),
        }
    }

    pub fn is_untouched_input(&self, path: &Path) -> bool {
        self.inputs.contains(path) && is_as_copied(path)
    }

    /// Writes the script, and returns the command that runs it in bash.
    pub fn shell_command(&self, script: &Script, ready: &Ready<'_>) -> Result<Command> {
        let text = script::render(script, &self.path, &self.subfolder, &ready.env)?;
        fs::write(self.path.join(SCRIPT), text)?;
        let mut command = Command::new(&self.scratch.bash);
        command
            .args(["--noprofile", "--norc"])
            .arg(self.path.join(SCRIPT))
            .current_dir(&self.path)
            .env_clear()
            // Without SHELL, bash looks the user up, which may mean asking a directory server.
            .env("SHELL", &self.scratch.bash);
        self.set_environment_and_outputs(&mut command, script, ready)?;

        let errors = File::options().write(true).open(self.path.join(STDERR))?;
        let keep_size = FallocateFlags::FALLOC_FL_KEEP_SIZE;
        let _ = fallocate(errors, keep_size, 0, RESERVED_ERROR_BYTES);
        Ok(command)
    }

    /// A command with the effect of `shell_command` and no shell, which is faster. `None` unless
    /// the script only calls one tool.
    pub fn direct_command(&self, script: &Script, ready: &Ready<'_>) -> Result<Option<Command>> {
        let words = script::plain_words(script, &ready.env).unwrap_or_default();
        let (tool, args) = match words.split_first() {
            Some((tool, args)) if ready.tools.contains_key(tool) => (tool, args),
            _ => return Ok(None),
        };
        let trampoline = self.path.join(TOOLS).join(tool);
        let mut command = Command::new(&trampoline);
        command
            .arg0(tool)
            .args(args)
            .current_dir(self.start())
            .env_clear();
        self.set_environment_and_outputs(&mut command, script, ready)?;
        let variables = script::plain_variables(script, &self.path, &self.subfolder, &trampoline);
        command.envs(variables);
        Ok(Some(command))
    }

    fn set_environment_and_outputs(
        &self,
        command: &mut Command,
        script: &Script,
        ready: &Ready<'_>,
    ) -> Result<()> {
        command
            .env("LLVM_SYMBOLIZER_PATH", self.path.join(SYMBOLIZER))
            .envs(ready.env.iter().cloned())
            .env("PATH", self.search_path(script)?)
            .env("HOME", self.path.join(HOME))
            .env("TMPDIR", self.path.join(TEMPORARY))
            .stdout(File::create(self.path.join(STDOUT))?)
            .stderr(File::create(self.path.join(STDERR))?);
        Ok(())
    }

    fn search_path(&self, script: &Script) -> Result<OsString> {
        let host_path = match &script.search_path {
            Some(path) => path.into(),
            None => std::env::var_os("PATH").unwrap_or_default(),
        };
        let mut folders = self.scratch.search_path(&self.path);
        folders.extend(std::env::split_paths(&host_path).filter(|folder| folder.is_absolute()));
        Ok(std::env::join_paths(folders)?)
    }
}

impl Drop for CaseFolder<'_> {
    fn drop(&mut self) {
        self.scratch.cleaner.clean(std::mem::take(&mut self.path));
    }
}

/// The footprint of a case that is about to get its folder: the files that will be copied for it.
pub fn first_footprint(
    scratch: &Scratch,
    project: &Path,
    case: &Case<'_>,
    script: &Script,
) -> Footprint {
    let mut footprint = Footprint::new(scratch.root.clone());
    let (source_folder, inputs) = inputs_of(project, case, script);
    for file in inputs {
        footprint.note(&source_folder.join(file));
    }
    footprint
}

/// The files to copy before the script starts, and the folder that they are relative to.
fn inputs_of<'a>(
    project: &'a Path,
    case: &'a Case<'_>,
    script: &'a Script,
) -> (&'a Path, Vec<&'a str>) {
    match &script.copies {
        Some((folder, files)) => (folder, files.iter().map(String::as_str).collect()),
        None => (project, case.staged_files()),
    }
}

/// Deep enough that an input whose path has `..` is still copied to inside the work folder.
fn subfolder_for(inputs: &[&str], nesting: Nesting) -> String {
    // Each level is a folder called `_`.
    let depth = inputs.iter().map(|file| parent_steps(file)).max();
    let prefix = nesting.prefix();
    format!("{prefix}{}", "_/".repeat(depth.unwrap_or(0)))
}

fn parent_steps(path: &str) -> usize {
    let parts = Path::new(path).components();
    parts.filter(|part| *part == Component::ParentDir).count()
}
