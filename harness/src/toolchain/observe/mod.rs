//! Observes what a case's processes do with files and programs, and gives a target's programs the
//! same view of the world on every target.
//!
//! The case's shell is started under a seccomp filter, which all of its descendants inherit. The
//! kernel then holds each of their system calls that names a file until this process has answered
//! it. That covers static programs, and QEMU's calls for its guest. `docs/architecture.md` compares
//! the other ways.
//!
//! - `kernel` has the filter, and reads and answers a call.
//! - `serve` finds the call's `Actor` (see `roles`): its case, its step and its kind of program.
//! - `files` and `programs` decide on the answer, and add to the case's `session`.
//! - When the case has ended, its session yields the `Facts`.
//!
//! A step is one start of a tool under test, with all that it starts in turn.

mod answer;
mod context;
mod facts;
mod files;
mod footprint;
mod kernel;
mod programs;
mod requests;
mod roles;
mod scene;
mod serve;
mod session;
mod world;

use std::collections::HashSet;
use std::fs::File;
use std::io::PipeWriter;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::prctl::set_child_subreaper;
use nix::unistd::gettid;

use crate::base::system::process::{supervise, supervise_until};
use crate::model::record::{Refusal, Unseen};
use crate::project::config::target::ElfKind;
use crate::toolchain::launch::elf::Program;
pub use facts::{Facts, Fault, StepFacts};
pub use files::originals::{Originals, copy_input, is_as_copied};
use files::turns::Turns;
pub use files::written::describe_link;
pub use footprint::{Footprint, Seen};
use kernel::listener::Listener;
pub use programs::relay;
use roles::{Actor, Actors};
pub use scene::Scene;
use serve::Server;
use session::Session;
pub use world::{Installation, World};

/// Observes the cases of one run. Where the host does not allow that, it runs them all the same,
/// and their `Facts` say so.
pub struct Observer(Result<Arc<Shared>, Refusal>);

/// What all of a run's cases have in common.
struct Shared {
    actors: Actors,
    turns: Turns,
    /// Every file outside its own folder that some case has changed.
    changed: Mutex<HashSet<PathBuf>>,
    /// This program's file, which is also the trampoline and the relay.
    samebits: File,
    host_elf: Option<ElfKind>,
    /// A case's shell then has to adopt the processes whose parents exit. That is not done
    /// elsewhere, because it takes a `fork` of this large process.
    sees_only_descendants: bool,
}

/// Keeps answering the calls of the processes under one filter. Once it is dropped, those fail.
pub struct Service {
    /// The serving thread ends when this is closed.
    stop: Option<PipeWriter>,
    thread: Option<JoinHandle<()>>,
}

impl Observer {
    pub fn new(bash: &Path) -> Result<Self> {
        if let Some(refusal) = kernel::probe::refusal(bash)? {
            return Ok(Self(Err(refusal)));
        }
        let own_file = Path::new("/proc/self/exe");
        Ok(Self(Ok(Arc::new(Shared {
            actors: Actors::default(),
            turns: Turns::default(),
            changed: Mutex::default(),
            samebits: File::open(own_file).context("samebits cannot read its own file")?,
            host_elf: Program::read(own_file)?.kind,
            sees_only_descendants: kernel::probe::is_yama_on(),
        }))))
    }

    /// Runs a case's `command` as `supervise` does. The time that it waits for other cases does not
    /// count against `limit`.
    pub fn run_case(
        &self,
        scene: Scene,
        command: &mut Command,
        limit: Duration,
    ) -> Result<(Option<ExitStatus>, Facts)> {
        let shared = match &self.0 {
            Ok(shared) => shared,
            Err(refusal) => {
                let mut facts = Facts::default();
                facts.unseen.insert(Unseen::Everything(*refusal));
                return Ok((supervise(command, Some(limit))?, facts));
            }
        };
        if shared.sees_only_descendants {
            // SAFETY: it makes a plain system call, which is safe between `fork` and `exec`.
            unsafe { command.pre_exec(|| Ok(set_child_subreaper(true)?)) };
        }
        let session = Arc::new(Session::new(scene));
        let is_late = |elapsed: Duration| elapsed.saturating_sub(session.waited()) > limit;
        let (status, facts) = shared.observe(&session, || supervise_until(command, &is_late))?;
        Ok((status?, facts))
    }

    /// Has `run` start `tool` by `command` outside any case, with the view that a step would have.
    pub fn run_tool<T: Send>(
        &self,
        scene: Scene,
        tool: &Path,
        command: &mut Command,
        run: impl FnOnce(&mut Command) -> Result<T> + Send,
    ) -> Result<T> {
        let Ok(shared) = &self.0 else {
            return run(command);
        };
        let session = Arc::new(Session::new(scene));
        let tag = programs::launcher_of(shared, &session, 0, tool);
        // SAFETY: it makes plain system calls, which are safe between `fork` and `exec`.
        unsafe { command.pre_exec(move || Ok(tag.put_on_self()?)) };
        shared.observe(&session, || run(command))?.0
    }

    /// Has `start` start the pool of warm servers, which can then take part in any case's steps.
    pub fn start_pool<T: Send>(
        &self,
        start: impl FnOnce() -> Result<T> + Send,
    ) -> Result<(T, Option<Service>)> {
        let Ok(shared) = &self.0 else {
            return Ok((start()?, None));
        };
        let (pool, service) = shared.under_filter(None, start)?;
        Ok((pool?, Some(service)))
    }
}

impl Shared {
    fn observe<T: Send>(
        self: &Arc<Self>,
        session: &Arc<Session>,
        work: impl FnOnce() -> T + Send,
    ) -> Result<(T, Facts)> {
        let ran = self.under_filter(Some(Arc::new(Actor::script(session))), work);
        let result = ran.map(|(result, _service)| result);
        let facts = session.finish();
        self.actors.remove_all_of(session);
        self.turns.release_all(session.id);
        Ok((result?, facts))
    }

    /// Does `work` on a new thread that is under a filter, as is every process that it starts.
    /// Those cannot take the filter off, and this way no `fork` is needed to put it on.
    fn under_filter<T: Send>(
        self: &Arc<Self>,
        untagged: Option<Arc<Actor>>,
        work: impl FnOnce() -> T + Send,
    ) -> Result<(T, Service)> {
        let (stop_reader, stop) = std::io::pipe()?;
        let (sender, receiver) = mpsc::sync_channel::<Arc<Server>>(1);
        let serving = std::thread::Builder::new().spawn(move || {
            if let Ok(server) = receiver.recv() {
                server.serve_until(stop_reader.as_fd());
            }
        })?;
        let filtered = move || -> Result<T> {
            let listener = Listener::install().context("cannot install a seccomp filter")?;
            let _ = sender.send(Arc::new(Server {
                shared: Arc::clone(self),
                listener,
                untagged,
                own_thread: gettid().as_raw(),
            }));
            Ok(work())
        };
        let result = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, filtered)?;
            thread.join().ok().context("the observed thread failed")?
        });
        let service = Service {
            stop: Some(stop),
            thread: Some(serving),
        };
        Ok((result?, service))
    }

    fn changed(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.changed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
