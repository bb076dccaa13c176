//! Answers the requests of samebits's own processes: that a step begins or ends, that a warm server
//! loads or takes a step, and what a relay should start. `launch::request` is the other side.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use serde::Serialize;

use super::Shared;
use super::answer::{Answer, errno_of};
use super::facts::Fault;
use super::files::written::Before;
use super::footprint::Footprint;
use super::kernel::caller::Caller;
use super::kernel::calls::Call;
use super::programs::launcher_of;
use super::roles::{Actor, Role};
use super::scene::{Ground, Scene};
use super::session::Session;
use crate::toolchain::launch::process_tag::Tag;
use crate::toolchain::launch::request::{Request, StepId};

/// The only step of the session in which a warm server loads.
const LOADING: StepId = 0;

pub fn answer(shared: &Shared, actor: Option<&Actor>, call: &Call) -> Result<Answer, Errno> {
    let caller = Caller::open(call.thread).map_err(errno_of)?;
    let text = caller.text(call.args[1])?;
    let request = serde_json::from_slice(text.as_bytes()).map_err(|_| Errno::EINVAL)?;
    match (request, actor) {
        // The folder is another if this is a samebits that runs within a case of ours.
        (Request::BeginStep { folder, step, tool }, Some(actor))
            if folder == actor.session.scene.folder =>
        {
            begin_step(shared, &actor.session, &caller, step, &tool)?;
            reply(&())
        }
        (Request::EndStep, Some(actor)) if matches!(actor.role, Role::Launcher { .. }) => {
            actor.session.end_step(actor.step.ok_or(Errno::EINVAL)?);
            reply(&())
        }
        (Request::LoadServer { client, folder }, None) => {
            reply(&load_server(shared, client, folder)?)
        }
        (
            Request::ServeStep {
                client,
                server,
                loaded_as,
            },
            None,
        ) => reply(&serve_step(shared, client, server, loaded_as)?),
        (Request::WhatToStart, Some(actor)) => {
            let Role::Relay { start, next } = &actor.role else {
                return Err(Errno::EINVAL);
            };
            let launcher = actor.in_role(Role::Launcher { next: Some(*next) });
            // It holds a whole environment, and a case may start many programs.
            shared.actors.remove(Tag::of(call.thread)?);
            shared.actors.add(launcher).put_on(call.thread)?;
            reply(start)
        }
        (Request::CannotStart { program, reason }, Some(actor)) => {
            actor.session.add_fault(Fault::CannotStart {
                step: actor.step,
                program,
                reason,
            });
            reply(&())
        }
        _ => Err(Errno::EINVAL),
    }
}

fn reply(value: &impl Serialize) -> Result<Answer, Errno> {
    let json = serde_json::to_vec(value).map_err(|_| Errno::EINVAL)?;
    Answer::with_bytes(&json, OFlag::O_CLOEXEC)
}

fn begin_step(
    shared: &Shared,
    session: &Arc<Session>,
    caller: &Caller,
    step: StepId,
    tool: &Path,
) -> Result<(), Errno> {
    launcher_of(shared, session, step, tool).put_on(caller.thread)?;
    let mut state = session.state();
    state.facts.steps.entry(step).or_default();
    if state.changed.is_empty() {
        return Ok(());
    }
    // In `tool --out /dev/fd/3 3>FILE`, the script has opened the file for the step.
    let descriptors = fs::read_dir(caller.in_proc("fd")).map_err(errno_of)?;
    for entry in descriptors.flatten() {
        let is_standard_stream = ["0", "1", "2"]
            .iter()
            .any(|name| entry.file_name() == *name);
        if !is_standard_stream && let Ok(real) = fs::read_link(entry.path()) {
            let path = state.private.public_path(&real);
            if state.changed.contains(&path) && real.is_file() {
                let candidates = state.candidates.entry(step).or_default();
                candidates.add(&path, || Before::contents_of(&real));
            }
        }
    }
    Ok(())
}

/// The tag of the tool that the process `client` is about to start.
fn tool_of(shared: &Shared, client: i32) -> Result<(Tag, Arc<Actor>), Errno> {
    let launcher = shared.actors.of(client)?.ok_or(Errno::EINVAL)?;
    let Role::Launcher { next: Some(tag) } = launcher.role else {
        return Err(Errno::EINVAL);
    };
    Ok((tag, shared.actors.get(tag).ok_or(Errno::EINVAL)?))
}

/// Returns the tag for a new server of `client`'s tool. It loads in `folder`, as a case of its own.
fn load_server(shared: &Shared, client: i32, folder: PathBuf) -> Result<Tag, Errno> {
    let (_, tool) = tool_of(shared, client)?;
    let (Role::Native { program } | Role::Emulated { program }) = &tool.role else {
        return Err(Errno::EINVAL);
    };
    let scratch = folder.parent().ok_or(Errno::EINVAL)?.to_owned();
    let scene = Scene {
        footprint: Some(Footprint::new(scratch)),
        ..Scene::bare(Arc::clone(&tool.session.scene.world), folder)
    };
    let session = Arc::new(Session::new(scene));
    Ok(launcher_of(shared, &session, LOADING, program))
}

/// Makes `server` a part of `client`'s step. If it must not be, this returns a file that it used as
/// it loaded, and that a new process might find otherwise.
fn serve_step(
    shared: &Shared,
    client: i32,
    server: i32,
    loaded_as: Tag,
) -> Result<Option<PathBuf>, Errno> {
    let loading = shared.actors.get(loaded_as).ok_or(Errno::EINVAL)?;
    shared.turns.release_all(loading.session.id);
    if let Some(path) = used_too_early(shared, &loading.session) {
        return Ok(Some(path));
    }
    let (tag, tool) = tool_of(shared, client)?;
    let mut of_server = loading.session.state();
    if let Some(footprint) = of_server.facts.footprint.take() {
        of_server.loaded = Some(Arc::new(footprint));
    }
    if let Some(loaded) = &of_server.loaded
        && let Some(footprint) = &mut tool.session.state().facts.footprint
    {
        footprint.add_server(loaded);
    }
    tag.put_on(server)?;
    Ok(None)
}

fn used_too_early(shared: &Shared, loading: &Session) -> Option<PathBuf> {
    let state = loading.state();
    let scene = &loading.scene;
    let changed_by_cases = shared.changed();
    let depends_on_case = |path: &&PathBuf| match scene.ground_of(path) {
        Ground::Case | Ground::Kernel => true,
        Ground::Protected | Ground::Elsewhere => changed_by_cases.contains(*path),
    };
    let read = state.facts.steps.values().flat_map(|step| &step.read);
    let path = read.filter(depends_on_case).chain(&state.changed).min()?;
    Some(path.strip_prefix(&scene.folder).unwrap_or(path).to_owned())
}
