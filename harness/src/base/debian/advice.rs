//! The commands and phrases about apt that error messages use when they tell the user how to fix
//! something. They are here so that no other module has to name the package manager.

use super::host;
use crate::base::text::{command_line, quote};

/// The package manager's name in messages.
pub const PACKAGE_MANAGER: &str = "apt";

/// The command with which the user can install `packages` on the host.
pub fn install_command(packages: &[&str]) -> String {
    command_line(host::install_command(packages))
}

/// The command that names the package that has `file`.
pub fn search_command(file: &str) -> String {
    format!("apt-file search {}", quote(file))
}

/// What must hold for packages of `architectures` to be fetched. It completes "check that …".
pub fn sources_carry(architectures: &str) -> String {
    format!("the host's apt sources can be reached and carry {architectures}")
}

/// The usual reason why the host's sources lack an architecture, and the way out.
pub const WHERE_SOURCES_FALL_SHORT: &str = "Ubuntu's do not: use a Debian container";
