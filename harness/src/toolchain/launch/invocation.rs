//! The command line that starts one program under test (a tool) on one target: under QEMU, through
//! the dynamic loader of the target's sysroot, or directly.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::personality::{self, Persona};
use serde::{Deserialize, Serialize};

use super::LaunchFailure;
use super::elf::Program;
use crate::base::system::files::text_of;
use crate::toolchain::provision::sysroot::Sysroot;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// A command line that starts a tool. The tool's own arguments follow it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The file that the host executes: QEMU, the sysroot's loader, or `program` itself.
    pub executable: PathBuf,
    /// A link to `executable` with `program`'s file name, which is executed in its place. A process
    /// is named after its file, and should have the tool's name and not that of QEMU or the loader.
    pub alias: Option<PathBuf>,
    /// The `argv[0]`, arguments and extra variables of `executable`.
    pub argv0: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// If `executable` is a loader: folders to search after the caller's `LD_LIBRARY_PATH`.
    pub library_path: Option<String>,
    /// Folders of libraries that the program's RUNPATH does not lead to, as when it was built on
    /// another machine. They are separated by colons.
    pub moved_libraries: Option<String>,
    /// The tool's own file.
    pub program: PathBuf,
    /// The `argv[0]` that the tool gets.
    pub(super) name: String,
    /// Where the program's loader is on the host. `None` for a static program or a script.
    pub loader: Option<PathBuf>,
    pub is_emulated: bool,
    /// The host is asked not to randomise its addresses.
    pub has_fixed_addresses: bool,
}

impl Invocation {
    /// `program`, started directly.
    pub(super) fn direct(name: &str, program: &Program, sysroot: &Sysroot) -> Self {
        Self {
            executable: program.path.clone(),
            argv0: name.into(),
            program: program.path.clone(),
            name: name.into(),
            moved_libraries: sysroot.moved_libraries.clone(),
            loader: program.loader.as_ref().map(|loader| sysroot.inside(loader)),
            ..Self::default()
        }
    }

    /// `program`, started directly and with the host's libraries.
    pub fn on_host(name: &str, program: &Program) -> Self {
        Self::direct(name, program, &Sysroot::of_host())
    }

    /// Whether executing the program's file would do just the same.
    pub fn is_direct(&self) -> bool {
        self.executable == self.program && self.moved_libraries.is_none()
    }

    /// The path that `alias` would have in `folder`, if one is needed. A launcher that is a script
    /// gets none, because it may look for files beside itself.
    pub fn alias_in(&self, folder: &Path) -> Option<PathBuf> {
        if self.executable == self.program {
            return None;
        }
        Program::read(&self.executable).ok()?.kind?;
        Some(folder.join(self.program.file_name()?))
    }

    /// The `argv[0]` that the tool gets.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Checks that the loader and the program are still there. Without one of them, `executable`
    /// would exit with a status that looks like the tool's.
    pub fn check_files_exist(&self) -> Result<(), LaunchFailure> {
        for file in self.loader.iter().chain([&self.program]) {
            if !file.exists() {
                return Err(LaunchFailure::Missing(file.clone()));
            }
        }
        Ok(())
    }

