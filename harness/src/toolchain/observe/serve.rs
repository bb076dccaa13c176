//! Takes the stopped system calls from a listener, and gives each its answer.
//!
//! One thread serves a listener. An answer that has to wait for something gets a thread of its own,
//! because what it waits for may be another call on the same listener.

use std::fs;
use std::io::ErrorKind;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::answer::Answer;
use super::context::Context;
use super::facts::Fault;
use super::files;
use super::files::turns::Wait;
use super::kernel::caller::Caller;
use super::kernel::calls::{Call, Effect, Shape};
use super::kernel::listener::Listener;
use super::kernel::restart::{self, Replacement};
use super::roles::{Actor, Role};
use super::{Shared, requests};
use crate::model::record::Unseen;
use crate::toolchain::launch::request;

/// How often a case that waits for its turn has that time added to its limit.
const WAIT_INTERVAL: Duration = Duration::from_millis(20);

pub struct Server {
    pub shared: Arc<Shared>,
    pub listener: Listener,
    /// Stands for the processes without a tag. `None` if those are left alone.
    pub untagged: Option<Arc<Actor>>,
    /// The thread of samebits that put itself under the filter, to start the first process.
    pub own_thread: i32,
}

impl Server {
    pub fn serve_until(self: Arc<Self>, stop: BorrowedFd<'_>) {
        while let Some(call) = self.listener.next_call(stop) {
            if call.thread == self.own_thread {
                self.listener.proceed(&call);
            } else {
                self.serve(call);
            }
        }
    }

    fn serve(self: &Arc<Self>, call: Call) {
        let actor = match self.shared.actors.of(call.thread) {
            Ok(tagged) => tagged.or_else(|| self.untagged.clone()),
            Err(_) => self.untagged.clone(),
        };
        let answer = match (call.shape, &actor) {
            (Some(shape), _) if request::is_request(shape.number, call.int(0)) => {
                requests::answer(&self.shared, actor.as_deref(), &call)
            }
            (Some(shape), Some(actor)) => self.decide(actor, &call, shape),
            (None, Some(actor)) => {
                note_unseen(actor, &call, |name| Unseen::OtherAbi { name });
                Ok(Answer::Proceed)
            }
            (_, None) => Ok(Answer::Proceed),
        };
        self.give(call, actor, answer);
    }

    fn decide(&self, actor: &Actor, call: &Call, shape: &Shape) -> Result<Answer, Errno> {
        let mut state = actor.session.state();
        let needs_no_look = match (&actor.role, shape.effect) {
            (_, Effect::HandleSignal) => call.args[1] == 0,
            (Role::Relay { .. }, _) => true,
            (Role::Launcher { .. }, effect) => effect != Effect::Execute,
            (Role::Script, _) => {
                !state.private.is_used()
                    && state.facts.footprint.is_none()
                    && files::only_reads(call, shape)
            }
            _ => false,
        };
        // `futimens` passes a null path.
        let has_no_path = shape.paths.iter().any(|path| call.args[path.name] == 0);
        if needs_no_look || has_no_path {
            return Ok(Answer::Proceed);
        }
        if state.is_full() {
            state.facts.faults.insert(Fault::TooManyPaths);
            return Err(Errno::ENOMEM);
        }
        let caller = match Caller::open(call.thread) {
            Ok(caller) => caller,
            // It has been killed.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Answer::Proceed),
            Err(_) => {
                drop(state);
                note_unseen(actor, call, |name| Unseen::Process { name });
                return Ok(Answer::Proceed);
            }
        };
        files::answer(&mut Context {
            shared: &self.shared,
            actor,
            scene: &actor.session.scene,
            state: &mut state,
            caller: &caller,
            call,
            shape,
        })
    }

    fn give(
        self: &Arc<Self>,
        call: Call,
        actor: Option<Arc<Actor>>,
        answer: Result<Answer, Errno>,
    ) {
        match answer {
            Err(errno) => self.listener.finish(&call, Err(errno)),
            Ok(Answer::Proceed) => self.listener.proceed(&call),
            Ok(Answer::Return(value)) => self.listener.finish(&call, Ok(value)),
            Ok(Answer::File(file, flags)) => {
                self.listener.finish_with_file(&call, file.as_fd(), flags);
            }
            Ok(Answer::Open(opening)) if opening.may_block => {
                self.in_thread(call, move |server| server.give(call, actor, opening.open()));
            }
            Ok(Answer::Open(opening)) => self.give(call, actor, opening.open()),
            Ok(Answer::EnterFolder(folder)) => self.in_thread(call, move |server| {
                let _ = server.replace(&call, folder.as_fd(), Replacement::EnterFolder);
            }),
            Ok(Answer::Relay { program, how }) => self.in_thread(call, move |server| {
                let replaced = server.replace(&call, server.shared.samebits.as_fd(), how);
                if let (Err(errno), Some(actor)) = (replaced, actor) {
                    report_not_relayed(&actor, program, errno);
                }
            }),
            Ok(Answer::AwaitTurn(path)) => self.in_thread(call, move |server| {
                if actor.is_some_and(|actor| server.await_turn(&actor, path)) {
                    server.serve(call);
                } else {
                    server.listener.finish(&call, Err(Errno::EDEADLK));
                }
            }),
        }
    }

    fn in_thread(self: &Arc<Self>, call: Call, work: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let server = Arc::clone(self);
        if std::thread::Builder::new()
            .spawn(move || work(&server))
            .is_err()
        {
            self.listener.finish(&call, Err(Errno::ENOMEM));
        }
    }

    fn replace(&self, call: &Call, file: BorrowedFd<'_>, how: Replacement) -> Result<(), Errno> {
        restart::replace(&self.listener, call, file, how)
            .inspect_err(|errno| self.listener.finish(call, Err(*errno)))
    }

    /// Returns whether `path` has become free.
    fn await_turn(&self, actor: &Actor, path: PathBuf) -> bool {
        let session = &actor.session;
        while !session.is_over() {
            let started = Instant::now();
            let waited = self.shared.turns.wait(&path, session.id, WAIT_INTERVAL);
            session.add_waiting(started.elapsed());
            match waited {
                Wait::Free => return !session.is_over(),
                Wait::StillTaken => {}
                Wait::Deadlock => {
                    session.add_fault(Fault::Deadlock { path });
                    return false;
                }
            }
        }
        false
    }
}

fn report_not_relayed(actor: &Actor, program: PathBuf, errno: Errno) {
    let reason = match errno {
        // The caller has been killed.
        Errno::ENOENT | Errno::ESRCH => return,
        Errno::EPERM => "samebits may not trace the process that starts it, as under a debugger",
        other => other.desc(),
    };
    actor.session.add_fault(Fault::CannotStart {
        step: actor.step,
        program,
        reason: reason.to_owned(),
    });
}

/// Only steps are reported, as nothing of a script's own commands is recorded.
fn note_unseen(actor: &Actor, call: &Call, unseen: fn(String) -> Unseen) {
    if let Some(footprint) = &mut actor.session.state().facts.footprint {
        footprint.note_gap();
    }
    if actor.step.is_some()
        && let Ok(name) = fs::read(format!("/proc/{}/comm", call.thread))
    {
        let name = String::from_utf8_lossy(name.trim_ascii_end()).into_owned();
        actor.session.state().facts.unseen.insert(unseen(name));
    }
}
