//! Answers the system calls that change a file, and notes which files a step may leave written.

use std::fs;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc;
use nix::sys::stat::Mode;

use super::resolve::{Intent, Place, resolve};
use super::sharing::{Sharing, begin_change, goes_private, has_turn, is_anothers, make_private};
use super::written::{Before, may_be_random};
use super::{fetching, listing};
use crate::toolchain::observe::answer::Answer;
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::kernel::calls::Effect;

/// The modes with which `mkstemp` and `mkdtemp` make files and folders of random names.
const RANDOM_FILE_MODE: Mode = Mode::from_bits_retain(0o600);
const RANDOM_FOLDER_MODE: u32 = 0o700;

pub fn is_for_writing(flags: OFlag) -> bool {
    let writing = OFlag::O_WRONLY | OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_TRUNC;
    flags.intersects(writing) && !flags.contains(OFlag::O_PATH)
}

pub fn open(context: &mut Context<'_>, flags: OFlag, mode: Mode) -> Result<Answer, Errno> {
    let creates = flags.contains(OFlag::O_CREAT);
    let is_exclusive = creates && flags.contains(OFlag::O_EXCL);
    let mut asked = context.asked(0)?;
    asked.follows_last_link = !flags.contains(OFlag::O_NOFOLLOW) && !is_exclusive;
    // `fopen` with "w" or "a" wants nothing of what the project has under that name.
    let reads_too = flags.contains(OFlag::O_RDWR) && !flags.contains(OFlag::O_TRUNC);
    let intent = if creates && (is_exclusive || !reads_too) {
        Intent::Create
    } else {
        Intent::Find
    };
    let mut place = resolve(context, &asked, intent)?;

    if flags.contains(OFlag::O_TMPFILE) {
        // The file has no name yet. It must be on the file system on which it may get one.
        if place.is_folder() && goes_private(context, &place) {
            make_private(context, &mut place)?;
        }
        return Ok(Answer::open_if_diverted(place, flags, mode));
    }
    if is_exclusive && is_anothers(context, &place) {
        return Ok(Answer::AwaitTurn(place.path));
    }
    let can_succeed = match place.kind {
        None => creates && place.has_folder,
        Some(kind) => kind.is_file() && !is_exclusive,
    };
    if !can_succeed {
        context.note_read(&place);
        return Ok(Answer::open_if_diverted(place, flags, mode));
    }

    // A script may log to a shared file while other cases run.
    let is_scripts_log = context.actor.step.is_none() && flags.contains(OFlag::O_APPEND);
    if !is_scripts_log && !has_turn(context, &place) {
        return Ok(Answer::AwaitTurn(place.path));
    }
    let is_shared = begin_change(context, &mut place)? == Sharing::Shared;
    // `cp -p` and `install` make their files in nearly the same way, but only for writing.
    let is_like_mkstemp = mode == RANDOM_FILE_MODE && flags.contains(OFlag::O_RDWR);
    let is_temporary = is_like_mkstemp || context.scene.is_temporary(&place.path);
    if is_exclusive && is_temporary && may_be_random(&place.path) {
        context.state.random.insert(place.path.clone());
    }
    if place.kind.is_none() || flags.contains(OFlag::O_TRUNC) {
        context.note_replaced(&place);
    } else if is_shared && flags.contains(OFlag::O_APPEND) {
        context.note_written(&place, Before::length_of);
    } else {
        context.note_written(&place, Before::contents_of);
    }
    Ok(Answer::open_if_diverted(place, flags, mode))
}

/// Makes a folder, a symbolic link or a special file.
pub fn make(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let mut place = resolve(context, &context.asked(0)?, Intent::Create)?;
    if is_anothers(context, &place) {
        return Ok(Answer::AwaitTurn(place.path));
    }
    if place.kind.is_none() && place.has_folder {
        if !has_turn(context, &place) {
            return Ok(Answer::AwaitTurn(place.path));
        }
        begin_change(context, &mut place)?;
        let [mode] = context.after_path();
        if context.shape.effect == Effect::MakeNode {
            context.note_replaced(&place);
        } else if mode as u32 == RANDOM_FOLDER_MODE && may_be_random(&place.path) {
            context.state.random.insert(place.path.clone());
        }
    }
    context.perform_if_diverted(&[&place])
}

/// Changes the length or the status of a file that exists.
pub fn modify(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let mut place = resolve(context, &context.asked(0)?, Intent::Find)?;
    if place.kind.is_some() && goes_private(context, &place) {
        make_private(context, &mut place)?;
    }
    if context.shape.effect == Effect::Truncate && place.is_file() {
        if !has_turn(context, &place) {
            return Ok(Answer::AwaitTurn(place.path));
        }
        context.note_change(&place.path);
        context.note_written(&place, Before::contents_of);
    }
    context.perform_if_diverted(&[&place])
}

