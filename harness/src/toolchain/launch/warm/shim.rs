//! Compiles and preloads the shim, the C library in shim/ that turns a tool into a server.
//!
//! A server is a process that waits before `main`, runs one command line, and restores its memory
//! for the next. Tests then do not pay for loading the tool, or for QEMU's translation, at each
//! start.

use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit};

use super::protocol::LIBRARY;
use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, write_atomically, write_unsynced};
use crate::base::system::lock::Mode;
use crate::base::system::process::ask;
use crate::base::system::programs::{self, TRACE_LIBRARIES};
use crate::project::config::Target;
use crate::store::cache::{Area, Cache};
use crate::toolchain::launch::{Invocation, elf};

/// What the shim writes before its reason for not serving, to tell that from a library's output.
pub(super) const REFUSAL_MARKER: &str = "samebits: ";

/// The lowest limit on open files that will do. A server keeps its own descriptors at high numbers,
/// out of the tool's way.
const FEWEST_FILES: u64 = 1024;

const SOURCES: [(&str, &str); 9] = [
    ("server.c", include_str!("shim/server.c")),
    ("channel.c", include_str!("shim/channel.c")),
    ("channel.h", include_str!("shim/channel.h")),
    ("late.c", include_str!("shim/late.c")),
    ("late.h", include_str!("shim/late.h")),
    ("memory.c", include_str!("shim/memory.c")),
    ("memory.h", include_str!("shim/memory.h")),
    ("process.c", include_str!("shim/process.c")),
    ("process.h", include_str!("shim/process.h")),
];
const FLAGS: [&str; 7] = [
    "-O2",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    // Lazy binding would write to memory after it has been restored for the next command line.
    "-Wl,-z,now",
    "-pthread",
    "-ldl",
];

/// The library's file name. It has a hash of the source, so that samebits never talks to the shim
/// of another version.
pub fn file_name() -> String {
    let source: String = SOURCES.iter().map(|(_, text)| *text).chain(FLAGS).collect();
    let hash = Digest::of(source.as_bytes()).first_word();
    format!("warm-{hash:016x}.so")
}

/// The shim for `target`. It is compiled unless the cache has it.
pub fn provide(cache: &Cache, target: &Target) -> Result<PathBuf> {
    let entry = cache.entry(Area::Builds, "warm", &(file_name(), &target.cc, target.elf))?;
    let library = entry.folder.join(file_name());
    let _lock = entry.lock(Mode::Exclusive, "the warm launcher's library")?;
    if !library.exists() {
        write_atomically(&library, &compile(target, &entry.folder)?)?;
    }
    Ok(library)
}

/// Compiles the shim in `folder`, and returns the library's contents.
fn compile(target: &Target, folder: &Path) -> Result<Vec<u8>> {
    let cc = &target.cc;
    let Some(compiler) = programs::find(cc) else {
        bail!(
            "there is no {cc} to compile a small library; with --install, later runs are many times faster"
        )
    };
    create_folder(folder)?;
    let mut command = Command::new(compiler);
    command.args(target.target_flag(cc)).current_dir(folder);
    for (name, text) in SOURCES {
        write_unsynced(&folder.join(name), text.as_bytes())?;
        if name.ends_with(".c") {
            command.arg(name);
        }
    }
    let answer = ask(command.args(FLAGS).args(["-o", "compiled"]))?;
    if !answer.success {
        let first_error = answer.text.lines().find(|line| line.contains("error"));
        let error = first_error.unwrap_or(answer.text.trim());
        bail!("{cc} cannot compile a small library: {error}");
    }
    Ok(std::fs::read(folder.join("compiled"))?)
}

/// Checks that the shim can stop this tool before `main`, which it does by replacing
/// `__libc_start_main`. A tool that it failed to stop would run, with no arguments.
pub fn check_program(invocation: &Invocation) -> Result<()> {
    let is_elf = elf::Program::read(&invocation.program)?.kind.is_some();
    ensure!(is_elf, "it is a script");
    ensure!(invocation.loader.is_some(), "it is linked statically");
    ensure!(
        elf::imports(&invocation.program, "__libc_start_main")?,
        "it does not start through the C library"
    );
    Ok(())
}

/// Proves that the tool's loader takes the shim. A loader that cannot would only print a warning,
/// and run the tool.
pub fn prove(invocation: &Invocation, library: &File, env: &[(String, String)]) -> Result<()> {
    let (most_files, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
    ensure!(
        most_files >= FEWEST_FILES,
        "the limit on open files is {most_files}; run `ulimit -n {FEWEST_FILES}`"
    );
    let tracing = invocation.clone().with_variable(TRACE_LIBRARIES, "1");
    let listing = ask(&mut preloading_command(&tracing, library, env))?;
    // The loader indents each library that it lists, and nothing else.
    let entry = format!("\t{}", preload_path());
    let is_loaded = listing.text.lines().any(|line| line.starts_with(&entry));
    let complaint = listing.text.lines().find(|line| !line.starts_with('\t'));
    ensure!(
        listing.success && is_loaded && complaint.is_none(),
        "its sysroot cannot load our library: {}",
        complaint.unwrap_or("no reason given")
    );
    Ok(())
}

/// The shim is loaded through a descriptor, because the loader cannot take a path with a space or
/// a colon, nor QEMU one with a comma.
fn preload_path() -> String {
    format!("/proc/self/fd/{LIBRARY}")
}

/// The tool's command with the shim preloaded. `library` has to stay open until it has started.
pub(super) fn preloading_command(
    invocation: &Invocation,
    library: &File,
    env: &[(String, String)],
) -> Command {
    let mut command = invocation
        .clone()
        .with_variable("LD_PRELOAD", &preload_path())
        .command_in(env);
    pass_descriptor(&mut command, library.as_raw_fd(), LIBRARY);
    command
}

/// Gives `source` to the command's process as its descriptor `number`. The command keeps `source`
/// until it is dropped.
pub(super) fn pass_descriptor(
    command: &mut Command,
    source: impl AsRawFd + Send + Sync + 'static,
    number: RawFd,
) {
    // SAFETY: `dup2` is a plain system call, safe between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            Errno::result(libc::dup2(source.as_raw_fd(), number))?;
            Ok(())
        })
    };
}
