//! Keeps one case's changes to files from the others.
//!
//! A change in the case's own folder just happens. A step's change to the project, the build or the
//! sysroot goes to a private copy. Any other file is shared with the cases that run at the same
//! time, so they take turns at it.

use std::os::unix::fs::FileTypeExt;

use nix::errno::Errno;

use super::resolve::Place;
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::scene::Ground;

/// Who else can see a change.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// It is in the case's folder, or to no file at all.
    Own,
    Private,
    Shared,
}

/// Notes the change, and leads `place` to a private copy if it needs one.
pub fn begin_change(context: &mut Context<'_>, place: &mut Place) -> Result<Sharing, Errno> {
    context.note_change(&place.path);
    if goes_private(context, place) {
        make_private(context, place)?;
        return Ok(Sharing::Private);
    }
    Ok(match context.scene.ground_of(&place.path) {
        Ground::Case | Ground::Kernel => Sharing::Own,
        Ground::Protected | Ground::Elsewhere => Sharing::Shared,
    })
}

pub fn goes_private(context: &Context<'_>, place: &Place) -> bool {
    if context.scene.ground_of(&place.path) != Ground::Protected {
        return false;
    }
    if context.state.private.covers(&place.path) {
        return true;
    }
    let is_special = place
        .kind
        .is_some_and(|kind| kind.is_fifo() || kind.is_socket());
    context.actor.step.is_some() && !is_special && !context.scene.world.keeps_writes_to(&place.path)
}

pub fn make_private(context: &mut Context<'_>, place: &mut Place) -> Result<(), Errno> {
    let copied = context.state.private.make_copy(&place.path);
    place.real = context.or_fault(&place.path, copied)?;
    place.is_diverted = true;
    Ok(())
}

/// Whether `place` exists because another case, which is still running, has written it. That may
/// yet remove it, so it is too early to fail for its being there.
pub fn is_anothers(context: &Context<'_>, place: &Place) -> bool {
    let own_id = context.actor.session.id;
    place.kind.is_some() && context.shared.turns.is_taken(&place.real, own_id)
}

/// Whether the case may change `place` now. If so, no other may until this one has ended.
pub fn has_turn(context: &Context<'_>, place: &Place) -> bool {
    let needs_turn = match context.scene.ground_of(&place.path) {
        Ground::Case | Ground::Kernel => false,
        Ground::Protected => !goes_private(context, place),
        // Only a step's files are compared there.
        Ground::Elsewhere => context.actor.step.is_some(),
    };
    !needs_turn
        || (context.scene.is_ignored)(&place.path)
        || context
            .shared
            .turns
            .try_take(&place.path, context.actor.session.id)
}
