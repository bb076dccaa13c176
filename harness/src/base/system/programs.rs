//! Finds programs on the host.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// Makes the loader list a program's libraries in place of running it.
pub const TRACE_LIBRARIES: &str = "LD_TRACE_LOADED_OBJECTS";

pub fn find(program: &str) -> Option<PathBuf> {
    let statically_linked = || {
        which::which(format!("{program}-static"))
            .ok()
            .filter(|_| program.starts_with("qemu-"))
    };
    which::which(program)
        .ok()
        .or_else(statically_linked)
        .and_then(|path| std::path::absolute(path).ok())
}

pub fn require(program: &str) -> Result<PathBuf> {
    find(program).with_context(|| format!("`{program}` was not found on PATH"))
}

pub fn absence_of(program: &str) -> String {
    format!(
        "`{program}` {}",
        if program.contains('/') {
            "is not an executable file"
        } else {
            "was not found on PATH"
        }
    )
}
