//! A case's private folder: its trampolines, its copies of the inputs and its script.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use nix::fcntl::{FallocateFlags, fallocate};

use super::sweeper::Sweeper;
use super::trampoline::{MANIFEST, SYMBOLIZER};
use super::{Tools, script, stand_in};
use crate::base::system::files::{create_folder, require_utf8};
use crate::base::system::programs;
use crate::engine::cases::{Case, Script};
use crate::engine::prepare::Ready;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::launch::warm::pool::Pool;
use crate::toolchain::require::helpers::Helpers;

/// In the run's folder: the links that every case has.
const MODELS: &str = "links";
const ROOM_FOR_A_COMPLAINT: nix::libc::off_t = 4096;

/// The temporary folder of a whole run.
pub struct Scratch {
    root: PathBuf,
    bash: PathBuf,
    /// The folders of trampolines, to which each case has links.
    shared: Vec<&'static str>,
    next: AtomicUsize,
    sweeper: Sweeper,
}

impl Scratch {
    pub fn new<'a>(tools: impl Iterator<Item = &'a String>, helpers: &Helpers) -> Result<Self> {
        let sweeper = Sweeper::new()?;
        let root = sweeper.root.path().to_owned();
        anyhow::ensure!(
            !require_utf8(&root)?.contains(':'),
            "TMPDIR contains `:`, so it cannot go on PATH; choose another"
        );
        create_folder(&root.join("helpers"))?;
        for (name, path) in &helpers.found {
            symlink(path, root.join("helpers").join(name))?;
        }
        let stand_ins = helpers
            .missing
            .iter()
            .map(|name| Path::new(stand_in::FOLDER).join(name));
        for link in tools
            .map(|name| Path::new("bin").join(name))
            .chain([SYMBOLIZER.into()])
            .chain(stand_ins)
        {
            create_folder(root.join(&link).parent().unwrap_or(&root))?;
            symlink(std::env::current_exe()?, root.join(link))?;
        }
        let shared = Vec::from_iter(
            ["bin", "stack", stand_in::FOLDER]
                .into_iter()
                .filter(|name| root.join(name).exists()),
        );
        create_folder(&root.join(MODELS))?;
        shared.iter().try_for_each(|name| {
            symlink(Path::new("..").join(name), root.join(MODELS).join(name))
        })?;
        Ok(Self {
            root,
            bash: programs::require("bash")?,
            shared,
            next: AtomicUsize::new(0),
            sweeper,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// `tools`, started so that each has its own process name, and not its launcher's. MLIR prints that name.
    pub fn with_aliases(&self, target: &str, tools: &Tools) -> Result<Tools> {
        let mut tools = tools.clone();
        for (name, tool) in &mut tools {
            // A script may look for things beside itself.
            let is_launched =
                tool.executable != tool.program && Program::read(&tool.executable)?.kind.is_some();
            if let Some(file) = tool.program.file_name().filter(|_| is_launched) {
                let folder = self.root.join("launchers").join(target).join(name);
                create_folder(&folder)?;
                symlink(&tool.executable, tool.alias.insert(folder.join(file)))?;
            }
        }
        Ok(tools)
    }

    pub fn start_pool(&self, jobs: usize) -> Result<Pool> {
        Pool::start(&self.bash, &script::limits(), self.path("warm"), jobs)
    }

    /// `elsewhere` starts the script in a folder of another name and depth.
    pub fn case_folder(
        &self,
        project: &Path,
        case: &Case<'_>,
        script: &Script,
        tools: &Tools,
        elsewhere: bool,
    ) -> Result<CaseFolder<'_>> {
        // Names of one length, so that even a length-prefixed copy in binary output can be masked.
        let path = self
            .root
            .join(format!("{:08}", self.next.fetch_add(1, Ordering::Relaxed)));
        let (project, files) = match &script.copies {
            Some((folder, files)) => (folder.as_path(), files.iter().map(String::as_str).collect()),
            None => (project, case.staged_files()),
        };
        // Deep enough for every `..` to stay inside.
        let climbs = |file: &&str| {
            Path::new(file)
                .components()
                .filter(|part| *part == Component::ParentDir)
                .count()
        };
        let nesting = if elsewhere { "some/where-else/" } else { "" }.to_owned()
            + &"_/".repeat(files.iter().map(climbs).max().unwrap_or(0));
        let mut folder = CaseFolder {
            scratch: self,
            path,
            nesting,
            staged: HashSet::new(),
        };

        create_folder(&folder.current())?;
        for name in ["tmp", "home"]
            .into_iter()
            .chain((!case.is_pipeline()).then_some("work/Output"))
        {
            create_folder(&folder.path.join(name))?;
        }
        for name in &self.shared {
            // A further name for a link is cheaper than a new link, where the file system has such things.
            let (model, link) = (self.root.join(MODELS).join(name), folder.path.join(name));
            fs::hard_link(model, &link).or_else(|_| symlink(Path::new("..").join(name), link))?;
        }
        fs::write(folder.path.join(MANIFEST), serde_json::to_vec(tools)?)?;
        for file in files {
            folder
                .stage(project, file)
                .with_context(|| format!("cannot copy {file} into the scratch folder"))?;
        }
        Ok(folder)
    }
}

pub struct CaseFolder<'a> {
    scratch: &'a Scratch,
    pub path: PathBuf,
    /// From the work folder to the one in which the script starts.
    nesting: String,
    staged: HashSet<PathBuf>,
}

