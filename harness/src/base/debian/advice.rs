//! The commands and phrases about apt that error messages use when they tell the user how to fix
//! something. They are here so that no other module has to name the package manager.

use super::host;
use crate::base::system::container::current_image;
use crate::base::text::{command_line, quote};

/// The package manager's name in messages.
pub const PACKAGE_MANAGER: &str = "apt";

/// The command with which the user can install `packages` on the host.
pub fn install_command(packages: &[&str]) -> String {
    command_line(host::install_command(packages))
}

/// How to get `package` onto the system on which samebits runs, which may be a container.
pub fn install_beside_samebits(package: &str) -> String {
    match current_image() {
        Some(image) => format!(
            "add {package} to {image}: --install does that for a program under `requires:`; \
             otherwise name an image that has it under `container:`"
        ),
        None => format!("install {package} on the host"),
    }
}

/// The command that names the package that has `file`.
pub fn search_command(file: &str) -> String {
    format!("apt-file search {}", quote(file))
}

/// What must hold for packages of `architectures` to be fetched. It completes "check that …".
pub fn sources_carry(architectures: &str) -> String {
    format!("the host's apt sources can be reached and carry {architectures}")
}

/// What to do if the host's sources answer, and have no packages of `architecture`.
pub fn get_architecture(architecture: &str) -> String {
    if host::release().iter().any(|line| line == "ID=ubuntu") {
        return "Ubuntu keeps it on other servers; set `container: debian:13` to take packages from Debian".into();
    }
    format!("add a source that carries {architecture}, or give the target a `sysroot:`")
}
