//! Makes a project's own code walk LLVM's address-ordered containers backwards, with any build of
//! LLVM.
//!
//! LLVM decides the direction in one header. The compiler is made to find ours first.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::base::system::files::write_atomically;

pub const HEADER: &str = include_str!("ReverseIteration.h");

/// In a folder of compiler wrappers.
const INCLUDE_FOLDER: &str = "reversed";
/// As LLVM's containers include it.
const INCLUDED_AS: &str = "llvm/Support/ReverseIteration.h";

/// `-iquote` is searched before every `-I` and `-isystem`, even those that come earlier.
pub fn flag(wrappers: &Path) -> String {
    format!("-iquote{}", wrappers.join(INCLUDE_FOLDER).display())
}

/// An unchanged header keeps its time stamp, or every file would be compiled again.
pub fn write_header(wrappers: &Path) -> Result<()> {
    let path = wrappers.join(INCLUDE_FOLDER).join(INCLUDED_AS);
    if fs::read_to_string(&path).is_ok_and(|old| old == HEADER) {
        return Ok(());
    }
    write_atomically(&path, HEADER.as_bytes())
}