    /// Sets a variable for the tool, and not for an emulator around it.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        if self.is_emulated {
            self.prepend_args(&["-E", &format!("{name}={value}")]);
        } else {
            self.env.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    /// The same start of a copy of the program. `libraries` are copies of some that it loads.
    pub fn with_program(mut self, copy: &Path, libraries: &[PathBuf]) -> Self {
        let real = self.program.canonicalize().ok();
        for arg in &mut self.args {
            if Path::new(arg) == self.program || Some(Path::new(arg)) == real.as_deref() {
                *arg = text_of(copy);
            }
        }
        if self.executable == self.program {
            self.executable = copy.to_owned();
        }
        self.program = copy.to_owned();
        if libraries.is_empty() {
            return self;
        }
        let paths: Vec<String> = libraries.iter().map(|library| text_of(library)).collect();
        self.with_variable("LD_PRELOAD", &paths.join(":"))
    }

    pub fn with_variables(mut self, variables: &[(&str, &str)]) -> Self {
        for (name, value) in variables {
            self = self.with_variable(name, value);
        }
        self
    }

    /// Moves the tool's stack by `pages`, and with it all that is mapped later: its libraries and
    /// its threads' heaps. A rerun with this shows whether an output depends on addresses.
    pub fn shifted_by(mut self, pages: usize) -> Self {
        const USUAL_STACK: usize = 8 << 20;
        const PAGE: usize = 4096;
        // QEMU's `-s` sets the stack's size. Natively, address randomisation moves them all anyway.
        if self.is_emulated {
            self.prepend_args(&["-s", &(USUAL_STACK + pages * PAGE).to_string()]);
        }
        // Nothing reads this. The environment is at the top of the stack, so a longer one also
        // moves the stack's frames within a page.
        self.with_variable("SAMEBITS_PADDING", &"-".repeat(pages * 16))
    }

    /// Adds options of `executable`. They go first, because the program's path ends its options.
    pub(super) fn prepend_args(&mut self, options: &[&str]) {
        self.args
            .splice(0..0, options.iter().map(|&option| option.to_owned()));
    }

    /// The environment that the tool sees if its caller's is `env`.
    pub(super) fn guest_environment(&self, env: &[(String, String)]) -> Vec<(String, String)> {
        let mut guest = env.to_vec();
        if self.moved_libraries.is_some() && self.library_path.is_none() {
            let path = self.search_path(library_path_in(env));
            guest.retain(|(name, _)| name != LIBRARY_PATH);
            guest.push((LIBRARY_PATH.to_owned(), path));
        }
        guest
    }

    /// The command, in the environment of this process.
    pub fn command(&self) -> Command {
        let mut command = self.bare_command();
        self.complete(&mut command, std::env::var(LIBRARY_PATH).ok().as_deref());
        command
    }

    /// The command, with only `env` for its environment.
    pub fn command_in(&self, env: &[(String, String)]) -> Command {
        let mut command = self.bare_command();
        command.env_clear().envs(env.iter().cloned());
        self.complete(&mut command, library_path_in(env));
        command
    }

    fn bare_command(&self) -> Command {
        let mut command = Command::new(self.alias.as_ref().unwrap_or(&self.executable));
        if self.has_fixed_addresses {
            // SAFETY: it makes plain system calls, which are safe between `fork` and `exec`.
            unsafe { command.pre_exec(turn_off_address_randomisation) };
        }
        command
    }

    /// Adds the arguments and variables. `callers_path` is the caller's `LD_LIBRARY_PATH`.
    fn complete(&self, command: &mut Command, callers_path: Option<&str>) {
        command.arg0(&self.argv0).envs(self.env.iter().cloned());
        let path = self.search_path(callers_path);
        if self.library_path.is_some() {
            command.arg("--library-path").arg(path);
        } else if self.moved_libraries.is_some() {
            if self.is_emulated {
                command.arg("-E").arg(format!("{LIBRARY_PATH}={path}"));
            } else {
                command.env(LIBRARY_PATH, path);
            }
        }
        command.args(&self.args);
    }

    fn search_path(&self, callers_path: Option<&str>) -> String {
        let parts = [
            callers_path.filter(|path| !path.is_empty()),
            self.moved_libraries.as_deref(),
            self.library_path.as_deref(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(":")
    }
}

/// A sandbox such as Docker's refuses, and the program then starts all the same. Whoever needs fixed
/// addresses has to look at those that a program gets.
fn turn_off_address_randomisation() -> std::io::Result<()> {
    if let Ok(current) = personality::get() {
        let _ = personality::set(current | Persona::ADDR_NO_RANDOMIZE);
    }
    Ok(())
}

fn library_path_in(env: &[(String, String)]) -> Option<&str> {
    let (_, path) = env.iter().find(|(name, _)| name == LIBRARY_PATH)?;
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variables and arguments of the command, for a caller with a library path of its own.
    fn command_line(invocation: &Invocation) -> String {
        let command = invocation.command_in(&[(LIBRARY_PATH.into(), "/mine".into())]);
        let mut words = Vec::new();
        for (name, value) in command.get_envs() {
            words.push(format!("{}={}", name.display(), value.unwrap().display()));
        }
        words.extend(command.get_args().map(|arg| arg.display().to_string()));
        words.join(" ")
    }

    #[test]
    fn libraries_and_variables_reach_the_tool_and_not_its_emulator() {
        let native = Invocation {
            args: vec!["tool".into()],
            ..Invocation::default()
        };
        let moved = Invocation {
            moved_libraries: Some("/moved".into()),
            ..native.clone()
        };
        let through_loader = Invocation {
            library_path: Some("/sysroot".into()),
            ..moved.clone()
        };
        let emulated = |invocation: &Invocation| Invocation {
            is_emulated: true,
            ..invocation.clone()
        };
        let table = [
            (native.clone(), "LD_LIBRARY_PATH=/mine tool"),
            (moved.clone(), "LD_LIBRARY_PATH=/mine:/moved tool"),
            (
                through_loader,
                "LD_LIBRARY_PATH=/mine --library-path /mine:/moved:/sysroot tool",
            ),
            (
                emulated(&moved),
                "LD_LIBRARY_PATH=/mine -E LD_LIBRARY_PATH=/mine:/moved tool",
            ),
            (
                emulated(&native).with_variable("A", "1"),
                "LD_LIBRARY_PATH=/mine -E A=1 tool",
            ),
            (
                native.with_variable("A", "1"),
                "A=1 LD_LIBRARY_PATH=/mine tool",
            ),
        ];
        for (invocation, expected) in table {
            assert_eq!(command_line(&invocation), expected);
        }
    }
}
