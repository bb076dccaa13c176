//! Looks for a pkg-config module that the configuration's `requires:` names, with the environment
//! that the build gets.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::SearchScope;
use super::rejection::Flaw;
use super::search::Search;
use crate::base::system::process::{Answer, ask};
use crate::base::system::programs;
use crate::toolchain::provision::sysroot::Sysroot;

/// Records in `search` the module, or why it will not do. Not finding it is no `Err`. A copy on the
/// host is noted only to explain the miss to the user.
pub fn look(search: &mut Search<'_>, scope: &SearchScope<'_>) -> Result<()> {
    let name = search.name();
    search.note_place(format!(
        "{name}.pc in the pkgconfig folders of {}",
        scope.sysroot.root.display()
    ));
    let file = module_file(name, scope.sysroot, &scope.target.processor);
    if let Some(pkg_config) = programs::find("pkg-config") {
        look_with_pkg_config(search, scope, &pkg_config, file.as_deref())?;
    } else if let Some(file) = &file {
        look_without_pkg_config(search, file);
    }
    if file.is_none()
        && !scope.sysroot.is_host()
        && let Some(on_host) = module_file(name, &Sysroot::of_host(), env::consts::ARCH)
    {
        search.reject(&on_host, Flaw::OutsideSysroot);
    }
    Ok(())
}

fn module_file(name: &str, sysroot: &Sysroot, processor: &str) -> Option<PathBuf> {
    sysroot
        .pkg_config_folders(processor)
        .iter()
        .map(|folder| folder.join(format!("{name}.pc")))
        .find(|file| file.is_file())
}

/// `file` is the module's, if it is in one of the usual folders. pkg-config may know of others.
fn look_with_pkg_config(
    search: &mut Search<'_>,
    scope: &SearchScope<'_>,
    pkg_config: &Path,
    file: Option<&Path>,
) -> Result<()> {
    let name = search.name();
    let query = |options: &[&str]| -> Result<Answer> {
        let mut command = Command::new(pkg_config);
        scope
            .sysroot
            .confine_pkg_config(&mut command, &scope.target.processor);
        ask(command.args(options).arg(name))
    };
    // Unlike the version alone, the flags need every module that this one requires.
    let flags = query(&["--print-errors", "--cflags", "--libs"])?;
    if flags.success {
        let version = query(&["--modversion"])?.text.trim().to_owned();
        let bare_name = PathBuf::from(format!("{name}.pc"));
        search.consider(
            file.unwrap_or(&bare_name),
            (!version.is_empty()).then_some(version),
        );
    } else if let Some(file) = file {
        let complaint = flags.text.lines().last().unwrap_or("").to_owned();
        search.reject(file, Flaw::PkgConfigFails { complaint });
    }
    Ok(())
}

fn look_without_pkg_config(search: &mut Search<'_>, file: &Path) {
    // `sought` is set if the entry says `pkg-config: NAME`, and is not a bare name. Such a project
    // is going to run pkg-config.
    if search.requirement.sought.is_some() {
        search.reject(file, Flaw::NoPkgConfig);
        return;
    }
    let text = fs::read_to_string(file).unwrap_or_default();
    let version = pattern!(r"(?m)^Version: *([0-9]\S*)").captures(&text);
    search.consider(file, version.map(|line| line[1].to_owned()));
}