pub fn remove(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let mut place = resolve(context, &context.asked(0)?, Intent::Find)?;
    if place.kind.is_some() && !has_turn(context, &place) {
        return Ok(Answer::AwaitTurn(place.path));
    }
    if place.is_folder() && is_filled(context, &place) {
        return Err(folder_not_removed(context));
    }
    context.note_removal(&place.path);
    if place.kind.is_none() || begin_change(context, &mut place)? != Sharing::Private {
        return context.perform_if_diverted(&[&place]);
    }
    let answer = context.perform_if_diverted(&[&place])?;
    // A script's changes are real. It may have made this folder, and must be able to clear it away.
    if context.actor.step.is_none() && !context.state.private.is_hidden(&place.path) {
        let _ = fs::remove_file(&place.path).or_else(|_| fs::remove_dir(&place.path));
    }
    context.state.private.hide(&place.path);
    Ok(answer)
}

/// Whether the caller sees something in the folder, where the kernel might not.
fn is_filled(context: &mut Context<'_>, folder: &Place) -> bool {
    listing::trace(context, &folder.path);
    let is_joined =
        goes_private(context, folder) || fetching::original_for(context, &folder.path).is_some();
    is_joined && !listing::entries(context, &folder.path).is_empty()
}

/// What `unlink` and `rmdir` say of a folder that is not empty.
fn folder_not_removed(context: &Context<'_>) -> Errno {
    let is_unlinkat = context.shape.number == libc::SYS_unlinkat;
    if is_unlinkat && context.call.int(2) & libc::AT_REMOVEDIR == 0 {
        Errno::EISDIR
    } else {
        Errno::ENOTEMPTY
    }
}

pub fn rename(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let mut old = resolve(context, &context.asked(0)?, Intent::Find)?;
    let mut new = resolve(context, &context.asked(1)?, Intent::Create)?;
    if old.kind.is_none() || !new.has_folder || old.path == new.path {
        return context.perform_if_diverted(&[&old, &new]);
    }
    if new.is_folder() {
        listing::trace(context, &new.path);
    }
    if let Some(errno) = refusal_to_replace(context, &old, &new) {
        return Err(errno);
    }
    for place in [&old, &new] {
        if !has_turn(context, place) {
            return Ok(Answer::AwaitTurn(place.path.clone()));
        }
    }
    // The host's folder cannot move. On this error, programs copy it file by file.
    if old.is_folder() && old.real == old.path && goes_private(context, &old) {
        return Err(Errno::EXDEV);
    }
    if old.is_folder() {
        fetching::fetch_all_below(context, &old.path)?;
    }
    let sharings = [
        begin_change(context, &mut old)?,
        begin_change(context, &mut new)?,
    ];
    context.note_removal(&old.path);
    context.note_replaced(&new);
    if rename_flags(context) & libc::RENAME_EXCHANGE != 0 {
        context.note_replaced(&old);
    }
    let answer = context.perform_if_diverted(&[&old, &new])?;
    for (place, sharing) in [old, new].iter().zip(sharings) {
        if sharing == Sharing::Private {
            context.state.private.hide(&place.path);
        }
    }
    Ok(answer)
}

fn rename_flags(context: &Context<'_>) -> u32 {
    if context.shape.number == libc::SYS_renameat2 {
        context.call.int(4).cast_unsigned()
    } else {
        0
    }
}

/// The error that the kernel would give. `mv FILE FOLDER` counts on one, and the folder must not be
/// taken for the step's output then.
fn refusal_to_replace(context: &Context<'_>, old: &Place, new: &Place) -> Option<Errno> {
    let flags = rename_flags(context);
    if new.kind.is_none() || flags & libc::RENAME_EXCHANGE != 0 {
        return None;
    }
    if flags & libc::RENAME_NOREPLACE != 0 {
        Some(Errno::EEXIST)
    } else if !new.is_folder() {
        old.is_folder().then_some(Errno::ENOTDIR)
    } else if !old.is_folder() {
        Some(Errno::EISDIR)
    } else if listing::entries(context, &new.path).is_empty() {
        None
    } else {
        Some(Errno::ENOTEMPTY)
    }
}

pub fn link(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let mut old = resolve(context, &context.asked(0)?, Intent::Find)?;
    let mut new = resolve(context, &context.asked(1)?, Intent::Create)?;
    if old.kind.is_some() && new.kind.is_none() && new.has_folder {
        if !has_turn(context, &new) {
            return Ok(Answer::AwaitTurn(new.path));
        }
        // A write through the new name must not reach the project's file.
        if old.is_file() && goes_private(context, &old) {
            make_private(context, &mut old)?;
        }
        begin_change(context, &mut new)?;
        context.note_replaced(&new);
    }
    context.perform_if_diverted(&[&old, &new])
}
