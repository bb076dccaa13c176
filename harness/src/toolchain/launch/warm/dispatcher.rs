//! Takes a client's request to run a tool, finds or starts a server for it, and reports how it
//! ended.
//!
//! A step is one start of a tool by a test, and the client is the process that stands in for the
//! tool there. A server is a process of the tool that is reused for many steps, to save loading and
//! translating its code again. This code runs in the pool, the process that owns the servers. The
//! client of a declined step starts the tool itself.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::Pid;

use super::attributes::Attributes;
use super::protocol::{self, DECLINED, ENDED, Request, STARTED};
use super::rehearsal::Rehearsal;
use super::server::{Fork, Server};
use super::server_cache::{Key, ServerCache};
use crate::base::digest::Digest;
use crate::base::system::files::text_of;
use crate::toolchain::launch::process_tag::Tag;
use crate::toolchain::launch::{Declined, request};

const SET_BY_THE_SHELL: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

pub struct Dispatcher<'a> {
    /// The pool's folder.
    folder: &'a Path,
    /// The pool's limits, priority, signal masks and so on, which its servers inherit.
    attributes: Attributes,
    cache: Mutex<ServerCache>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(folder: &'a Path, jobs: u64) -> Result<Self> {
        Ok(Self {
            folder,
            attributes: Attributes::own().context("/proc cannot be read")?,
            cache: Mutex::new(ServerCache::new(jobs)),
        })
    }

    /// Handles one step, from its request to its end.
    pub fn serve_client(&self, client: &UnixStream) -> Result<()> {
        let header = protocol::receive(client)?;
        let request: Request = header.read_body(client)?;
        let started = self.start_step(client, &request, &header.descriptors);
        // While the pool holds the step's pipes, their readers would see no end.
        drop(header);
        match started {
            Ok((key, server)) => self.finish_step(client, key, server),
            Err(declined) => {
                let body = serde_json::to_vec(&declined)?;
                Ok(protocol::send_body(client, DECLINED, &body, &[])?)
            }
        }
    }

    fn start_step(
        &self,
        client: &UnixStream,
        request: &Request,
        descriptors: &[OwnedFd],
    ) -> Result<(Key, Server), Declined> {
        if let Some(attribute) = request.attributes.inherited_difference(&self.attributes) {
            let changed = attribute.description();
            return Err(Declined::step(format!("the script has changed {changed}")));
        }
        let client_id = process_of(client).context("the pool cannot tell which process asks")?;
        let env = self.server_environment(request);
        let key = server_key(request, &env)?;
        if let Some(reason) = self.cache().refusal(key) {
            return Err(Declined::Tool(reason));
        }
        let find_server = || match self.take_idle_server(key) {
            Some(server) => Ok(server),
            None => {
                let tag = self.tag_for_server(client_id);
                let server = Server::start(request, &env, self.folder, client, tag)
                    .inspect_err(|error| self.cache().refuse(key, format!("{error:#}")))?
                    .ok_or_else(|| Declined::step("it was ended while its server loaded"))?;
                // A rehearsal may end the server, and a fork costs less than loading again.
                if let Fork::Spare(spare) = server.fork() {
                    self.cache().add_spare(key, *spare);
                }
                Ok::<_, Declined>(server)
            }
        };
        let server = match self.with_late_start(key, find_server()?, request.args.len()) {
            Some(server) => server,
            None => find_server()?,
        };
        if let Err(declined) = join_step(&server, client_id) {
            if let Declined::Tool(reason) = &declined {
                self.cache().refuse(key, reason.clone());
            }
            self.cache().forget(server.id());
            return Err(declined);
        }
        if !server.start_step(request, descriptors) {
            self.cache().forget(server.id());
            return Err(Declined::step("its server stopped answering"));
        }
        Ok((key, server))
    }

    fn finish_step(&self, client: &UnixStream, key: Key, server: Server) -> Result<()> {
        let _ = protocol::send_number(client, STARTED, 0);
        let id = server.id();
        let Some(ended) = server.wait_for_step(client) else {
            self.cache().record_loss(key, id);
            bail!("the client has gone");
        };
        // The server is put back before the client hears, so that the test's next step finds it
        // idle.
        match ended.survivor {
            Some(server) => self.cache().put_back(key, server),
            None => self.cache().record_loss(key, id),
        }
        let status = ended.wait_status.cast_unsigned();
        Ok(protocol::send_number(client, ENDED, status)?)
    }

    /// Tries to give `server` a late start for so many `arguments`. `None` if that has ended it.
    fn with_late_start(&self, key: Key, mut server: Server, arguments: usize) -> Option<Server> {
        if self.cache().starts_early(key) || !server.could_use_late_start(arguments) {
            return Some(server);
        }
        match server.add_late_start(arguments) {
            Rehearsal::Proved => Some(server),
            Rehearsal::NotWatched => {
                self.cache().start_early(key);
                Some(server)
            }
            Rehearsal::Failed => {
                self.cache().start_early(key);
                self.cache().forget(server.id());
                None
            }
        }
    }

    fn tag_for_server(&self, client: Pid) -> Option<Tag> {
        let request = request::Request::LoadServer {
            client: client.as_raw(),
            folder: self.folder.to_owned(),
        };
        request.send()
    }

    fn take_idle_server(&self, key: Key) -> Option<Server> {
        let taken = self.cache().take(key)?;
        let server = taken.server;
        if !taken.needs_spare {
            return Some(server);
        }
        match server.fork() {
            Fork::Spare(spare) => self.cache().add_spare(key, *spare),
            Fork::NoSpare => {}
            Fork::ServerLost => {
                let id = server.id();
                drop(server);
                self.cache().forget(id);
                return None;
            }
        }
        Some(server)
    }

    /// The environment in which a server for this step loads: the step's, without what is
    /// particular to its case.
    fn server_environment(&self, request: &Request) -> Vec<(String, String)> {
        let pool_folder = text_of(self.folder);
        let mut env = Vec::new();
        for (name, value) in &request.env {
            if !varies_with_every_step(name) {
                let value = value.replace(&request.case_folder, &pool_folder);
                env.push((name.clone(), value));
            }
        }
        env.sort();
        env
    }

    fn cache(&self) -> MutexGuard<'_, ServerCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn process_of(client: &UnixStream) -> Option<Pid> {
    Some(Pid::from_raw(
        getsockopt(client, PeerCredentials).ok()?.pid(),
    ))
}

/// Has the observer count what `server` does next as part of `client`'s step.
fn join_step(server: &Server, client: Pid) -> Result<(), Declined> {
    let Some(loaded_as) = server.loaded_as else {
        return Ok(());
    };
    let request = request::Request::ServeStep {
        client: client.as_raw(),
        server: server.id().as_raw(),
        loaded_as,
    };
    match request.send::<Option<PathBuf>>() {
        None => Err(Declined::step("it could not be observed in a server")),
        Some(None) => Ok(()),
        Some(Some(file)) => Err(Declined::Tool(format!(
            "a library uses `{}` as it loads, and each case may have its own",
            file.display()
        ))),
    }
}

/// Whether a variable differs from step to step whatever the test does.
fn varies_with_every_step(name: &str) -> bool {
    SET_BY_THE_SHELL.contains(&name) || name.to_ascii_lowercase().starts_with("samebits_")
}

/// The loader and the libraries read the environment once, as the server loads. So a step with any
/// variable of its own needs a server of its own.
fn server_key(request: &Request, env: &[(String, String)]) -> Result<Key> {
    let identity = serde_json::to_vec(&(&request.invocation, &request.shim, env))?;
    Ok(Digest::of(&identity))
}
