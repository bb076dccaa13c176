//! Answers the system calls that only read: opening for reading, `stat`, `readlink`, `chdir`,
//! listing a folder and connecting to a socket.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc;
use nix::sys::stat::Mode;

use super::fetching;
use super::listing::{self, Reader};
use super::resolve::{Asked, Intent, Place, resolve, true_target};
use crate::toolchain::launch::native;
use crate::toolchain::observe::answer::{Answer, errno_of};
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::footprint::Footprint;
use crate::toolchain::observe::roles::Role;

/// Resolves `asked`, and notes that the step looked for it. `None` if the kernel can be left to it.
fn find(context: &mut Context<'_>, asked: &Asked) -> Result<Option<Place>, Errno> {
    // Most of a step's calls are the loader's, which looks for each library in many folders.
    let sysroot = context.scene.world.sysroot.as_ref();
    let is_in_sysroot = sysroot.is_some_and(|sysroot| asked.path.starts_with(sysroot));
    if is_in_sysroot && !context.state.private.is_used() {
        context.trace(|footprint| footprint.note(&asked.path));
        return Ok(None);
    }
    let place = resolve(context, asked, Intent::Find)?;
    context.note_read(&place);
    Ok(Some(place))
}

pub fn look(context: &mut Context<'_>) -> Result<Answer, Errno> {
    match find(context, &context.asked(0)?)? {
        Some(place) => context.perform_if_diverted(&[&place]),
        None => Ok(Answer::Proceed),
    }
}

pub fn read_link(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let Some(place) = find(context, &context.asked(0)?)? else {
        return Ok(Answer::Proceed);
    };
    let Some(target) = true_target(context, &place.path, Intent::Find) else {
        return context.perform_if_diverted(&[&place]);
    };
    let [buffer, room] = context.after_path();
    let text = target.as_os_str().as_bytes();
    let text = &text[..text.len().min(room as usize)];
    context.caller.write(buffer, text)?;
    Ok(Answer::Return(text.len() as i64))
}

pub fn open(context: &mut Context<'_>, flags: OFlag) -> Result<Answer, Errno> {
    let mut asked = context.asked(0)?;
    asked.follows_last_link = !flags.contains(OFlag::O_NOFOLLOW);
    let Some(place) = find(context, &asked)? else {
        return Ok(Answer::Proceed);
    };
    if place.is_folder() {
        let thread = context.caller.thread;
        context.state.listings.abandon(thread, &place.path);
    }
    // Only `O_PATH` opens a link itself, and such a descriptor cannot be handed over. This is how
    // the C library's `lchmod` would have ended anyway.
    let is_link = place.kind.is_some_and(|kind| kind.is_symlink());
    if is_link && place.is_diverted && flags.contains(OFlag::O_PATH) {
        return Err(Errno::EOPNOTSUPP);
    }
    if let Some(command_line) = own_command_line(context, &place) {
        return Answer::with_bytes(&command_line, flags);
    }
    Ok(Answer::open_if_diverted(place, flags, Mode::empty()))
}

/// A native program's own `/proc/self/cmdline`, without the words that started its loader.
fn own_command_line(context: &Context<'_>, place: &Place) -> Option<Vec<u8>> {
    let is_native = matches!(context.actor.role, Role::Native { .. });
    if !is_native || place.path != context.caller.in_proc("cmdline") {
        return None;
    }
    native::without_loader(&fs::read(&place.path).ok()?)
}

pub fn enter_folder(context: &mut Context<'_>) -> Result<Answer, Errno> {
    match find(context, &context.asked(0)?)? {
        Some(place) if place.is_diverted => {
            if place.kind.is_some() && !place.is_folder() {
                return Err(Errno::ENOTDIR);
            }
            let folder = File::open(&place.real).map_err(errno_of)?;
            Ok(Answer::EnterFolder(folder))
        }
        _ => Ok(Answer::Proceed),
    }
}

pub fn list(context: &mut Context<'_>) -> Result<Answer, Errno> {
    let descriptor = context.call.int(0);
    let real = context.caller.path_of(descriptor)?;
    let folder = context.state.private.public_path(&real);
    listing::trace(context, &folder);
    let thread = context.caller.thread;
    let reader = || Reader {
        thread,
        descriptor,
        folder: folder.clone(),
    };
    if !context.state.listings.has_begun(&reader()) {
        let is_joined = context.state.private.covers(&folder)
            || fetching::original_for(context, &folder).is_some();
        if !is_joined || !real.is_dir() {
            return Ok(Answer::Proceed);
        }
        let entries = listing::entries(context, &folder);
        context.state.listings.begin(reader(), entries);
    }
    let room = context.call.int(2).cast_unsigned() as usize;
    let records = context.state.listings.next(&reader(), room)?;
    context.caller.write(context.call.args[1], &records)?;
    Ok(Answer::Return(records.len() as i64))
}

/// What a server answers is in no file, so the case's footprint has a gap. That is not so for a
/// socket that is absent, as when the C library looks for a cache of user names.
pub fn connect(context: &mut Context<'_>) -> Result<Answer, Errno> {
    if context.state.facts.footprint.is_none() {
        return Ok(Answer::Proceed);
    }
    let length = (context.call.int(2).cast_unsigned() as usize).min(size_of::<libc::sockaddr_un>());
    let address = context.caller.read(context.call.args[1], length)?;
    let family = (libc::AF_UNIX as libc::sa_family_t).to_ne_bytes();
    match address.strip_prefix(&family) {
        Some(name @ [b'/', ..]) => {
            let path = name.split(|byte| *byte == 0).next().unwrap_or(name);
            context.trace(|footprint| footprint.note(Path::new(OsStr::from_bytes(path))));
        }
        _ => context.trace(Footprint::note_gap),
    }
    Ok(Answer::Proceed)
}
