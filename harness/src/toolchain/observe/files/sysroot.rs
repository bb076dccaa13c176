//! Decides whether an absolute path means the sysroot's file or the host's.
//!
//! A target's program gets the sysroot's if there is one, as QEMU's `-L` gives it. So does a shell
//! that it starts, since a wrapper script speaks of the target's files. Any other program of the
//! host needs its own data, so it gets only what the host lacks.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::resolve::{Asked, Intent, Place, walk};
use crate::toolchain::observe::context::Context;
use crate::toolchain::observe::roles::Role;
use crate::toolchain::observe::world::INSTALLED;

/// The sysroot's file, if that is the one that the caller should get.
pub fn find(
    context: &mut Context<'_>,
    asked: &Asked,
    intent: Intent,
) -> Result<Option<Place>, Errno> {
    let Some(sysroot) = &context.scene.world.sysroot else {
        return Ok(None);
    };
    let is_for_sysroot = context.actor.step.is_some()
        && asked.path.is_absolute()
        && !asked.path.starts_with(sysroot);
    if !is_for_sysroot {
        return Ok(None);
    }
    for path in spellings(&asked.path) {
        let inside = Asked {
            folder: sysroot.clone(),
            path,
            ..*asked
        };
        let place = walk(context, &inside, intent)?;
        if is_preferred(&context.actor.role, &asked.path, &place, intent) {
            // The choice may rest on the host's lacking the file.
            context.trace(|footprint| footprint.note(&asked.path));
            return Ok(Some(place.diverted()));
        }
    }
    Ok(None)
}

/// `path` relative to the sysroot. On an installed system `/bin` is `/usr/bin`, but packages still
/// unpack into both, so a program has two spellings.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let relative = path.strip_prefix("/").unwrap_or(path);
    let mut spellings = vec![relative.to_owned()];
    let without_usr = relative.strip_prefix("usr").unwrap_or(relative);
    if without_usr.starts_with("bin") || without_usr.starts_with("sbin") {
        if without_usr == relative {
            spellings.push(Path::new("usr").join(relative));
        } else {
            spellings.push(without_usr.to_owned());
        }
    }
    spellings
}

fn is_preferred(role: &Role, path: &Path, inside: &Place, intent: Intent) -> bool {
    let is_installed = INSTALLED.iter().any(|folder| path.starts_with(folder));
    let host_lacks_it = || path.symlink_metadata().is_err();
    if inside.kind.is_none() {
        // Python puts its caches beside the modules that it found there.
        return intent == Intent::Create && inside.has_folder && is_installed && host_lacks_it();
    }
    if inside.is_folder() && !is_installed {
        return host_lacks_it();
    }
    if intent == Intent::Execute {
        return true;
    }
    match role {
        Role::Host => host_lacks_it(),
        // The host's loader is at work in every process but a native program of the target.
        Role::HostBasics | Role::Emulated { .. } if is_for_loader(path) => host_lacks_it(),
        _ => true,
    }
}

/// A shared library, or one of `/etc/ld.so.*`.
fn is_for_loader(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    name.ends_with(b".so") || memchr::memmem::find(name, b".so.").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_looked_for_with_and_without_usr() {
        let table: [(&str, &[&str]); 4] = [
            ("/bin/sh", &["bin/sh", "usr/bin/sh"]),
            ("/usr/sbin/x", &["usr/sbin/x", "sbin/x"]),
            ("/usr/share/bin/x", &["usr/share/bin/x"]),
            ("/binary", &["binary"]),
        ];
        for (path, expected) in table {
            let expected: Vec<PathBuf> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(spellings(Path::new(path)), expected);
        }
    }
}
