//! The native launcher: runs a program of the host's architecture with its sysroot's libraries.
//!
//! The host's own libraries will not do: its libm would decide folded constants, and its LLVM may
//! be another version. So the sysroot's loader is run as a program, and told where to search.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::elf::Program;
use super::launcher::{Launcher, RunningTool, Step};
use super::{Invocation, child};
use crate::base::system::files::text_of;
use crate::toolchain::provision::sysroot::Sysroot;

#[derive(Serialize, Deserialize)]
pub struct Native {
    invocation: Invocation,
}

impl Native {
    pub(super) fn new(invocation: Invocation) -> Self {
        Self { invocation }
    }
}

impl Launcher for Native {
    fn invocation(&self) -> &Invocation {
        &self.invocation
    }

    fn start(&self, step: Step<'_>) -> Result<Box<dyn RunningTool>> {
        child::start(&self.invocation, step.streams)
    }
}

/// The command line that starts `program` with `name` as its `argv[0]`.
pub(super) fn invocation(name: &str, program: &Program, sysroot: &Sysroot) -> Invocation {
    let direct = Invocation::direct(name, program, sysroot);
    if sysroot.is_host() {
        return direct;
    }
    let Some(loader) = direct.loader.clone() else {
        return direct;
    };
    // The loader takes `$ORIGIN` from the path as given, so resolve links first.
    let resolved = program.path.canonicalize();
    Invocation {
        executable: loader,
        args: vec![
            "--inhibit-cache".into(),
            "--argv0".into(),
            name.into(),
            text_of(resolved.as_ref().unwrap_or(&program.path)),
        ],
        library_path: Some(library_path(&program.search_path, sysroot)),
        ..direct
    }
}

/// The command line that a program was given, from that of a process which `invocation` started
/// through a loader. Both have a null byte after each word. `None` if there was no loader.
pub fn without_loader(command_line: &[u8]) -> Option<Vec<u8>> {
    let words: Vec<&[u8]> = command_line.split_inclusive(|byte| *byte == 0).collect();
    match words.as_slice() {
        [
            _,
            b"--library-path\0",
            _,
            b"--inhibit-cache\0",
            b"--argv0\0",
            name,
            _,
            args @ ..,
        ] => Some([name, args.concat().as_slice()].concat()),
        _ => None,
    }
}

/// Words that run any program with the libraries of `sysroot` when put before it. Empty if the
/// sysroot is the host's own root.
pub(super) fn command_prefix(sysroot: &Sysroot) -> Vec<String> {
    // The shell is a program of this architecture, so its loader has the usual name.
    let shell = Program::read(Path::new("/bin/sh"));
    match shell.ok().and_then(|shell| shell.loader) {
        Some(loader) if !sysroot.is_host() => vec![
            text_of(&sysroot.inside(&loader)),
            "--library-path".into(),
            library_path(&[], sysroot),
        ],
        _ => Vec::new(),
    }
}

/// The words of a shell command that runs `path`, a program of a native `sysroot`.
pub fn host_command(sysroot: &Sysroot, path: &Path) -> Option<Vec<String>> {
    let name = path.file_name()?.to_str()?;
    let program = Program::read(path).ok()?;
    let command = invocation(name, &program, sysroot).command_in(&[]);
    let words = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| word.to_string_lossy().into_owned());
    Some(words.collect())
}

/// The value of the loader's `--library-path`. That outranks the program's `runpath`, so those
/// folders are repeated first. As under QEMU, each is read inside the sysroot if it exists there.
fn library_path(runpath: &[String], sysroot: &Sysroot) -> String {
    let mut folders = Vec::new();
    for folder in runpath.iter().filter(|folder| !folder.is_empty()) {
        let inside = sysroot.inside(folder);
        if folder.starts_with('/') && inside.is_dir() {
            folders.push(inside);
        } else {
            folders.push(PathBuf::from(folder));
        }
    }
    folders.extend(sysroot.library_folders(std::env::consts::ARCH));
    // For plugins and Python modules, whose RUNPATH would lead to the host.
    if let Some(llvm) = sysroot.llvm_with("lib") {
        folders.push(llvm.join("lib"));
    }
    let folders: Vec<String> = folders.iter().map(|folder| text_of(folder)).collect();
    folders.join(":")
}
