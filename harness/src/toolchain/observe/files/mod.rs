//! Answers the system calls that name a file: notes what a step reads and writes, and leads a call
//! to another file where the caller should see one.
//!
//! There are three reasons for that. A target's program sees its sysroot's files before the host's.
//! What a step writes into the project or the build is `private` to its case. And a file of the
//! project that was not copied into the case's folder is fetched from its `originals`.

mod changing;
mod fetching;
pub mod listing;
pub mod originals;
pub mod private;
mod reading;
pub mod resolve;
mod sharing;
mod sysroot;
pub mod turns;
pub mod written;

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::answer::Answer;
use super::context::Context;
use super::kernel::calls::{Call, Effect, Shape};
use super::programs;

pub fn answer(context: &mut Context<'_>) -> Result<Answer, Errno> {
    match context.shape.effect {
        Effect::Look => reading::look(context),
        Effect::ReadLink => reading::read_link(context),
        Effect::EnterFolder => reading::enter_folder(context),
        Effect::List => reading::list(context),
        Effect::Rewind => {
            let (thread, descriptor) = (context.call.thread, context.call.int(0));
            context.state.listings.rewind(thread, descriptor);
            Ok(Answer::Proceed)
        }
        Effect::Open | Effect::Create => {
            let (flags, mode) = context.open_flags();
            if changing::is_for_writing(flags) {
                changing::open(context, flags, mode)
            } else {
                reading::open(context, flags)
            }
        }
        Effect::MakeFolder | Effect::MakeNode => changing::make(context),
        Effect::Truncate | Effect::SetStatus => changing::modify(context),
        Effect::Remove => changing::remove(context),
        Effect::Rename => changing::rename(context),
        Effect::Link => changing::link(context),
        Effect::Execute => programs::execute(context),
        Effect::Connect => reading::connect(context),
        Effect::HandleSignal => {
            context.caller.restart_after_signal(context.call.args[1])?;
            Ok(Answer::Proceed)
        }
    }
}

/// Whether the call changes no file and starts no program. This reads none of the caller's memory.
pub fn only_reads(call: &Call, shape: &Shape) -> bool {
    match shape.effect {
        Effect::Look
        | Effect::ReadLink
        | Effect::EnterFolder
        | Effect::List
        | Effect::Rewind
        | Effect::Connect => true,
        Effect::Open => {
            let flags = OFlag::from_bits_retain(call.int(shape.paths[0].name + 1));
            !changing::is_for_writing(flags)
        }
        _ => false,
    }
}
