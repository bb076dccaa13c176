//! Finds lit and the version number in an LLVM installation, to read lit suites with the one and to
//! tell by the other which LLVM a target uses.
//!
//! `prefix` is the installation's top folder. It comes from Debian's packages, as
//! `SYSROOT/usr/lib/llvm-19` does, or the user names it under `llvm:` in the configuration.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::debian;

/// The script that starts the lit of the installation at `prefix`.
pub fn lit_in(prefix: &Path) -> Option<PathBuf> {
    [debian::llvm::LIT_SCRIPT, "bin/llvm-lit", "bin/lit"]
        .into_iter()
        .map(|script| prefix.join(script))
        .find(|path| path.is_file())
}

/// The installation's full version from its CMake package, such as `19.1.7`, or else the major
/// version from the folder's name: `19` for `llvm-19`.
pub fn version_in(prefix: &Path) -> Option<String> {
    let package =
        fs::read_to_string(prefix.join("lib/cmake/llvm/LLVMConfig.cmake")).unwrap_or_default();
    match pattern!(r"set\(LLVM_PACKAGE_VERSION (\d[^)\s]*)\)").captures(&package) {
        Some(setting) => Some(setting[1].to_owned()),
        None => debian::llvm::version_of_prefix(prefix).map(|major| major.to_string()),
    }
}
