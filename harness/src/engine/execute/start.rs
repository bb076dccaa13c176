//! Starts a step's tool for its trampoline: warm if it can, and as a child if not.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ExitStatus};

use anyhow::{Context, Result};
use nix::libc;
use nix::sys::personality::{self, Persona};
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::step_files::{SYSTEM_CALLS, StepFiles};
use crate::base::system::process::exit_notice;
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::warm::Declined;
use crate::toolchain::launch::warm::client::{self, Lease};

pub struct Starting<'a> {
    pub invocation: &'a Invocation,
    pub case: &'a Path,
    pub files: &'a StepFiles,
    pub declined: Option<Declined>,
}

pub enum Running {
    Child(Child),
    Warm(Lease),
}

impl Starting<'_> {
    /// `streams` are the tool's standard three.
    pub fn start(&mut self, streams: [OwnedFd; 3]) -> Result<Running> {
        let lease = self.invocation.warm.as_ref().and_then(|warm| {
            let attempt = client::start(
                self.invocation,
                warm,
                self.case,
                streams.each_ref().map(AsFd::as_fd),
            );
            attempt
                .map_err(|declined| self.declined = Some(declined))
                .ok()
        });
        let running = match lease {
            Some(lease) => Running::Warm(lease),
            None => Running::Child(self.spawn(streams)?),
        };
        running.forward_signals()?;
        Ok(running)
    }

    fn spawn(&self, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Child> {
        let invocation = self.invocation;
        let mut command = if invocation.is_traced {
            invocation
                .clone()
                .logging_to(&self.files.path(SYSTEM_CALLS))
                .command()
        } else {
            invocation.command()
        };
        command
            .args(std::env::args_os().skip(1))
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr);
        if invocation.has_fixed_addresses {
            // Some sandboxes refuse. Addresses then still vary, and `--shake` sees that they do.
            let _ = personality::get()
                .and_then(|current| personality::set(current | Persona::ADDR_NO_RANDOMIZE));
        }
        // SAFETY: `prctl` is a plain system call, safe between `fork` and `exec`.
        unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
        command
            .spawn()
            .with_context(|| format!("it cannot start: {}", invocation.executable.display()))
    }
}

impl Running {
    /// It becomes readable when the tool ends.
    pub fn exit_notice(&self) -> std::io::Result<OwnedFd> {
        match self {
            Self::Child(child) => exit_notice(Pid::from_raw(child.id().cast_signed())),
            Self::Warm(lease) => lease.socket().try_clone_to_owned(),
        }
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        match self {
            Self::Child(child) => Ok(child.wait()?),
            Self::Warm(lease) => lease.wait(),
        }
    }

    /// `timeout` and `kill` aim at this process, and mean the tool.
    fn forward_signals(&self) -> Result<()> {
        let (child, pool) = match self {
            Self::Child(child) => (Some(child.id().cast_signed()), None),
            Self::Warm(lease) => (None, Some(lease.socket().as_raw_fd())),
        };
        for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            // SAFETY: `kill` and `send` may be called from a signal handler.
            unsafe {
                signal_hook::low_level::register(signal, move || {
                    let _ = child.map(|child| libc::kill(child, signal));
                    let _ = pool.map(|pool| {
                        libc::send(pool, [signal as u8].as_ptr().cast(), 1, libc::MSG_NOSIGNAL)
                    });
                })
            }?;
        }
        Ok(())
    }
}
