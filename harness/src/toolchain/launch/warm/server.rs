//! A handle on one server: a process of a tool that is reused for many steps, which are starts of
//! that tool by tests. This saves loading its code, and translating it under QEMU, each time.
//!
//! The shim, a preloaded C library (shim/server.c), parks the tool: it makes it wait before `main`.
//! After a step it rewinds the tool, by restoring its memory. This side runs in the pool, the
//! process that owns the servers. A client is the process that asks the pool to run a step.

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
use super::protocol::{
    self, CHANNEL, ENDED, FORK, HELLO, MARK, MEMORY_COPY, MOST_LATE_STARTS, PARKED, REHEARSE, RUN,
    Request, STARTED, expect,
};
use super::rehearsal::{self, Rehearsal};
use super::shim;
use crate::toolchain::launch::process_tag::Tag;

/// For replies that take milliseconds, so that a stuck server is lost and does not hang the run.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// How often to check whether a server has died. Its channel may not tell, because a child of the
/// tool can hold it open.
const DEATH_POLL_MILLISECONDS: u16 = 20;
/// The same once its channel has closed, when it is about to die.
const DYING_POLL_MILLISECONDS: u16 = 2;
/// A server whose saved memory has so many bytes gets no more late starts.
const ENOUGH_SAVED: u64 = 64 << 20;
/// With more arguments, a step's variables might lie beyond what the shim guards in a rehearsal.
const MOST_LATE_ARGUMENTS: usize = 1000;
/// From the order in which the shim finds these, it tells whether QEMU reverses the environment.
const ORDER_MARKERS: [(&str, &str); 2] = [("SAMEBITS_ORDER_1", ""), ("SAMEBITS_ORDER_2", "")];

pub struct Server {
    process: Child,
    channel: UnixStream,
    /// Its limits, priority and so on, as they were when it was first parked.
    attributes: Attributes,
    /// QEMU hands the guest its variables in reverse order. A step's are then reversed too, so that
    /// the tool sees what it would in a new process.
    reverses_environment: bool,
    /// The numbers of arguments for which it has a late start.
    late_starts: Vec<usize>,
    /// A spare starts with its parent's count, as it inherits the code that QEMU has translated.
    pub steps_run: u32,
    /// The tag by which the observer knows what it did as it loaded. `None` if it is not observed.
    pub loaded_as: Option<Tag>,
}

pub enum Fork {
    Spare(Box<Server>),
    NoSpare,
    /// The server that was asked no longer answers.
    ServerLost,
}

pub struct EndedStep {
    pub wait_status: i32,
    /// The server, if it is fit for another step.
    pub survivor: Option<Server>,
}

impl Server {
    /// Loads the libraries of the tool that `request` names, in `env` and `folder`, and runs none
    /// of its code. `None` means that `client` went away meanwhile.
    pub fn start(
        request: &Request,
        env: &[(String, String)],
        folder: &Path,
        client: &UnixStream,
        tag: Option<Tag>,
    ) -> Result<Option<Self>> {
        let library = File::open(&request.shim)?;
        let (channel, servers_end) = UnixStream::pair()?;
        // A pipe, as a step has, because libraries look at their streams while they load.
        let (output, output_writer) = std::io::pipe()?;
        let mut command = shim::preloading_command(&request.invocation, &library, env);
        command
            .envs(ORDER_MARKERS)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(output_writer.try_clone()?)
            .stderr(output_writer);
        shim::pass_descriptor(&mut command, servers_end, CHANNEL);
        if let Some(tag) = tag {
            // SAFETY: it makes a plain system call, which is safe between `fork` and `exec`.
            unsafe { command.pre_exec(move || Ok(tag.put_on_self()?)) };
        }
        let process = Child::spawn(&mut command).context("a server cannot be started")?;
        // This closes the pool's copies of the server's descriptors.
        drop(command);

        let Some(printed) = output_while_loading(output, client)? else {
            return Ok(None);
        };
        if let Some(reason) = printed.strip_prefix(shim::REFUSAL_MARKER) {
            bail!("{reason}");
        }
        if let Some(line) = printed.lines().next() {
            bail!("it prints as it loads: {line}");
        }
        channel.set_read_timeout(Some(REPLY_TIMEOUT))?;
        let server = Self::handshake(process, channel, tag).context("it ends as it loads")?;
        Ok(Some(server))
    }

    fn handshake(process: Child, channel: UnixStream, loaded_as: Option<Tag>) -> Option<Self> {
        let reverses_environment = expect(&channel, HELLO)? != 0;
        expect(&channel, PARKED)?;
        Some(Self {
            attributes: Attributes::of(process.id())?,
            process,
            channel,
            reverses_environment,
            late_starts: Vec::new(),
            steps_run: 0,
            loaded_as,
        })
    }

    pub fn id(&self) -> Pid {
        self.process.id()
    }

    /// Asks the server for a spare: a forked copy, which has the code that QEMU has translated so
    /// far.
    pub fn fork(&self) -> Fork {
        let Ok((channel, spares_end)) = UnixStream::pair() else {
            return Fork::NoSpare;
        };
        let sent = protocol::send_body(&self.channel, FORK, b"", &[spares_end.as_raw_fd()]);
        if sent.is_err() || expect(&self.channel, PARKED).is_none() {
            return Fork::ServerLost;
        }
        drop(spares_end);
        match self.adopt_spare(channel) {
            Some(spare) => Fork::Spare(Box::new(spare)),
            None => Fork::NoSpare,
        }
    }

