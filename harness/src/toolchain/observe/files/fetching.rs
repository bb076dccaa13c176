//! Gives a step the project's files that were not copied into its case's folder, as it looks for
//! them.

use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::listing;
use super::originals::Originals;
use crate::toolchain::observe::context::Context;

/// Only a step gets the project's other files. A script has named those that it needs.
pub fn originals<'a>(context: &Context<'a>) -> Option<&'a Originals> {
    context.actor.step?;
    context.scene.originals.as_ref()
}

/// The project's file that would be copied to `path`, unless the case has removed that.
pub fn original_for(context: &Context<'_>, path: &Path) -> Option<PathBuf> {
    let original = originals(context)?.original_of(path)?;
    let kind = original.symlink_metadata().ok()?.file_type();
    let is_special = !(kind.is_file() || kind.is_dir() || kind.is_symlink());
    let removed = &context.state.removed;
    if is_special || path.ancestors().any(|part| removed.contains(part)) {
        return None;
    }
    Some(original)
}

/// Copies the project's file to `path`, which does not exist. Returns whether there is one.
pub fn fetch(context: &mut Context<'_>, path: &Path) -> Result<bool, Errno> {
    if let Some(original) = originals(context).and_then(|all| all.original_of(path)) {
        context.trace(|footprint| footprint.note(&original));
    }
    let (Some(originals), Some(original)) = (originals(context), original_for(context, path))
    else {
        return Ok(false);
    };
    context.or_fault(&original, originals.copy(&original, path))?;
    context.state.facts.fetched.push(path.to_owned());
    Ok(true)
}

/// For a folder that is about to move, after which nothing could be fetched into it.
pub fn fetch_all_below(context: &mut Context<'_>, folder: &Path) -> Result<(), Errno> {
    listing::trace(context, folder);
    if original_for(context, folder).is_none() {
        return Ok(());
    }
    for name in listing::entries(context, folder).into_keys() {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            fetch(context, &path)?;
        }
        if path.is_dir() && !path.is_symlink() {
            fetch_all_below(context, &path)?;
        }
    }
    Ok(())
}
