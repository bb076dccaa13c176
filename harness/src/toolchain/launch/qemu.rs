//! Starts a foreign program under QEMU user mode, afresh. `warm` saves most of what that costs.

use std::path::PathBuf;

use std::time::Duration;

use anyhow::Result;

use super::elf::Program;
use super::{Invocation, Launcher};
use crate::analysis::diagnose::first_errors;
use crate::base::system::files::{read, text_of};
use crate::base::system::process::supervise;
use crate::base::system::temporary::Temporary;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::toolchain::provision::sysroot::Sysroot;

pub struct Qemu<'a> {
    pub qemu: PathBuf,
    pub cpu: Option<&'a str>,
    pub sysroot: &'a Sysroot,
}

impl Launcher for Qemu<'_> {
    fn invocation(&self, name: &str, program: &Program) -> Invocation {
        let mut args = self.prefix();
        let argv0 = args.remove(0);
        args.extend(["-0".into(), name.into(), text_of(&program.path)]);
        Invocation {
            executable: self.qemu.clone(),
            argv0,
            args,
            is_emulated: true,
            ..Invocation::direct(name, program, self.sysroot)
        }
    }

    fn prefix(&self) -> Vec<String> {
        let mut words = vec![
            text_of(&self.qemu),
            "-L".into(),
            text_of(&self.sysroot.root),
        ];
        words.extend(
            self.cpu
                .into_iter()
                .flat_map(|cpu| ["-cpu".into(), cpu.into()]),
        );
        words
    }

    fn prove_static(&self, invocation: &Invocation) -> Result<()> {
        let folder = Temporary::new()?;
        let log = folder.path().join("log");
        let file = std::fs::File::create(&log)?;
        let mut command = invocation.command_in(&[]);
        command
            .arg("--version")
            .env("QEMU_STRACE", "1")
            .current_dir(folder.path());
        supervise(
            command.stdout(std::process::Stdio::null()).stderr(file),
            Some(Duration::from_secs(5)),
        )?;
        let log = String::from_utf8_lossy(&read(&log)?).into_owned();
        if pattern!(r"(?m)^\d+ \w+\(").is_match(&log) {
            return Ok(());
        }
        let finding = Problem::error(
            Kind::Emulator,
            &invocation.argv0,
            format!("{} does not start the tool", invocation.argv0),
        );
        Err(finding
            .with_output(first_errors(&log))
            .with_fix("check the target's `qemu:` and `cpu:`")
            .into())
    }
}
