//! Asks the pool to run this process's command line in a server, and waits for the result.
//!
//! This process stands in for a tool that a test's script has started; one such start is a step. A
//! server is a process of that tool which is reused, to save loading and translating its code
//! again, and the pool is the process that owns the servers. A step that they decline starts cold,
//! in a new process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use nix::libc;
use nix::sys::stat::{Mode, umask};
use nix::unistd::getpgrp;

use super::attributes::Attributes;
use super::protocol::{
    self, CHANNEL, DECLINED, ENDED, LONGEST_BODY, MOST_DESCRIPTORS, MOST_WORDS, RUN, Request,
    STARTED,
};
use crate::base::system::files::text_of;
use crate::base::system::process::inheritable_descriptors;
use crate::toolchain::launch::Invocation;
use crate::toolchain::launch::launcher::{Declined, RunningTool, Step, forward_signals};

/// A step that is running in a server.
pub struct WarmStep {
    /// The connection to the pool. A byte written here is sent to the tool as a signal. The socket
    /// becomes readable once the tool has ended.
    pool: UnixStream,
}

enum Reply {
    Started(WarmStep),
    Declined(Declined),
}

/// Starts `step` in a server of the pool in `pool_folder`. `shim` is the library that is preloaded
/// into a tool to make it a server. After an error, none of the tool's code has run, so it is safe
/// to start it cold.
pub fn start(
    invocation: &Invocation,
    pool_folder: &Path,
    shim: &Path,
    step: &Step<'_>,
) -> Result<WarmStep, Declined> {
    let request = build_request(invocation, shim, step.case_folder)?;
    let working_folder = File::options()
        .read(true)
        .custom_flags(libc::O_PATH)
        .open(".")
        .map_err(|_| Declined::step("the working folder cannot be opened"))?;
    // The working folder goes first. The step's streams replace this process's 0, 1 and 2.
    let mut descriptors = vec![working_folder.as_raw_fd()];
    descriptors.extend(step.streams.iter().map(AsRawFd::as_raw_fd));
    descriptors.extend(&request.descriptors[step.streams.len()..]);

    let reply = send(pool_folder, &request, &descriptors);
    match reply.context("the pool of servers does not answer")? {
        Reply::Started(running) => Ok(running),
        Reply::Declined(declined) => Err(declined),
    }
}

fn send(pool_folder: &Path, request: &Request, descriptors: &[RawFd]) -> io::Result<Reply> {
    let pool = protocol::with_socket_path(pool_folder, UnixStream::connect)?;
    protocol::send_body(&pool, RUN, &serde_json::to_vec(request)?, descriptors)?;
    let header = protocol::receive(&pool)?;
    match header.tag {
        STARTED => Ok(Reply::Started(WarmStep { pool })),
        DECLINED => Ok(Reply::Declined(header.read_body(&pool)?)),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

/// Declines a step that a server could not start exactly as a cold start would.
fn build_request(
    invocation: &Invocation,
    shim: &Path,
    case_folder: &Path,
) -> Result<Request, Declined> {
    let as_text = |word: OsString| {
        word.into_string()
            .map_err(|_| Declined::step("an argument or a variable is not UTF-8"))
    };
    let mut args = vec![invocation.name().to_owned()];
    for arg in std::env::args_os().skip(1) {
        args.push(as_text(arg)?);
    }
    let mut env = Vec::new();
    for (name, value) in std::env::vars_os() {
        let name = as_text(name)?;
        let value = as_text(value)?;
        if needs_cold_start(&name, &value, case_folder) {
            return Err(Declined::step(format!(
                "{name} is set, which only a new process reads"
            )));
        }
        env.push((name, value));
    }
    let request = Request {
        invocation: invocation.clone(),
        shim: shim.to_owned(),
        case_folder: text_of(case_folder),
        args,
        env,
        descriptors: inherited_descriptors().context("/proc cannot be read")?,
        umask: current_umask().bits(),
        attributes: Attributes::own().context("/proc cannot be read")?,
        group: getpgrp().as_raw(),
    };
    if !fits_in_a_server(&request) {
        return Err(Declined::step(
            "a server has no room for the arguments, variables or file descriptors",
        ));
    }
    Ok(request)
}

/// Whether a variable tells QEMU or the loader something that holds for this step alone. They read
/// it only as a process starts, which a server has done already.
fn needs_cold_start(name: &str, value: &str, case_folder: &Path) -> bool {
    if name != "LD_LIBRARY_PATH" {
        return name.starts_with("LD_") || name.starts_with("QEMU_");
    }
    value.split(':').map(Path::new).any(|folder| {
        folder.is_relative() || folder.starts_with("/proc") || folder.starts_with(case_folder)
    })
}

/// The descriptors that a child of this process would have, starting with the standard three.
fn inherited_descriptors() -> io::Result<Vec<RawFd>> {
    let mut numbers = vec![0, 1, 2];
    numbers.extend(inheritable_descriptors()?);
    Ok(numbers)
}

/// The mask can only be read by setting it.
fn current_umask() -> Mode {
    let mask = umask(Mode::empty());
    umask(mask);
    mask
}

/// The shim, which receives the request in the server, cannot allocate, so its buffers have fixed
/// sizes. Only half of each is counted on, to leave room for what the pool adds.
fn fits_in_a_server(request: &Request) -> bool {
    let variables = request.env.iter().flat_map(|(name, value)| [name, value]);
    let words = request.args.iter().chain(variables);
    let bytes: usize = words.clone().map(|word| word.len() + 1).sum();
    request.descriptors.len() < MOST_DESCRIPTORS
        && request.descriptors.iter().all(|number| *number < CHANNEL)
        && words.count() < MOST_WORDS / 2
        && bytes < LONGEST_BODY / 2
}

impl WarmStep {
    pub fn forward_signals(&self) -> Result<()> {
        let pool = self.pool.as_raw_fd();
        // SAFETY: `send` is async-signal-safe, and reads one byte that outlives the call.
        unsafe {
            forward_signals(move |signal| {
                libc::send(pool, [signal as u8].as_ptr().cast(), 1, libc::MSG_NOSIGNAL);
            })
        }
    }
}

impl RunningTool for WarmStep {
    fn exit_notice(&self) -> io::Result<OwnedFd> {
        Ok(self.pool.try_clone()?.into())
    }

    fn wait(&mut self) -> Result<ExitStatus> {
        let status = protocol::expect(&self.pool, ENDED).context("the pool of servers has gone")?;
        Ok(ExitStatus::from_raw(status.cast_signed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_for_the_loader_or_qemu_needs_a_cold_start() {
        for (name, value, expected) in [
            ("PATH", "relative", false),
            ("LD_PRELOAD", "/a.so", true),
            ("QEMU_CPU", "max", true),
            ("LD_LIBRARY_PATH", "/opt/lib:/usr/lib", false),
            ("LD_LIBRARY_PATH", "/opt/lib:lib", true),
            ("LD_LIBRARY_PATH", "/opt/lib:", true),
            ("LD_LIBRARY_PATH", "/proc/self/fd/200", true),
            ("LD_LIBRARY_PATH", "/case/work", true),
        ] {
            let is_cold = needs_cold_start(name, value, Path::new("/case"));
            assert_eq!(is_cold, expected, "{name}={value}");
        }
    }
}
