//! Finds out whether this host lets samebits observe its children, by trying each thing once.

use std::fs;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc;

use super::caller::Caller;
use super::listener::Listener;
use super::restart::ptrace;
use super::table::ARCHITECTURE;
use crate::model::record::Refusal;

/// Why observing is impossible, if it is. `bash` serves as a child to try it on.
pub fn refusal(bash: &Path) -> Result<Option<Refusal>> {
    if ARCHITECTURE.is_none() {
        return Ok(Some(Refusal::Architecture));
    }
    let mut child = Command::new(bash)
        .args(["--noprofile", "--norc", "-c", "read"])
        .env_clear()
        .env("SHELL", bash)
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start {}", bash.display()))?;
    let id = child.id().cast_signed();
    // Both the filter and the tracing end with this thread.
    let tried = std::thread::spawn(move || try_to_trace(id).and_then(|()| try_to_listen())).join();
    child.kill()?;
    child.wait()?;
    Ok(tried.ok().context("the trial of observing failed")?.err())
}

/// Under Yama, a process may read the memory of its descendants only.
pub fn is_yama_on() -> bool {
    fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|scope| scope.trim() != "0")
}

fn try_to_trace(child: i32) -> Result<(), Refusal> {
    Caller::open(child).map_err(|_| Refusal::Ptrace)?;
    ptrace(libc::PTRACE_SEIZE as _, child, 0, 0).map_err(|_| Refusal::Ptrace)
}

fn try_to_listen() -> Result<(), Refusal> {
    let listener = Listener::install().map_err(|errno| match errno {
        Errno::EBUSY => Refusal::OtherObserver,
        _ => Refusal::Kernel,
    })?;
    // A kernel that can answer with a descriptor complains of the call's id, and not of the flag.
    let any_file = std::io::stdin();
    let how = libc::SECCOMP_ADDFD_FLAG_SEND;
    match listener.add_descriptor(0, any_file.as_fd(), OFlag::empty(), how) {
        Err(Errno::ENOENT) => Ok(()),
        _ => Err(Refusal::Kernel),
    }
}
