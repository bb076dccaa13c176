//! The command line that starts one tool on one target.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::elf::Program;
use super::warm::Warm;
use crate::base::system::files::text_of;
use crate::toolchain::provision::sysroot::Sysroot;

/// A command line that starts a tool; the tool's own arguments follow it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    pub executable: PathBuf,
    /// A link to `executable` that is called as `program` is, since a process takes its name from its file.
    pub alias: Option<PathBuf>,
    pub argv0: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Folders to search after any that the caller's `LD_LIBRARY_PATH` names.
    pub library_path: Option<String>,
    /// See `Sysroot::moved_libraries`.
    pub moved_libraries: Option<String>,
    pub program: PathBuf,
    /// On the host. Without it the launcher would exit with a status that looks like the tool's.
    pub loader: Option<PathBuf>,
    pub is_emulated: bool,
    /// The host should not randomise its addresses.
    pub has_fixed_addresses: bool,
    /// QEMU should log its system calls.
    pub is_traced: bool,
    /// A step should try a warm server before this command line.
    pub warm: Option<Warm>,
}

impl Invocation {
    /// `program`, started directly.
    pub(super) fn direct(name: &str, program: &Program, sysroot: &Sysroot) -> Self {
        let loader = program.loader.as_ref().map(|loader| sysroot.inside(loader));
        Self {
            executable: program.path.clone(),
            argv0: name.into(),
            program: program.path.clone(),
            moved_libraries: sysroot.moved_libraries.clone(),
            loader,
            ..Self::default()
        }
    }

    /// Sets a variable for the tool, and not for an emulator around it.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        if self.is_emulated {
            self.args
                .splice(0..0, ["-E".to_owned(), format!("{name}={value}")]);
        } else {
            self.env.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    /// Makes QEMU write the tool's system calls to `log`.
    pub fn logging_to(mut self, log: &Path) -> Self {
        self.args
            .splice(0..0, ["-strace".to_owned(), "-D".to_owned(), text_of(log)]);
        self
    }

    /// Moves a guest's stack and all that is mapped after it, libraries and threads' heaps too, by `pages`.
    pub fn shifted_by(mut self, pages: usize) -> Self {
        const USUAL_STACK: usize = 8 << 20;
        // Natively the host moves them all by itself.
        if self.is_emulated {
            self.args.splice(
                0..0,
                ["-s".to_owned(), (USUAL_STACK + (pages << 12)).to_string()],
            );
        }
        self.with_variable("SAMEBITS_PADDING", &"-".repeat(pages * 16))
    }

    /// The `argv[0]` that the tool gets.
    pub fn name(&self) -> &str {
        self.args
            .iter()
            .skip_while(|word| *word != "-0" && *word != "--argv0")
            .nth(1)
            .unwrap_or(&self.argv0)
    }

    /// What the tool gets of the caller's `env`.
    pub fn guest_environment(&self, env: &[(String, String)]) -> Vec<(String, String)> {
        let is_extended = self.moved_libraries.is_some() && self.library_path.is_none();
        let (callers, mut rest): (Vec<_>, Vec<_>) = env
            .iter()
            .cloned()
            .partition(|(name, _)| name == "LD_LIBRARY_PATH" && is_extended);
        let path = self.search_path(callers.first().map(|(_, value)| value.as_str()));
        rest.extend(is_extended.then(|| ("LD_LIBRARY_PATH".to_owned(), path)));
        rest
    }

    /// The command, in the environment of this process.
    pub fn command(&self) -> Command {
        self.with_library_path(
            std::env::var("LD_LIBRARY_PATH").ok().as_deref(),
            self.bare_command(),
        )
    }

    /// The command, with only `env` for its environment.
    pub fn command_in(&self, env: &[(String, String)]) -> Command {
        let mut command = self.bare_command();
        command.env_clear().envs(env.iter().cloned());
        self.with_library_path(
            env.iter()
                .find(|(name, _)| name == "LD_LIBRARY_PATH")
                .map(|(_, value)| value.as_str()),
            command,
        )
    }

    fn bare_command(&self) -> Command {
        Command::new(self.alias.as_ref().unwrap_or(&self.executable))
    }

    fn search_path(&self, callers: Option<&str>) -> String {
        let parts = [
            callers.filter(|path| !path.is_empty()),
            self.moved_libraries.as_deref(),
            self.library_path.as_deref(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(":")
    }

    fn with_library_path(&self, callers: Option<&str>, mut command: Command) -> Command {
        command.arg0(&self.argv0).envs(self.env.iter().cloned());
        let path = self.search_path(callers);
        match (&self.library_path, &self.moved_libraries) {
            (Some(_), _) => _ = command.arg("--library-path").arg(path),
            (None, Some(_)) if self.is_emulated => {
                _ = command.arg("-E").arg(format!("LD_LIBRARY_PATH={path}"))
            }
            (None, Some(_)) => _ = command.env("LD_LIBRARY_PATH", path),
            (None, None) => {}
        }
        command.args(&self.args);
        command
    }
}
