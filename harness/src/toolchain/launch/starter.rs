//! Makes the command line for any program of one target.

use anyhow::Result;

use super::elf::Program;
use super::qemu::Emulator;
use super::{Invocation, native};
use crate::project::config::Target;
use crate::toolchain::provision::sysroot::Sysroot;

pub struct Starter {
    /// `None` for a native target.
    emulator: Option<Emulator>,
    sysroot: Sysroot,
}

impl Starter {
    pub fn new(target: &Target, sysroot: &Sysroot) -> Result<Self> {
        Ok(Self {
            emulator: Emulator::find(target, sysroot)?,
            sysroot: sysroot.clone(),
        })
    }

    pub fn is_emulated(&self) -> bool {
        self.emulator.is_some()
    }

    /// The command line that starts `program` with `name` as its `argv[0]`. A script is executed as
    /// it is, and the observer then finds its interpreter.
    pub fn invocation(&self, name: &str, program: &Program) -> Invocation {
        match &self.emulator {
            Some(emulator) if program.kind.is_some() => {
                emulator.invocation(name, program, &self.sysroot)
            }
            _ => native::invocation(name, program, &self.sysroot),
        }
    }

    /// Words that run any program when put before it, such as a generator in the target's build.
    pub fn command_prefix(&self) -> Vec<String> {
        match &self.emulator {
            Some(emulator) => emulator.command_prefix(),
            None => native::command_prefix(&self.sysroot),
        }
    }
}
