//! The process that owns a run's servers and lends one to each step.
//!
//! Idle servers are in its process group and a busy one is in its case's, so whatever ends those
//! ends them. It ends them all when its standard input closes, however samebits dies.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::Pid;

use super::attributes::Attributes;
use super::roster::{Key, Roster};
use super::server::Server;
use super::wire::{self, CHANNEL, DECLINED, ENDED, LIBRARY, Request, STARTED};
use super::{Declined, children};
use crate::base::digest::Digest;
use crate::base::system::files::text_of;
use crate::base::system::process;

const NAME: &str = "samebits-warm";
const READY: &str = "ready\n";
/// These differ from step to step whatever the test does, as do samebits's own.
const SET_BY_THE_SHELL: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

/// samebits's hold on the pool.
pub struct Pool {
    pub folder: PathBuf,
    process: std::process::Child,
}

impl Pool {
    /// Starts it from a shell after `preamble`, so that servers have the limits that a case has.
    pub fn start(bash: &Path, preamble: &str, folder: PathBuf, jobs: usize) -> Result<Self> {
        // Whoever reaches the socket can run programs as this user.
        std::fs::DirBuilder::new().mode(0o700).create(&folder)?;
        let mut command = Command::new(bash);
        command.args([
            "--noprofile",
            "--norc",
            "-c",
            &format!("{preamble}\nexec -a {NAME} \"$0\" \"$@\""),
        ]);
        command
            .arg(std::env::current_exe()?)
            .arg(&folder)
            .arg(jobs.to_string())
            .env_clear()
            .process_group(0);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = process.stdout.take().context("no pipe")?;
        let pool = Self { folder, process };
        let mut said = String::new();
        std::io::BufRead::read_line(&mut std::io::BufReader::new(output), &mut said)?;
        ensure!(
            said == READY,
            "the pool of servers did not start: {}",
            said.trim()
        );
        Ok(pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // This closes its standard input.
        let _ = self.process.wait();
    }
}

pub fn run_if_invoked() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    args.next().filter(|name| name == NAME)?;
    let (folder, jobs) = (
        PathBuf::from(args.next()?),
        args.next()?.to_str()?.parse().ok()?,
    );
    if let Err(error) = serve(&folder, jobs) {
        let _ = writeln!(std::io::stdout(), "{error:#}");
    }
    Some(ExitCode::FAILURE)
}

fn serve(folder: &Path, jobs: u64) -> Result<()> {
    nix::sys::prctl::set_child_subreaper(true).context("it cannot adopt processes")?;
    process::each_descriptor(|descriptor| {
        _ = fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))
    })?;
    // Held for good: a server gets its descriptors under these numbers, so none may come from one of them.
    for number in CHANNEL..=LIBRARY {
        fcntl(std::io::stderr(), FcntlArg::F_DUPFD_CLOEXEC(number))?;
    }
    let listener = wire::socket_in(folder).and_then(|(path, _open)| UnixListener::bind(path))?;
    for name in ["home", "tmp"] {
        std::fs::create_dir(folder.join(name))?;
    }
    let attributes = Attributes::of(Pid::this()).context("/proc cannot be read")?;
    let lender = &Lender {
        folder,
        attributes,
        roster: Mutex::new(Roster::new(jobs)),
    };
    std::io::stdout().write_all(READY.as_bytes())?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = std::io::stdin().read(&mut [0]);
            children::end_all_and_exit()
        });
        for client in listener.incoming().flatten() {
            // A client that is left unanswered starts its step cold.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || lender.answer(&client));
        }
    });
    Ok(())
}

struct Lender<'a> {
    folder: &'a Path,
    attributes: Attributes,
    roster: Mutex<Roster>,
}

impl Lender<'_> {
    fn roster(&self) -> MutexGuard<'_, Roster> {
        self.roster.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, client: &UnixStream) -> Result<()> {
        let head = wire::receive(client)?;
        let request: Request = head.body(client)?;
        let begun = self.begin(client, &request, &head.descriptors);
        // Or the step's pipes would never close.
        drop(head);
        let (key, server) = match begun {
            Ok(begun) => begun,
            Err(declined) => {
                return Ok(wire::send_body(
                    client,
                    DECLINED,
                    &serde_json::to_vec(&declined)?,
                    &[],
                )?);
            }
        };
        let _ = wire::send_number(client, STARTED, 0, &[]);
        let id = server.id();
        let (status, server) = server
            .finish(client)
            .map_or((None, None), |ended| (Some(ended.status), ended.server));
        // First, so that the script's next step finds this server idle.
        self.roster().after_step(key, id, server);
        Ok(wire::send_number(
            client,
            ENDED,
            status.context("the client has gone")?.cast_unsigned(),
            &[],
        )?)
    }

    fn begin(
        &self,
        client: &UnixStream,
        request: &Request,
        descriptors: &[OwnedFd],
    ) -> Result<(Key, Server), Declined> {
        let theirs = getsockopt(client, PeerCredentials)
            .ok()
            .and_then(|peer| Attributes::of(Pid::from_raw(peer.pid())));
        if !theirs.is_some_and(|theirs| theirs.bequeath_the_same(&self.attributes)) {
            return Err(Declined::Step);
        }
        let env = self.server_environment(request);
        let key = Digest::of(
            &serde_json::to_vec(&(&request.invocation, &env)).map_err(anyhow::Error::from)?,
        );
        if let Some(reason) = self.roster().refusal(key) {
            return Err(Declined::Tool(reason));
        }
        let server = match self.idle_server(key) {
            Some(server) => server,
            None => Server::start(&request.invocation, &env, self.folder, client)
                .inspect_err(|error| self.roster().refuse(key, format!("{error:#}")))?
                .ok_or(Declined::Step)?,
        };
        if !server.begin(request, descriptors) {
            self.roster().forget(server.id());
            return Err(Declined::Step);
        }
        Ok((key, server))
    }

    fn idle_server(&self, key: Key) -> Option<Server> {
        let (server, needs_spare) = self.roster().take(key)?;
        if !needs_spare {
            return Some(server);
        }
        let id = server.id();
        let (server, spare) = server.fork();
        let mut roster = self.roster();
        spare.into_iter().for_each(|spare| roster.add(key, spare));
        if server.is_none() {
            roster.forget(id);
        }
        server
    }

    /// The loader and the libraries read the environment before the tool is parked, so a step with
    /// any variable of its own needs a server of its own.
    fn server_environment(&self, request: &Request) -> Vec<(String, String)> {
        let is_per_step = |name: &str| {
            SET_BY_THE_SHELL.contains(&name) || name.to_ascii_lowercase().starts_with("samebits_")
        };
        let lasting = request.env.iter().filter(|(name, _)| !is_per_step(name));
        let mut env: Vec<_> = lasting
            .map(|(name, value)| {
                (
                    name.clone(),
                    value.replace(&request.case, &text_of(self.folder)),
                )
            })
            .collect();
        env.sort();
        env
    }
}
