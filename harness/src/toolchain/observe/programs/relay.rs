//! The relay: samebits itself, executed in the place of a program that the kernel cannot start as
//! it is. It asks the observer what that program was, and executes QEMU or the loader with it.
//!
//! That saves writing a new command line into the caller's memory, where there may be no room for
//! one. The relay gets no variables, since `LD_PRELOAD` and its like are not meant for it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use nix::errno::Errno;
use nix::libc;
use procfs::FromBufRead;
use procfs::process::Status;
use serde::{Deserialize, Serialize};

use super::Executed;
use crate::base::system::files::text_of;
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::process_tag::Tag;
use crate::toolchain::launch::request::Request;
use crate::toolchain::observe::answer::Answer;
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::kernel::restart::Replacement;
use crate::toolchain::observe::roles::Role;

/// The status with which a shell says that it could not execute a command.
const NOT_EXECUTED: u8 = 126;
/// No `exec` succeeds with more.
const MOST_VARIABLES: usize = 1 << 20;

/// What a relay starts. Its own arguments follow `leading_args`.
#[derive(Serialize, Deserialize)]
pub struct Start {
    invocation: Invocation,
    leading_args: Vec<OsString>,
    /// Each as `NAME=VALUE`.
    env: Vec<OsString>,
    /// Rust's runtime changes this setting before the relay can read it.
    ignores_sigpipe: bool,
}

/// The `argv[0]` that the program gets. An interpreter, which has `leading_args`, gets its path.
pub(super) fn own_name(
    context: &Context<'_>,
    executed: &Executed,
    leading_args: &[OsString],
) -> Result<String, Errno> {
    if !leading_args.is_empty() {
        return Ok(text_of(&executed.asked));
    }
    let [arguments] = context.after_path();
    let name = context
        .caller
        .texts(arguments, 1)?
        .pop()
        .unwrap_or_default();
    Ok(name.to_string_lossy().into_owned())
}

/// The answer that has the caller execute a relay. The program that it starts gets the tag `next`.
pub(super) fn put_in_place(
    context: &mut Context<'_>,
    mut invocation: Invocation,
    leading_args: Vec<OsString>,
    next: Tag,
) -> Result<Answer, Errno> {
    let Context { caller, call, .. } = *context;
    let [arguments, variables] = context.after_path();
    let path = call.args[context.shape.paths[0].name];
    let how = Replacement::Execute {
        arguments,
        empty_text: path + caller.text(path)?.len() as u64,
    };
    let program = invocation.program.clone();
    let aliases = context.scene.folder.join(format!("{next}.alias"));
    let aliased = give_alias(&mut invocation, &aliases);
    context.or_fault(&program, aliased)?;
    let start = Box::new(Start {
        invocation,
        leading_args,
        env: caller.texts(variables, MOST_VARIABLES)?,
        ignores_sigpipe: ignores_sigpipe(&caller.in_proc("status")).unwrap_or(false),
    });
    let relay = context.actor.in_role(Role::Relay { start, next });
    context.shared.actors.add(relay).put_on(caller.thread)?;
    Ok(Answer::Relay { program, how })
}

/// Has the process named after its program, and not after QEMU or the loader.
fn give_alias(invocation: &mut Invocation, folder: &Path) -> std::io::Result<()> {
    if let Some(alias) = invocation.alias_in(folder) {
        fs::create_dir(folder)?;
        symlink(&invocation.executable, &alias)?;
        invocation.alias = Some(alias);
    }
    Ok(())
}

fn ignores_sigpipe(status: &Path) -> Option<bool> {
    let text = String::from_utf8_lossy(&fs::read(status).ok()?).into_owned();
    let ignored = Status::from_buf_read(text.as_bytes()).ok()?.sigign;
    Some(ignored & (1 << (libc::SIGPIPE - 1)) != 0)
}

/// Acts as a relay if this process is one. `executed` is the path that the kernel says it was
/// executed by, which for a relay is that of a descriptor.
pub fn run_if_invoked(executed: &Path) -> Option<ExitCode> {
    if !executed.starts_with("/dev/fd") {
        return None;
    }
    let start: Start = Request::WhatToStart.send()?;
    let program = start.invocation.program.clone();
    let reason = start.execute().to_string();
    let _: Option<()> = Request::CannotStart { program, reason }.send();
    Some(ExitCode::from(NOT_EXECUTED))
}

impl Start {
    /// Returns only if that fails.
    fn execute(self) -> std::io::Error {
        let mut invocation = self.invocation;
        for (name, value) in self.env.iter().filter_map(|variable| split(variable)) {
            // QEMU's own loader would try to load the guest's library. Its `-E` splits at commas.
            if let Some(libraries) = value.to_str().filter(|text| !text.contains(','))
                && name == "LD_PRELOAD"
            {
                invocation = invocation.with_variable("LD_PRELOAD", libraries);
            } else {
                // SAFETY: this is the start of `main`, so there is no other thread.
                unsafe { std::env::set_var(name, value) };
            }
        }
        let mut command = invocation.command();
        command
            .args(self.leading_args)
            .args(std::env::args_os().skip(1));
        if self.ignores_sigpipe {
            // SAFETY: no process is forked, and ignoring a signal runs no code.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                    Ok(())
                })
            };
        }
        command.exec()
    }
}

/// `None` for an entry without a name and a value.
fn split(variable: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let bytes = variable.as_bytes();
    let equals = memchr::memchr(b'=', bytes).filter(|index| *index > 0)?;
    let (name, value) = (&bytes[..equals], &bytes[equals + 1..]);
    Some((OsStr::from_bytes(name), OsStr::from_bytes(value)))
}
