//! Answers `execve`: notes which program a step starts, and sees that a target's program runs on
//! its target.
//!
//! The kernel cannot start a foreign program, and would give a native one the host's libraries. So
//! samebits itself is executed in its place, as a `relay` that puts QEMU or the loader before it.

mod basics;
mod hosts_copy;
pub mod relay;
mod shebang;
mod starting;

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use super::Shared;
use super::answer::Answer;
use super::context::Context;
use super::facts::Started;
use super::files::resolve::{Asked, Intent, Place, resolve, walk};
use super::roles::{Actor, Role};
use super::scene::Ground;
use super::session::Session;
use super::world::World;
use crate::model::record::Side;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::launch::process_tag::Tag;
use crate::toolchain::launch::request::StepId;
pub use shebang::Shebang;

/// The kernel's limit on scripts that name other scripts as their interpreters.
const MOST_INTERPRETERS: usize = 4;

/// A file that is being executed, or that a script names as its interpreter.
struct Executed {
    /// As it was named.
    asked: PathBuf,
    place: Place,
    program: Program,
    side: Side,
}

/// Returns the tag for a process of samebits whose next `exec` starts `tool` as `step`.
pub fn launcher_of(shared: &Shared, session: &Arc<Session>, step: StepId, tool: &Path) -> Tag {
    let in_role = |role| Actor {
        session: Arc::clone(session),
        step: Some(step),
        role,
    };
    let mut next = None;
    if Program::read(tool).is_ok_and(|program| program.kind.is_some()) {
        let program = tool.canonicalize().unwrap_or_else(|_| tool.to_owned());
        next = Some(
            shared
                .actors
                .add(in_role(target_role(&session.scene.world, program))),
        );
    }
    shared.actors.add(in_role(Role::Launcher { next }))
}

fn target_role(world: &World, program: PathBuf) -> Role {
    if world.starter.is_emulated() {
        Role::Emulated { program }
    } else {
        Role::Native { program }
    }
}

pub fn execute(context: &mut Context<'_>) -> Result<Answer, Errno> {
    if let Role::Launcher { next: Some(tool) } = context.actor.role {
        if context.state.facts.footprint.is_some() {
            let asked = context.asked(0)?;
            let place = walk(context, &asked, Intent::Execute)?;
            context.trace(|footprint| footprint.note_program(&place.real));
        }
        tool.put_on(context.caller.thread)?;
        return Ok(Answer::Proceed);
    }
    let asked = context.asked(0)?;
    let place = resolve(context, &asked, Intent::Execute)?;
    context.note_read(&place);
    if !place.real.is_file() || access(&place.real, AccessFlags::X_OK).is_err() {
        return refuse(&place);
    }
    context.trace(|footprint| footprint.note_program(&place.real));
    if is_samebits(context, &place) {
        return become_samebits(context, &asked.path);
    }
    let Some(first) = examine(context, asked.path, place) else {
        return Ok(Answer::Proceed);
    };
    hosts_copy::check(context, &first);
    // A launcher is executing the tool itself, which is a script.
    if !matches!(context.actor.role, Role::Launcher { .. }) {
        note_started(context, &first);
    }
    follow_interpreters(context, first)
}

/// For a path that is no program. Most come from a search along PATH.
fn refuse(place: &Place) -> Result<Answer, Errno> {
    if !place.is_diverted {
        Ok(Answer::Proceed)
    } else if place.kind.is_some() {
        Err(Errno::EACCES)
    } else {
        Err(Errno::ENOENT)
    }
}

fn is_samebits(context: &Context<'_>, place: &Place) -> bool {
    match (place.real.metadata(), context.shared.samebits.metadata()) {
        (Ok(file), Ok(own)) => (file.dev(), file.ino()) == (own.dev(), own.ino()),
        _ => false,
    }
}

