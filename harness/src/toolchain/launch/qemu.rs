//! Runs a program of another architecture under QEMU's user mode, with a new emulator for each
//! step, which is one start of the program by a test.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::elf::Program;
use super::launcher::{Launcher, RunningTool, Step};
use super::{Invocation, child};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{read, text_of};
use crate::base::system::process::supervise;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::project::config::Target;
use crate::toolchain::provision::sysroot::Sysroot;

/// How long `prove_static` lets a program run. It need not end: one system call is proof enough.
const STATIC_PROOF_LIMIT: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub struct Qemu {
    invocation: Invocation,
}

impl Qemu {
    pub(super) fn new(invocation: Invocation) -> Self {
        Self { invocation }
    }
}

impl Launcher for Qemu {
    fn invocation(&self) -> &Invocation {
        &self.invocation
    }

    fn start(&self, step: Step<'_>) -> Result<Box<dyn RunningTool>> {
        child::start(&self.invocation, step.streams)
    }
}

/// A target's QEMU on this host, with the options that all of its programs need.
pub struct Emulator {
    path: PathBuf,
    options: Vec<String>,
}

impl Emulator {
    /// `None` for a native target.
    pub fn find(target: &Target, sysroot: &Sysroot) -> Result<Option<Self>> {
        let Some(qemu) = &target.qemu else {
            return Ok(None);
        };
        // With `-L`, QEMU looks for an absolute path in the sysroot first, and then on the host.
        let mut options = vec!["-L".into(), text_of(&sysroot.root)];
        if let Some(cpu) = &target.cpu {
            options.extend(["-cpu".into(), cpu.clone()]);
        }
        Ok(Some(Self {
            path: programs::require(qemu)?,
            options,
        }))
    }

    pub fn command_prefix(&self) -> Vec<String> {
        let mut words = vec![text_of(&self.path)];
        words.extend(self.options.clone());
        words
    }

    /// The command line that starts `program` with `name` as its `argv[0]`.
    pub fn invocation(&self, name: &str, program: &Program, sysroot: &Sysroot) -> Invocation {
        let mut args = self.options.clone();
        args.extend(["-0".into(), name.into(), text_of(&program.path)]);
        Invocation {
            executable: self.path.clone(),
            argv0: text_of(&self.path),
            args,
            is_emulated: true,
            ..Invocation::direct(name, program, sysroot)
        }
    }
}

/// Proves that a statically linked program reaches its first system call under QEMU. Otherwise a
/// failure of QEMU could later pass for the program's own, and satisfy `not` or XFAIL.
pub fn prove_static(invocation: &Invocation) -> Result<()> {
    let folder = Temporary::new()?;
    let log = folder.path().join("log");
    let mut command = invocation.command_in(&[]);
    command
        .arg("--version")
        .env("QEMU_STRACE", "1")
        .current_dir(folder.path())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?);
    supervise(&mut command, Some(STATIC_PROOF_LIMIT))?;

    let log = String::from_utf8_lossy(&read(&log)?).into_owned();
    let system_call = pattern!(r"(?m)^\d+ \w+\(");
    if system_call.is_match(&log) {
        return Ok(());
    }
    let qemu = &invocation.argv0;
    let message = format!("{qemu} does not start the tool");
    Err(Problem::error(Kind::Emulator, qemu, message)
        .with_output(first_errors(&log))
        .with_fix("check the target's `qemu:` and `cpu:`")
        .into())
}
