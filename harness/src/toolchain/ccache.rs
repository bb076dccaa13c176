//! Finds ccache, and sets it up so that it never gives other code than the compiler would.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use crate::base::system::process::first_line;
use crate::base::system::programs;
use crate::store::cache::{Area, Cache};

/// The most that is kept for one target. It holds a project that builds inside LLVM's tree.
pub const SIZE_FOR_TARGET: &str = "2G";

/// With this variable, ccache only starts the compiler.
pub const DISABLE: &str = "CCACHE_DISABLE";

/// Where the objects of every project are kept, in a subfolder for each target. It may not exist.
///
/// Objects name the cache's folders, so they serve any checkout, but only a cache at the same path.
pub fn folder(cache: &Cache) -> PathBuf {
    cache.sole_entry(Area::Builds, "ccache").folder
}

/// `None` if ccache is missing, does not start, or was turned off by the user.
pub fn find() -> Option<PathBuf> {
    if env::var_os(DISABLE).is_some() {
        return None;
    }
    // Its absence is not remembered, because `--install` may yet end that.
    static WORKING: OnceLock<PathBuf> = OnceLock::new();
    if let Some(program) = WORKING.get() {
        return Some(program.clone());
    }
    let program = programs::find("ccache")?;
    let mut command = Command::new(&program);
    isolate(&mut command, "");
    let version = first_line(command.arg("--version"))?;
    if !version.starts_with("ccache version") {
        return None;
    }
    Some(WORKING.get_or_init(|| program).clone())
}

/// Keeps the user's settings from the ccache that `command` starts. They may be sloppy, or name a
/// store that others fill.
pub fn isolate(command: &mut Command, compiler_version: &str) {
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"CCACHE_") {
            command.env_remove(name);
        }
    }
    command
        .env("CCACHE_CONFIGPATH", "/dev/null")
        // Each CI job installs the compiler anew, so its time stamp says nothing.
        .env("CCACHE_COMPILERCHECK", "content")
        // The compiler's file may be a script, which stays the same through an upgrade.
        .env("CCACHE_NAMESPACE", compiler_version);
}
