//! Starts an ELF program that a process is executing: by leaving it to the kernel where that does
//! the right thing, and otherwise through a relay.

use std::ffi::OsString;
use std::fs;

use nix::errno::Errno;

use super::{Executed, relay, target_role};
use crate::model::record::Side;
use crate::project::config::target::{ElfKind, describe_elf};
use crate::toolchain::launch::Invocation;
use crate::toolchain::observe::answer::Answer;
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::facts::Fault;
use crate::toolchain::observe::roles::Role;

/// Starts the ELF program `executed`. With `is_diverted`, the kernel would not come to it.
pub fn start(
    context: &mut Context<'_>,
    executed: &Executed,
    leading_args: Vec<OsString>,
    is_diverted: bool,
) -> Result<Answer, Errno> {
    let world = &context.scene.world;
    let name = relay::own_name(context, executed, &leading_args)?;
    let on_host = || Invocation::on_host(&name, &executed.program);
    let (role, invocation) = match (context.actor.step, executed.side) {
        (None, _) => (Role::Script, on_host()),
        (Some(_), Side::Target) => (
            target_role(world, executed.place.real.clone()),
            world.starter.invocation(&name, &executed.program),
        ),
        (Some(_), Side::HostBasics) => (Role::HostBasics, on_host()),
        (Some(_), Side::Host) => (Role::Host, on_host()),
    };
    if let Some(reason) = obstacle_to(context, executed, &invocation) {
        context.state.facts.faults.insert(Fault::CannotStart {
            step: context.actor.step,
            program: executed.place.path.clone(),
            reason,
        });
        return Err(Errno::ENOEXEC);
    }
    let needs_relay = is_diverted || !invocation.is_direct();
    if !needs_relay && context.actor.step.is_none() {
        return Ok(Answer::Proceed);
    }
    let next = context.shared.actors.add(context.actor.in_role(role));
    if needs_relay {
        return relay::put_in_place(context, invocation, leading_args, next);
    }
    next.put_on(context.caller.thread)?;
    Ok(Answer::Proceed)
}

/// Why a step cannot start the program. It might carry on without, and so test something else.
fn obstacle_to(
    context: &Context<'_>,
    executed: &Executed,
    invocation: &Invocation,
) -> Option<String> {
    context.actor.step?;
    // A 64-bit host may well run 32-bit programs.
    let is_foreign = |kind: &ElfKind| Some(*kind) != context.shared.host_elf && kind.bits == 64;
    if executed.side == Side::Target {
        let loader = invocation
            .loader
            .as_ref()
            .filter(|loader| !loader.exists())?;
        Some(format!("its loader {} is missing", loader.display()))
    } else {
        let kind = executed.program.kind.filter(is_foreign)?;
        Some(format!("it is a program for {}", describe_elf(kind)))
    }
}

/// A file that was deleted, or is only in memory, has no path that lasts beyond the `exec`. QEMU
/// and the loader need one, so they get a copy.
pub fn give_path(context: &mut Context<'_>, executed: &mut Executed) -> Result<(), Errno> {
    if executed.side == Side::Target && executed.place.real.starts_with("/proc") {
        let copy = context
            .scene
            .folder
            .join(format!("{}.program", context.call.id));
        context.or_fault(&executed.asked, fs::copy(&executed.place.real, &copy))?;
        executed.program.path = copy;
    }
    Ok(())
}
