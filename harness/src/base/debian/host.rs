//! The host's own package manager: which release it serves, what it offers, and installing with it.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;
use nix::unistd::geteuid;

use crate::base::progress;
use crate::base::system::process::{ask, stop_if_interrupted};
use crate::base::system::{container, programs};
use crate::base::text::command_line;

/// Identifies the host's distribution and release, which decide what packages are on offer.
pub fn release() -> Vec<String> {
    description()
        .lines()
        .filter(|line| line.starts_with("ID=") || line.starts_with("VERSION_ID="))
        .map(str::to_owned)
        .collect()
}

fn description() -> String {
    fs::read_to_string("/etc/os-release").unwrap_or_default()
}

pub fn has_package_manager() -> bool {
    programs::find("apt-get").is_some()
}

/// For which architectures the host's package manager has packages with Debian's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    EveryArchitecture,
    /// Ubuntu keeps its other architectures on other servers, and has other versions.
    OwnArchitecture,
    Nothing,
}

pub fn supply() -> Supply {
    if has_package_manager() {
        supply_of(&description())
    } else {
        Supply::Nothing
    }
}

fn supply_of(description: &str) -> Supply {
    let is_like = |name| {
        let families = ["ID", "ID_LIKE"].map(|key| field(description, key).unwrap_or_default());
        families
            .iter()
            .any(|names| names.split(' ').any(|word| word == name))
    };
    if is_like("ubuntu") {
        Supply::OwnArchitecture
    } else if is_like("debian") {
        Supply::EveryArchitecture
    } else {
        Supply::Nothing
    }
}

/// The number of the host's release, if it is one of Debian's and has apt.
pub fn debian_release() -> Option<u32> {
    let description = description();
    if field(&description, "ID") != Some("debian") || !has_package_manager() {
        return None;
    }
    field(&description, "VERSION_ID")?.parse().ok()
}

fn field<'a>(description: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = description.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(name, _)| *name == key)?;
    Some(value.trim_matches(['"', '\'']))
}

/// The packages on offer whose names start with `prefix`. There are none without package lists.
pub(super) fn packages_starting_with(prefix: &str) -> Vec<String> {
    match ask(Command::new("apt-cache").args(["pkgnames", prefix])) {
        Ok(answer) => answer.text.lines().map(str::to_owned).collect(),
        Err(_) => Vec::new(),
    }
}

/// Installs `packages` on the host. With none, it runs nothing.
pub fn install(packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    progress::report(progress::Prepare::InstallingPackages {
        packages: &distinct(packages),
    });
    if container::current_image().is_some() {
        return container::install_through_host(&distinct(packages));
    }
    // The result is ignored: a broken third-party source fails the update without mattering here.
    run_in_foreground(&as_root(&["apt-get", "update", "-qq"]))?;
    stop_if_interrupted()?;
    let command = install_command(packages);
    if !run_in_foreground(&command)? {
        bail!("`{}` failed; its output is above", command_line(command));
    }
    Ok(())
}

pub(super) fn install_command<'a>(packages: &[&'a str]) -> Vec<&'a str> {
    let mut command = as_root(&["apt-get", "install", "-y", "--no-install-recommends"]);
    command.extend(distinct(packages));
    command
}

fn distinct<'a>(packages: &[&'a str]) -> Vec<&'a str> {
    let distinct: IndexSet<&str> = packages.iter().copied().collect();
    distinct.into_iter().collect()
}

fn as_root<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut command = words.to_vec();
    if !geteuid().is_root() {
        command.insert(0, "sudo");
    }
    command
}

/// `Ok(false)` if the command failed, and `Err` if it could not be started. Its output goes to
/// standard error.
///
/// It runs in the foreground so that sudo can ask for a password. A signal to samebits alone lets
/// it finish, because half an installation would leave the host broken.
fn run_in_foreground(words: &[&str]) -> Result<bool> {
    let status = Command::new(words[0])
        .args(&words[1..])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("--install needs `{}`, which cannot be started", words[0]))?;
    Ok(status.success())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_debian_and_its_close_kin_have_every_architecture() {
        for (description, expected) in [
            ("ID=debian\nVERSION_ID=\"13\"", Supply::EveryArchitecture),
            ("ID=devuan\nID_LIKE=debian", Supply::EveryArchitecture),
            ("ID=ubuntu\nID_LIKE=debian", Supply::OwnArchitecture),
            ("ID=pop\nID_LIKE=\"ubuntu debian\"", Supply::OwnArchitecture),
            ("VERSION_ID=42\nID=fedora", Supply::Nothing),
        ] {
            assert_eq!(supply_of(description), expected, "{description}");
        }
    }

    #[test]
    fn the_install_command_names_each_package_once_and_in_order() {
        let command = install_command(&["qemu-user", "cmake", "qemu-user"]);
        assert!(command.ends_with(&["--no-install-recommends", "qemu-user", "cmake"]));
    }
}
