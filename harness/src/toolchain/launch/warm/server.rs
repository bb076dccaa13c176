//! One parked guest, as the pool drives it. shim/server.c is the other side.

use std::fs::File;
use std::io::{PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::attributes::Attributes;
use super::children::Child;
use super::shim;
use super::wire::{self, CHANNEL, ENDED, FORK, HELLO, PARKED, RUN, Request, STARTED};
use crate::toolchain::launch::Invocation;

/// For what takes milliseconds, so that a server that is stuck is only lost.
const PATIENCE: Duration = Duration::from_secs(30);
/// How often to look whether a server has died, while a child of it holds its socket open.
const GLANCE_MILLISECONDS: u16 = 20;

pub struct Server {
    process: Child,
    channel: UnixStream,
    attributes: Attributes,
    reverses_environment: bool,
    /// The steps whose translations it has.
    pub experience: u32,
}

pub struct Ended {
    /// As `wait` gives it.
    pub status: i32,
    /// The server, if it is fit for another step.
    pub server: Option<Server>,
}

impl Server {
    /// Loads the tool's libraries and runs none of its code. `None` means that `client` has gone.
    pub fn start(
        invocation: &Invocation,
        env: &[(String, String)],
        folder: &Path,
        client: &UnixStream,
    ) -> Result<Option<Self>> {
        let library = File::open(&invocation.warm.as_ref().context("it has no shim")?.shim)?;
        let (channel, theirs) = UnixStream::pair()?;
        // A pipe, as a step has: libraries look at these while they load.
        let (output, output_writer) = std::io::pipe()?;
        let mut command = shim::preloading(invocation, &library, env);
        command
            .envs([("SAMEBITS_ORDER_1", ""), ("SAMEBITS_ORDER_2", "")])
            .current_dir(folder);
        command
            .stdin(Stdio::null())
            .stdout(output_writer.try_clone()?)
            .stderr(output_writer);
        // SAFETY: `dup2` is a plain system call, safe between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                Ok(Errno::result(libc::dup2(theirs.as_raw_fd(), CHANNEL)).map(drop)?)
            })
        };
        let process = Child::spawn(&mut command).context("a server cannot be started")?;
        drop(command);

        // It closes `output` when it is parked, or dead.
        let Some(said) = first_words(output, client)? else {
            return Ok(None);
        };
        if let Some(reason) = said.strip_prefix(shim::REFUSAL) {
            bail!("{reason}");
        } else if !said.is_empty() {
            bail!(
                "it prints as it loads: {}",
                said.lines().next().unwrap_or("")
            );
        }
        channel.set_read_timeout(Some(PATIENCE))?;
        let hello = expect(&channel, HELLO).filter(|_| expect(&channel, PARKED).is_some());
        let (hello, attributes) = hello
            .zip(Attributes::of(process.0))
            .context("it ends as it loads")?;
        Ok(Some(Self {
            process,
            channel,
            attributes,
            reverses_environment: hello != 0,
            experience: 0,
        }))
    }

    pub fn id(&self) -> Pid {
        self.process.0
    }

    /// This server and a twin with the same translations, as far as they survive.
    pub fn fork(self) -> (Option<Self>, Option<Self>) {
        let Ok((channel, theirs)) = UnixStream::pair() else {
            return (Some(self), None);
        };
        if wire::send_body(&self.channel, FORK, b"", &[theirs.as_raw_fd()]).is_err()
            || expect(&self.channel, PARKED).is_none()
        {
            return (None, None);
        }
        drop(theirs);
        let twin = channel
            .set_read_timeout(Some(PATIENCE))
            .ok()
            .and_then(|()| {
                let process = Child::adopt(Pid::from_raw(expect(&channel, PARKED)?.cast_signed()))?;
                Some(Self {
                    attributes: Attributes::of(process.0)?,
                    process,
                    channel,
                    ..self
                })
            });
        (Some(self), twin)
    }

    /// Hands it a step. After `false`, none of the tool's code has run.
    pub fn begin(&self, request: &Request, descriptors: &[OwnedFd]) -> bool {
        let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        wire::send_body(&self.channel, RUN, &self.describe(request), &numbers).is_ok()
            && expect(&self.channel, STARTED).is_some()
    }

    fn describe(&self, request: &Request) -> Vec<u8> {
        let env = request.invocation.guest_environment(&request.env);
        let mut env: Vec<String> = env
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        if self.reverses_environment {
            env.reverse();
        }
        let mut fields = vec![request.group.to_string(), request.umask.to_string()];
        fields.extend(request.descriptors.iter().map(ToString::to_string));
        for words in [&request.args, &env] {
            fields.push(words.len().to_string());
            fields.extend(words.iter().cloned());
        }
        fields
            .iter()
            .flat_map(|field| field.bytes().chain([0]))
            .collect()
    }

    /// Waits for the step, and passes on the signals that `client` gets. `None` if that has gone.
    pub fn finish(mut self, mut client: &UnixStream) -> Option<Ended> {
        let (mut is_listening, mut was_signalled) = (true, false);
        loop {
            let mut watched = [client.as_fd(), self.channel.as_fd()]
                .map(|end| PollFd::new(end, PollFlags::POLLIN));
            let _ = poll(
                &mut watched[..1 + usize::from(is_listening)],
                if is_listening { GLANCE_MILLISECONDS } else { 2 },
            );
            let [from_client, from_server] = watched.map(|end| end.any() == Some(true));
            if from_client {
                let mut number = [0];
                client.read_exact(&mut number).ok()?;
                self.process
                    .signal(Signal::try_from(i32::from(number[0])).ok()?);
                was_signalled = true;
            } else if from_server {
                let Some(code) = expect(&self.channel, ENDED) else {
                    is_listening = false;
                    continue;
                };
                self.experience += 1;
                let is_fit = !was_signalled
                    && expect(&self.channel, PARKED).is_some()
                    && Attributes::of(self.id())
                        .is_some_and(|now| now.are_unchanged(&self.attributes));
                return Some(Ended {
                    status: libc::W_EXITCODE(code.cast_signed(), 0),
                    server: is_fit.then_some(self),
                });
            } else if let Some(status) = self.process.wait_status() {
                return Some(Ended {
                    status,
                    server: None,
                });
            }
        }
    }
}

fn expect(channel: &UnixStream, letter: u8) -> Option<u32> {
    wire::receive(channel)
        .ok()
        .filter(|head| head.letter == letter)
        .map(|head| head.number)
}

/// The first thing written to `output`, or nothing if it closes. `None` if `client` goes first.
fn first_words(mut output: PipeReader, client: &UnixStream) -> Result<Option<String>> {
    let mut watched =
        [output.as_fd(), client.as_fd()].map(|end| PollFd::new(end, PollFlags::POLLIN));
    while poll(&mut watched, None::<u16>) == Err(Errno::EINTR) {}
    if watched[0].any() != Some(true) {
        return Ok(None);
    }
    let mut bytes = [0; 300];
    let length = output.read(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes[..length]).into_owned()))
}
