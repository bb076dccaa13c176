//! Starts a program under test, or its emulator, as a child of this process. That is a cold start,
//! as opposed to a warm one, which reuses a process.
//!
//! This process is the stand-in that a test's script started in the tool's place, so it passes its
//! own arguments and signals on to the tool.

use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};

use anyhow::{Context, Result};
use nix::libc;
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::Invocation;
use super::launcher::{LaunchFailure, RunningTool, forward_signals};
use crate::base::system::process::exit_notice;

struct ChildTool(Child);

/// Runs `invocation` with this process's arguments, and with `streams` as its standard three.
pub fn start(invocation: &Invocation, streams: [OwnedFd; 3]) -> Result<Box<dyn RunningTool>> {
    let child = spawn(invocation, streams)?;
    let id = child.id().cast_signed();
    // SAFETY: `kill` is async-signal-safe.
    unsafe {
        forward_signals(move |signal| {
            libc::kill(id, signal);
        })
    }?;
    Ok(Box::new(ChildTool(child)))
}

fn spawn(invocation: &Invocation, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Child> {
    let mut command = invocation.command();
    command
        .args(std::env::args_os().skip(1))
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr);
    // SIGKILL cannot be forwarded, so the kernel is asked to end the tool with this process.
    // SAFETY: `prctl` is a plain system call, safe between `fork` and `exec`.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
    command
        .spawn()
        .with_context(|| LaunchFailure::Spawn(invocation.executable.clone()))
}

impl RunningTool for ChildTool {
    fn exit_notice(&self) -> std::io::Result<OwnedFd> {
        exit_notice(Pid::from_raw(self.0.id().cast_signed()))
    }

    fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.0.wait()?)
    }
}
