//! Finds programs on the host.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The environment variable that makes the dynamic loader list a program's libraries in place of
/// running it.
pub const TRACE_LIBRARIES: &str = "LD_TRACE_LOADED_OBJECTS";

pub fn find(program: &str) -> Option<PathBuf> {
    let mut found = which::which(program);
    // Statically linked builds of QEMU have a suffix.
    if found.is_err() && program.starts_with("qemu-") {
        found = which::which(format!("{program}-static"));
    }
    std::path::absolute(found.ok()?).ok()
}

pub fn require(program: &str) -> Result<PathBuf> {
    find(program).with_context(|| format!("`{program}` was not found on PATH"))
}

/// The error message for a `program` that [`find`] did not find. It may be a name or a path.
pub fn absence_of(program: &str) -> String {
    if program.contains('/') {
        format!("`{program}` is not an executable file")
    } else {
        format!("`{program}` was not found on PATH")
    }
}
