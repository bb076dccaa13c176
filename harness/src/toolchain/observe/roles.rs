//! Which case and step a process belongs to, and what kind of program it is running.
//!
//! A process carries a tag (see `launch::process_tag`), which its children inherit. The tag leads
//! to an `Actor`, and is replaced whenever the process executes a program.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;

use super::programs::relay::Start;
use super::session::Session;
use crate::toolchain::launch::process_tag::Tag;
use crate::toolchain::launch::request::StepId;

pub struct Actor {
    pub session: Arc<Session>,
    /// `None` outside any step.
    pub step: Option<StepId>,
    pub role: Role,
}

pub enum Role {
    /// The case's shell and its commands, or samebits before it has begun a step.
    Script,
    /// samebits, about to start a program. That program gets `next`, or else is examined as any
    /// other that a step starts.
    Launcher { next: Option<Tag> },
    /// samebits, put in the place of a program that the kernel cannot start as it is.
    Relay { start: Box<Start>, next: Tag },
    /// A program of the target that runs without an emulator.
    Native { program: PathBuf },
    /// QEMU, with a program of the target as its guest.
    Emulated { program: PathBuf },
    /// A shell or one of coreutils, started by a step.
    HostBasics,
    /// Any other program of the host that a step has started.
    Host,
}

impl Actor {
    /// An actor of the same step.
    pub fn in_role(&self, role: Role) -> Self {
        Self {
            session: Arc::clone(&self.session),
            step: self.step,
            role,
        }
    }

    pub fn script(session: &Arc<Session>) -> Self {
        Self {
            session: Arc::clone(session),
            step: None,
            role: Role::Script,
        }
    }
}

#[derive(Default)]
pub struct Actors(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_tag: HashMap<Tag, Arc<Actor>>,
    added: u64,
}

impl Actors {
    pub fn add(&self, actor: Actor) -> Tag {
        let mut table = self.table();
        let tag = Tag::numbered(table.added);
        table.added += 1;
        table.by_tag.insert(tag, Arc::new(actor));
        tag
    }

    pub fn get(&self, tag: Tag) -> Option<Arc<Actor>> {
        self.table().by_tag.get(&tag).cloned()
    }

    /// `None` if the process has no tag, or one of a case that has ended.
    pub fn of(&self, process: i32) -> Result<Option<Arc<Actor>>, Errno> {
        Ok(self.get(Tag::of(process)?))
    }

    pub fn remove(&self, tag: Tag) {
        self.table().by_tag.remove(&tag);
    }

    pub fn remove_all_of(&self, session: &Session) {
        self.table()
            .by_tag
            .retain(|_, actor| actor.session.id != session.id);
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
