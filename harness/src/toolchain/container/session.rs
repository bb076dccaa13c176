//! Runs one command of samebits in a container, and stands in for it on the host until it ends.

use std::fs::File;
use std::io::{IsTerminal, Read, Write, stderr, stdin, stdout};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use nix::libc;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{getgroups, setsid};

use super::init::{self, Plan};
use super::installed::Installed;
use super::invocation::{Container, Invocation};
use super::mounts::Mounts;
use super::{Engine, Image, own_copy};
use crate::base::debian;
use crate::base::progress::{self, OptionalStep};
use crate::base::system::container::{Mailbox, Message, POLL_INTERVAL};
use crate::base::system::process::{caught_signal, interrupted, stop_if_interrupted};
use crate::base::system::streams;
use crate::base::system::temporary::Temporary;
use crate::model::kind::Kind;
use crate::model::problem::Problem;
use crate::store::cache::{Area, Cache};

/// Whether the command reads standard input. An engine reads ahead, so it would take the input of
/// a shell's loop from a command that needs none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Read,
    Unused,
}

pub struct Session<'a> {
    pub cache: &'a Cache,
    pub engine: &'a Engine,
    pub image: &'a Image,
    pub mounts: &'a Mounts,
    pub input: Input,
    pub may_install: bool,
}

impl Session<'_> {
    /// Returns the command's exit status. It is an error if the command did not run to its end.
    pub fn run(&self, plan: Plan) -> Result<u8> {
        let unique = (std::process::id(), SystemTime::now());
        let entry = self
            .cache
            .shared_entry(Area::Containers, "samebits", &unique)?;
        let name = entry.folder.file_name().unwrap_or_default().display();
        let shared = Temporary::at(&entry.folder)?;
        let mailbox = Mailbox {
            folder: shared.path().to_owned(),
        };
        debian::images::prepare_downloads(&mailbox.folder.join(init::DOWNLOADS))?;
        mailbox.send(Message::Plan, &self.complete(plan)?)?;

        let own_copy = own_copy::provide(self.cache)?;
        let invocation = Invocation::new(self.engine, &own_copy, &mailbox.folder)?;
        let installed = Installed::on(self.cache, self.engine, self.image)?;
        let container = Container::new(self.engine, name.to_string());
        let mut command = invocation.for_command(&container, &self.mounts.paths)?;
        self.attach(&mut command);
        command.args([&installed.newest()?, init::RUN]);
        stop_if_interrupted()?;
        let mut client = command
            .spawn()
            .with_context(|| format!("cannot start {}", self.engine.name))?;

        let install = |packages: &[String]| installed.add(packages, &invocation, &container);
        let (output, errors) = (client.stdout.take(), client.stderr.take());
        std::thread::scope(|scope| {
            scope.spawn(|| self.copy(output, stdout(), &mailbox));
            scope.spawn(|| self.copy(errors, stderr(), &mailbox));
            // The copying ends only with the container.
            self.serve(&mut client, &mailbox, install)
                .inspect_err(|_| self.engine.remove_container(&container.name))
        })?;
        match mailbox.take(Message::Status) {
            Some(status) => Ok(status),
            None => Err(self.failure(&mut client).into()),
        }
    }

    /// Passes on one of the client's outputs. A closed pipe, as after `| head`, would make the client
    /// stop the container. On the host it ends only a tool, and not a run.
    fn copy(&self, from: Option<impl Read>, to: impl AsFd, mailbox: &Mailbox) {
        let (Some(mut from), Ok(to)) = (from, to.as_fd().try_clone_to_owned()) else {
            return;
        };
        let (mut to, mut buffer) = (Some(File::from(to)), [0; 1 << 16]);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if let Some(file) = &mut to
                && file.write_all(&buffer[..length]).is_err()
            {
                to = None;
                if self.input == Input::Read {
                    let _ = mailbox.send(Message::Signal, &libc::SIGPIPE);
                }
            }
        }
    }

    /// Adds what a process inherits, and a container does not.
    fn complete(&self, plan: Plan) -> Result<Plan> {
        // The mask can be read only by setting it.
        let mask = umask(Mode::S_IRWXO);
        umask(mask);
        Ok(Plan {
            links: self.mounts.missing_links(),
            groups: getgroups()?.iter().map(|group| group.as_raw()).collect(),
            umask: mask.bits(),
            terminal_size: self.has_terminal().then(streams::terminal_size).flatten(),
            joins_outputs: streams::are_outputs_joined(),
            ..plan
        })
    }

    /// A container's terminal joins its streams, so it has one only if they all go to a terminal.
    fn has_terminal(&self) -> bool {
        let input_fits = self.input == Input::Unused || stdin().is_terminal();
        input_fits && stdout().is_terminal() && stderr().is_terminal()
    }

    fn attach(&self, command: &mut Command) {
        match self.input {
            Input::Read => command.arg("--interactive"),
            Input::Unused => command.stdin(Stdio::null()),
        };
        if self.has_terminal() {
            command.arg("--tty");
        } else {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        // In a session of its own, the engine's client can still use the terminal, but gets no
        // Ctrl-C from it. The command would otherwise get that twice, and stop without cleaning up.
        // SAFETY: this is one system call, which allocates nothing.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    }

    /// Passes on an interrupt and answers requests for packages, until the client ends.
    fn serve(
        &self,
        client: &mut Child,
        mailbox: &Mailbox,
        install: impl Fn(&[String]) -> Result<()>,
    ) -> Result<()> {
        let mut is_signalled = false;
        while client.try_wait()?.is_none() {
            if !is_signalled && let Some(signal) = caught_signal() {
                mailbox.send(Message::Signal, &signal)?;
                is_signalled = true;
            }
            if let Some(packages) = mailbox.take::<Vec<String>>(Message::Install) {
                let result = self
                    .check_request(&packages)
                    .and_then(|()| install(&packages));
                // After an interrupt, the signal ends the wait for an answer.
                if !interrupted() {
                    let done = progress::carry_on(OptionalStep::InstallInContainer, result);
                    mailbox.send(Message::Installed, &done.is_some())?;
                }
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Any program in the container could have written the request.
    fn check_request(&self, packages: &[String]) -> Result<()> {
        ensure!(self.may_install, "only --install installs");
        for name in packages {
            ensure!(!name.starts_with('-'), "`{name}` is not a package");
        }
        Ok(())
    }

    fn failure(&self, client: &mut Child) -> Problem {
        let ending = client.wait().map(|status| status.to_string());
        let message = format!(
            "samebits did not run to its end in the container: {} ended with {}",
            self.engine.name,
            ending.unwrap_or_default()
        );
        Problem::error(Kind::Dependency, "container", message).with_fix(
            "its reason is on standard error. SAMEBITS_CONTAINER_OPTIONS adds to its options, \
             and --container-engine chooses another",
        )
    }
}
