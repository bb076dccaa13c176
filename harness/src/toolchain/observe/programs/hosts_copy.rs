//! Notices a program that runs on the host although the target has its own of that name. Every
//! target would then get the same result from it, and the target's own would go untested.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Executed;
use crate::base::digest::Digest;
use crate::model::lit_helpers::is_meant_for_host;
use crate::model::record::Side;
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::facts::Fault;
use crate::toolchain::observe::scene::Ground;

pub fn check(context: &mut Context<'_>, executed: &Executed) {
    let Some(name) = executed.asked.file_name() else {
        return;
    };
    if is_meant_for_host(name) || !may_be_hosts_copy(context, executed) {
        return;
    }
    let used = &executed.place;
    if let Some(own) = own_program(context, name, executed.side)
        && !is_same_program(context, &own, &used.path)
    {
        context.state.facts.faults.insert(Fault::HostsCopy {
            step: context.actor.step,
            name: name.to_string_lossy().into_owned(),
            used: used.path.clone(),
            own,
        });
    }
}

fn may_be_hosts_copy(context: &Context<'_>, executed: &Executed) -> bool {
    let (world, path) = (&context.scene.world, &executed.place.path);
    match executed.side {
        Side::Host | Side::HostBasics => !world.is_tool(path),
        // The user's own build for this machine may lie in the project, or have been copied from it.
        Side::Target => {
            executed.program.kind == context.shared.host_elf
                && !world.owns(path)
                && !world.is_tool(path)
                && !context.state.changed.contains(path)
        }
    }
}

/// A script's commands, a shell and coreutils are meant to be the host's, even if the sysroot has
/// them too. For those, only what the project builds counts.
fn own_program(context: &mut Context<'_>, name: &OsStr, side: Side) -> Option<PathBuf> {
    let world = &context.scene.world;
    if context.actor.step.is_none() || side == Side::HostBasics {
        world.built_program(name)
    } else {
        for place in world.places_for_program(name) {
            context.trace(|footprint| footprint.note(&place));
        }
        world.own_program(name)
    }
}

/// A build may leave a program in the project, and copy it to the build folder.
fn is_same_program(context: &Context<'_>, own: &Path, used: &Path) -> bool {
    context.scene.ground_of(used) != Ground::Elsewhere
        && matches!((Digest::of_file(own), Digest::of_file(used)), (Ok(a), Ok(b)) if a == b)
}