    fn adopt_spare(&self, channel: UnixStream) -> Option<Self> {
        channel.set_read_timeout(Some(REPLY_TIMEOUT)).ok()?;
        let id = Pid::from_raw(expect(&channel, PARKED)?.cast_signed());
        let process = Child::adopt(id)?;
        Some(Self {
            attributes: Attributes::of(id)?,
            process,
            channel,
            reverses_environment: self.reverses_environment,
            late_starts: Vec::new(),
            steps_run: self.steps_run,
            loaded_as: self.loaded_as,
        })
    }

    /// The size of the memory from which it is rewound.
    pub fn saved_bytes(&self) -> u64 {
        let copy = std::fs::metadata(format!("/proc/{}/fd/{MEMORY_COPY}", self.id()));
        copy.map_or(0, |file| file.len())
    }

    pub fn could_use_late_start(&self, arguments: usize) -> bool {
        !self.late_starts.contains(&arguments)
            && self.late_starts.len() < MOST_LATE_STARTS
            && arguments <= MOST_LATE_ARGUMENTS
            && self.saved_bytes() < ENOUGH_SAVED
    }

    /// Has the tool run until it first touches one of so many `arguments`, or a variable. Steps with
    /// that many then start from there.
    pub fn add_late_start(&mut self, arguments: usize) -> Rehearsal {
        let body = format!("{arguments}\0");
        let order = || protocol::send_body(&self.channel, REHEARSE, body.as_bytes(), &[]).is_ok();
        let rehearsal = rehearsal::watch(&self.process, order);
        if matches!(rehearsal, Rehearsal::Proved) {
            let replies = [MARK, MARK, PARKED];
            if !replies
                .iter()
                .all(|tag| expect(&self.channel, *tag).is_some())
            {
                return Rehearsal::Failed;
            }
            self.late_starts.push(arguments);
        }
        rehearsal
    }

    /// Hands the server a step, and returns whether it started. After `false`, none of the tool's
    /// code has run.
    pub fn start_step(&self, request: &Request, descriptors: &[OwnedFd]) -> bool {
        let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        protocol::send_body(&self.channel, RUN, &self.encode(request), &numbers).is_ok()
            && expect(&self.channel, STARTED).is_some()
    }

    /// The body that `take_step` in shim/server.c reads: fields that each end in a null byte.
    fn encode(&self, request: &Request) -> Vec<u8> {
        let env = request.invocation.guest_environment(&request.env);
        let mut env: Vec<String> = env
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        if self.reverses_environment {
            env.reverse();
        }
        let mut body = Vec::new();
        let mut push_field = |field: &str| {
            body.extend(field.as_bytes());
            body.push(0);
        };
        push_field(&request.group.to_string());
        push_field(&request.umask.to_string());
        for number in &request.descriptors {
            push_field(&number.to_string());
        }
        for words in [&request.args, &env] {
            push_field(&words.len().to_string());
            for word in words {
                push_field(word);
            }
        }
        body
    }

    /// Waits for the step to end, and passes on the signals that `client` gets. `None` means that
    /// the client went away, and the server has been killed.
    pub fn wait_for_step(mut self, client: &UnixStream) -> Option<EndedStep> {
        let mut is_channel_open = true;
        let mut was_signalled = false;
        loop {
            let mut watched = [client.as_fd(), self.channel.as_fd()]
                .map(|socket| PollFd::new(socket, PollFlags::POLLIN));
            let _ = if is_channel_open {
                poll(&mut watched, DEATH_POLL_MILLISECONDS)
            } else {
                poll(&mut watched[..1], DYING_POLL_MILLISECONDS)
            };
            let [from_client, from_server] = watched.map(|socket| socket.any() == Some(true));

            if from_client {
                self.process.signal(read_signal(client)?);
                was_signalled = true;
            } else if from_server {
                let Some(exit_code) = expect(&self.channel, ENDED) else {
                    is_channel_open = false;
                    continue;
                };
                self.steps_run += 1;
                let is_fit = !was_signalled && self.has_rewound();
                return Some(EndedStep {
                    wait_status: libc::W_EXITCODE(exit_code.cast_signed(), 0),
                    survivor: is_fit.then_some(self),
                });
            } else if let Some(wait_status) = self.process.wait_status() {
                return Some(EndedStep {
                    wait_status,
                    survivor: None,
                });
            }
        }
    }

    /// Waits for it to park again after a step, and checks what the shim cannot put back.
    fn has_rewound(&self) -> bool {
        expect(&self.channel, PARKED).is_some()
            && Attributes::of(self.id()).is_some_and(|now| now.are_unchanged(&self.attributes))
    }
}

/// The signal that the client wants the tool to get. `None` if the client has gone.
fn read_signal(mut client: &UnixStream) -> Option<Signal> {
    let mut number = [0];
    client.read_exact(&mut number).ok()?;
    Signal::try_from(i32::from(number[0])).ok()
}

/// The first thing that a new server prints. It closes `output` when it is parked or dead, and the
/// text is then empty. `None` if `client` goes away first.
fn output_while_loading(mut output: PipeReader, client: &UnixStream) -> Result<Option<String>> {
    let mut watched =
        [output.as_fd(), client.as_fd()].map(|stream| PollFd::new(stream, PollFlags::POLLIN));
    while poll(&mut watched, None::<u16>) == Err(Errno::EINTR) {}
    if watched[0].any() != Some(true) {
        return Ok(None);
    }
    // Enough for the one line that an error message quotes.
    let mut bytes = [0; 300];
    let length = output.read(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes[..length]).into_owned()))
}