/// Copies get this time, so that any write to one shows, and the checkout's age does not.
fn staging_time() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

impl CaseFolder<'_> {
    /// Whatever a case writes below this is compared.
    pub fn work(&self) -> PathBuf {
        self.path.join("work")
    }

    pub fn current(&self) -> PathBuf {
        self.work().join(&self.nesting)
    }

    fn stage(&mut self, project: &Path, file: &str) -> Result<()> {
        let copy = self.current().join(file);
        create_folder(copy.parent().context("it has no folder")?)?;
        fs::copy(project.join(file), &copy)?;
        let is_executable = fs::metadata(&copy)?.permissions().mode() & 0o100 != 0;
        fs::set_permissions(
            &copy,
            Permissions::from_mode(if is_executable { 0o755 } else { 0o644 }),
        )?;
        File::open(&copy)?.set_modified(staging_time())?;
        self.staged.insert(copy.canonicalize()?);
        Ok(())
    }

    pub fn is_untouched_input(&self, path: &Path) -> bool {
        self.staged.contains(path)
            && fs::metadata(path)
                .and_then(|file| file.modified())
                .is_ok_and(|time| time == staging_time())
    }

    /// Writes the script, and returns the command that runs it.
    pub fn shell(&self, script: &Script, ready: &Ready<'_>) -> Result<Command> {
        fs::write(
            self.path.join("script"),
            script::render(script, &self.path, &self.nesting, &ready.env)?,
        )?;
        let mut command = Command::new(&self.scratch.bash);
        command
            .args(["--noprofile", "--norc"])
            .arg(self.path.join("script"))
            .current_dir(&self.path);
        // Without SHELL, bash looks the user up, which may mean asking a directory server.
        command.env_clear().env("SHELL", &self.scratch.bash);
        let command = self.surround(command, script, ready)?;
        // So that a host's program can still say that the disk is full.
        let errors = File::options().write(true).open(self.path.join("stderr"))?;
        let _ = fallocate(
            errors,
            FallocateFlags::FALLOC_FL_KEEP_SIZE,
            0,
            ROOM_FOR_A_COMPLAINT,
        );
        Ok(command)
    }

    /// The command that does with no shell what `shell`'s would, if the script only calls a tool.
    pub fn plain(&self, script: &Script, ready: &Ready<'_>) -> Result<Option<Command>> {
        let words = script::plain_words(script, &ready.env).unwrap_or_default();
        let Some((tool, args)) = words
            .split_first()
            .filter(|(tool, _)| ready.tools.contains_key(*tool))
        else {
            return Ok(None);
        };
        let program = self.path.join("bin").join(tool);
        let mut command = Command::new(&program);
        command
            .arg0(tool)
            .args(args)
            .current_dir(self.current())
            .env_clear();
        let mut command = self.surround(command, script, ready)?;
        command.envs(script::plain_variables(
            script,
            &self.path,
            &self.nesting,
            &program,
        ));
        Ok(Some(command))
    }

    fn surround(
        &self,
        mut command: Command,
        script: &Script,
        ready: &Ready<'_>,
    ) -> Result<Command> {
        let stand_ins = self
            .scratch
            .shared
            .contains(&stand_in::FOLDER)
            .then(|| self.path.join(stand_in::FOLDER));
        let ours = [self.path.join("bin"), self.scratch.root.join("helpers")]
            .into_iter()
            .chain(stand_ins);
        let hosts = script
            .search_path
            .clone()
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"))
            .unwrap_or_default();
        let path = std::env::join_paths(
            ours.chain(std::env::split_paths(&hosts).filter(|folder| folder.is_absolute())),
        )?;
        command
            .env("LLVM_SYMBOLIZER_PATH", self.path.join(SYMBOLIZER))
            .envs(ready.env.iter().cloned());
        command
            .env("PATH", path)
            .env("HOME", self.path.join("home"))
            .env("TMPDIR", self.path.join("tmp"));
        command
            .stdout(File::create(self.path.join("stdout"))?)
            .stderr(File::create(self.path.join("stderr"))?);
        Ok(command)
    }
}

impl Drop for CaseFolder<'_> {
    fn drop(&mut self) {
        self.scratch.sweeper.take(std::mem::take(&mut self.path));
    }
}
