//! A cold start: the tool, or its emulator, runs as a child of this process.

use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus};

use anyhow::{Context, Result};
use nix::libc;
use nix::sys::personality::{self, Persona};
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
    if invocation.has_fixed_addresses {
        // The child inherits this setting. Some sandboxes refuse it: addresses then still vary,
        // which `--shake` detects.
        let _ = personality::get()
            .and_then(|current| personality::set(current | Persona::ADDR_NO_RANDOMIZE));
    }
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
