//! Starts a program of the host's architecture against its sysroot's libraries, not the host's:
//! the host's libm would decide folded constants, and its LLVM may be another version.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::elf::Program;
use super::{Invocation, Launcher};

use crate::base::system::files::text_of;
use crate::toolchain::provision::sysroot::Sysroot;

pub struct Native<'a> {
    pub sysroot: &'a Sysroot,
}

impl Native<'_> {
    fn is_host(&self) -> bool {
        self.sysroot.root == Path::new("/")
    }

    /// `--library-path` outranks a RUNPATH, so the program's own folders are repeated first, each
    /// read inside the sysroot where it exists there, as under QEMU.
    fn library_path(&self, program: Option<&Program>) -> String {
        let mut folders = Vec::new();
        for folder in program
            .iter()
            .flat_map(|program| &program.search_path)
            .filter(|folder| !folder.is_empty())
        {
            let inside = self.sysroot.inside(folder);
            folders.push(if folder.starts_with('/') && inside.is_dir() {
                inside
            } else {
                PathBuf::from(folder)
            });
        }
        folders.extend(self.sysroot.library_folders(std::env::consts::ARCH));
        // For plugins and Python modules, whose RUNPATH would lead to the host.
        folders.extend(
            self.sysroot
                .llvm_with("lib")
                .map(|prefix| prefix.join("lib")),
        );
        folders
            .iter()
            .map(|folder| text_of(folder))
            .collect::<Vec<_>>()
            .join(":")
    }
}

impl Launcher for Native<'_> {
    fn invocation(&self, name: &str, program: &Program) -> Invocation {
        let direct = Invocation::direct(name, program, self.sysroot);
        let Some(loader) = direct.loader.clone().filter(|_| !self.is_host()) else {
            return direct;
        };
        Invocation {
            executable: loader,
            // The loader takes `$ORIGIN` from the path as given, so resolve links first.
            args: vec![
                "--inhibit-cache".into(),
                "--argv0".into(),
                name.into(),
                text_of(&resolved(&program.path)),
            ],
            library_path: Some(self.library_path(Some(program))),
            ..direct
        }
    }

    fn prefix(&self) -> Vec<String> {
        // The shell is a program of this architecture, so its loader has the usual name.
        match Program::read(Path::new("/bin/sh"))
            .ok()
            .and_then(|shell| shell.loader)
            .filter(|_| !self.is_host())
        {
            Some(loader) => {
                vec![
                    text_of(&self.sysroot.inside(&loader)),
                    "--library-path".into(),
                    self.library_path(None),
                ]
            }
            None => Vec::new(),
        }
    }

    /// The kernel starts it directly, and the trampoline sees a failure to do so.
    fn prove_static(&self, _: &Invocation) -> Result<()> {
        Ok(())
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The words of a shell command that runs `path`, a program of a native `sysroot`.
pub fn host_command(sysroot: &Sysroot, path: &Path) -> Option<Vec<String>> {
    let name = path.file_name()?.to_str()?;
    let command = Native { sysroot }
        .invocation(name, &Program::read(path).ok()?)
        .command_in(&[]);
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    Some(
        words
            .map(|word| word.to_string_lossy().into_owned())
            .collect(),
    )
}
