//! The C library that makes a server of a tool: compiling it for a target, and loading it.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit};

use super::wire::LIBRARY;
use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, write_atomically, write_unsynced};
use crate::base::system::lock::Mode;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::programs::TRACE_LIBRARIES;
use crate::project::config::Target;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::elf::Program;

/// How the shim begins its reason for not serving.
pub(super) const REFUSAL: &str = "samebits: ";

/// A server keeps its own descriptors high, out of a step's way.
const FEWEST_FILES: u64 = 1024;

macro_rules! sources {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("shim/", $name)))),*] };
}
const SOURCES: [(&str, &str); 7] = sources![
    "server.c",
    "channel.c",
    "channel.h",
    "memory.c",
    "memory.h",
    "process.c",
    "process.h"
];
/// Bound at once, because binding later would write to memory between a rewind and a step.
const FLAGS: [&str; 7] = [
    "-O2",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-Wl,-z,now",
    "-pthread",
    "-ldl",
];

/// It names this version of the source, which only this version of samebits can talk to.
pub fn file_name() -> String {
    let source: String = SOURCES.iter().map(|(_, text)| *text).chain(FLAGS).collect();
    format!(
        "warm-{:016x}.so",
        Digest::of(source.as_bytes()).first_word()
    )
}

/// Compiles it, unless the cache has it.
pub fn provide(cache: &Cache, target: &Target) -> Result<PathBuf> {
    let entry = cache.entry(Area::Builds, "warm", &(file_name(), &target.cc, target.elf))?;
    let library = entry.folder.join(file_name());
    let _alone = entry.lock(Mode::Exclusive, "the warm launcher's library")?;
    if library.exists() {
        return Ok(library);
    }
    let Some(compiler) = programs::find(&target.cc) else {
        bail!(
            "there is no {} to compile a small library; with --install, later runs are many times faster",
            target.cc
        )
    };
    create_folder(&entry.folder)?;
    for (name, text) in SOURCES {
        write_unsynced(&entry.folder.join(name), text.as_bytes())?;
    }
    let mut command = Command::new(compiler);
    command.args(target.selector(&target.cc));
    command
        .args(
            SOURCES
                .iter()
                .map(|(name, _)| name)
                .filter(|name| name.ends_with(".c")),
        )
        .args(FLAGS);
    let answer = ask(command.args(["-o", "compiled"]).current_dir(&entry.folder))?;
    let error = answer
        .text
        .lines()
        .find(|line| line.contains("error"))
        .unwrap_or(answer.text.trim());
    ensure!(
        answer.success,
        "{} cannot compile a small library: {error}",
        target.cc
    );
    write_atomically(&library, &std::fs::read(entry.folder.join("compiled"))?)?;
    Ok(library)
}

/// Checks that the tool would be parked. One that passed the shim by would run with no arguments.
pub fn check_program(invocation: &Invocation) -> Result<()> {
    ensure!(invocation.loader.is_some(), "it is linked statically");
    ensure!(
        Program::imports(&invocation.program, "__libc_start_main")?,
        "it does not start through the C library"
    );
    Ok(())
}

/// Proves that the loader takes the shim: it only warns of one that it cannot.
pub fn prove(invocation: &Invocation, library: &File, env: &[(String, String)]) -> Result<()> {
    let (most_files, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
    ensure!(
        most_files >= FEWEST_FILES,
        "the limit on open files is {most_files}; run `ulimit -n {FEWEST_FILES}`"
    );
    let answer = ask(&mut preloading(
        &invocation.clone().with_variable(TRACE_LIBRARIES, "1"),
        library,
        env,
    ))?;
    let is_loaded = answer
        .text
        .lines()
        .any(|line| line.starts_with(&format!("\t{}", path())));
    let complaint = answer.text.lines().find(|line| !line.starts_with('\t'));
    (answer.success && is_loaded && complaint.is_none())
        .then_some(())
        .with_context(|| {
            format!(
                "its sysroot cannot load our library: {}",
                complaint.unwrap_or("no reason given")
            )
        })
}

/// The loader cannot take a path with a space or a colon, nor QEMU one with a comma.
fn path() -> String {
    format!("/proc/self/fd/{LIBRARY}")
}

/// The tool's command with the shim loaded. `library` has to stay open until it has started.
pub(super) fn preloading(
    invocation: &Invocation,
    library: &File,
    env: &[(String, String)],
) -> Command {
    let mut command = invocation
        .clone()
        .with_variable("LD_PRELOAD", &path())
        .command_in(env);
    let library = library.as_raw_fd();
    // SAFETY: `dup2` is a plain system call, safe between `fork` and `exec`.
    unsafe { command.pre_exec(move || Ok(Errno::result(libc::dup2(library, LIBRARY)).map(drop)?)) };
    command
}