/// A tool that is started by its name under `tools:` is a step of its own, even within another.
fn become_samebits(context: &mut Context<'_>, link: &Path) -> Result<Answer, Errno> {
    let name = link.file_name().unwrap_or_default();
    let tool = context.scene.world.tools.get(name);
    let Some(step) = context.step_facts() else {
        return Ok(Answer::Proceed);
    };
    if let Some(path) = tool {
        step.started.insert(Started {
            name: name.to_string_lossy().into_owned(),
            path: path.clone(),
            side: Side::Target,
        });
    }
    let script = Actor::script(&context.actor.session);
    context
        .shared
        .actors
        .add(script)
        .put_on(context.caller.thread)?;
    Ok(Answer::Proceed)
}

/// `None` for a file that cannot be read, or a damaged one.
fn examine(context: &Context<'_>, asked: PathBuf, place: Place) -> Option<Executed> {
    let program = Program::read(&place.real).ok()?;
    let world = &context.scene.world;
    // That includes a file in memory, which the step has made.
    let is_in_targets_reach =
        world.is_tool(&place.path) || context.scene.ground_of(&place.path) != Ground::Elsewhere;
    let is_targets = match program.kind {
        None => is_in_targets_reach,
        Some(kind) => {
            kind == world.elf && (is_in_targets_reach || Some(kind) != context.shared.host_elf)
        }
    };
    let side = if is_targets {
        Side::Target
    } else if basics::contains(asked.file_name()?) {
        Side::HostBasics
    } else {
        Side::Host
    };
    Some(Executed {
        asked,
        place,
        program,
        side,
    })
}

fn note_started(context: &mut Context<'_>, executed: &Executed) {
    // A target's script is not worth a note, since it is its interpreter that runs somewhere.
    if executed.side == Side::Target && executed.program.kind.is_none() {
        return;
    }
    let name = executed.asked.file_name().unwrap_or_default();
    if let Some(step) = context.step_facts() {
        step.started.insert(Started {
            name: name.to_string_lossy().into_owned(),
            path: executed.place.path.clone(),
            side: executed.side,
        });
    }
}

/// Does what the kernel does with `#!`, but with the interpreters that the caller should see.
fn follow_interpreters(context: &mut Context<'_>, mut current: Executed) -> Result<Answer, Errno> {
    let mut is_diverted = current.place.is_diverted;
    let mut leading_args: Vec<OsString> = Vec::new();
    for _ in 0..=MOST_INTERPRETERS {
        if current.program.kind.is_some() {
            starting::give_path(context, &mut current)?;
            return starting::start(context, &current, leading_args, is_diverted);
        }
        let Some(shebang) = Shebang::of(&current.place.real) else {
            return if is_diverted {
                Err(Errno::ENOEXEC)
            } else {
                Ok(Answer::Proceed)
            };
        };
        leading_args.insert(0, script_path(context, &current).into());
        leading_args.splice(0..0, shebang.argument);

        let asked = Asked {
            folder: context.caller.path_of(nix::libc::AT_FDCWD)?,
            path: shebang.interpreter,
            follows_last_link: true,
        };
        // A script of the host needs the host's interpreter, which has its modules.
        let is_targets = current.side == Side::Target;
        let place = if is_targets {
            resolve(context, &asked, Intent::Execute)?
        } else {
            walk(context, &asked, Intent::Execute)?
        };
        is_diverted |= place.is_diverted;
        if !place.is_file() {
            return Err(Errno::ENOENT);
        }
        let mut interpreter = examine(context, asked.path, place).ok_or(Errno::EACCES)?;
        if is_targets {
            hosts_copy::check(context, &interpreter);
            note_started(context, &interpreter);
        } else {
            interpreter.side = current.side;
        }
        current = interpreter;
    }
    Err(Errno::ELOOP)
}

/// The path by which an interpreter is told of its script. A host's interpreter would not find a
/// sysroot's script by the path that was asked for.
fn script_path(context: &Context<'_>, script: &Executed) -> PathBuf {
    let sysroot = context.scene.world.sysroot.as_ref();
    if let Some(sysroot) = sysroot.filter(|sysroot| !script.asked.starts_with(sysroot))
        && script.place.path.starts_with(sysroot)
        && let Ok(below_root) = script.asked.strip_prefix("/")
        && sysroot.join(below_root).exists()
    {
        return sysroot.join(below_root);
    }
    script.asked.clone()
}
