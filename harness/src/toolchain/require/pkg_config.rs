//! Looks for a pkg-config module, with the environment that the build gets.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Search, Site};
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::toolchain::provision::sysroot::Sysroot;

pub fn look(search: &mut Search<'_>, site: &Site<'_>) -> Result<()> {
    let name = search.requirement.name.as_str();
    let file_in = |sysroot: &Sysroot, processor: &str| -> Option<PathBuf> {
        let files = sysroot
            .pkg_config_folders(processor)
            .into_iter()
            .map(|folder| folder.join(format!("{name}.pc")));
        files.into_iter().find(|file| file.is_file())
    };
    search.searched.push(format!(
        "{name}.pc in the pkgconfig folders of {}",
        site.sysroot.root.display()
    ));
    let file = file_in(site.sysroot, &site.target.processor);
    if let Some(program) = programs::find("pkg-config") {
        let mut command = Command::new(program);
        site.sysroot
            .confine_pkg_config(&mut command, &site.target.processor);
        // Unlike the version alone, the flags need every module that this one requires.
        let flags = ask(command.args(["--print-errors", "--cflags", "--libs", name]))?;
        let path = file.clone().unwrap_or_else(|| format!("{name}.pc").into());
        if flags.success {
            let mut command = Command::new(command.get_program());
            site.sysroot
                .confine_pkg_config(&mut command, &site.target.processor);
            let version = ask(command.args(["--modversion", name]))?
                .text
                .trim()
                .to_owned();
            search.offer(&path, Some(version).filter(|version| !version.is_empty()));
        } else if file.is_some() {
            search.reject(
                &path,
                &format!("but: {}", flags.text.lines().last().unwrap_or("")),
            );
        }
    } else if let Some(file) = &file {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        match search.requirement.sought {
            Some(_) => search.reject(
                file,
                "but the host has no pkg-config to read it; install pkgconf",
            ),
            None => search.offer(
                file,
                pattern!(r"(?m)^Version: *([0-9]\S*)")
                    .captures(&text)
                    .map(|found| found[1].to_owned()),
            ),
        }
    }
    if file.is_none()
        && site.sysroot.root != Path::new("/")
        && let Some(hosts) = file_in(&Sysroot::of_host(), std::env::consts::ARCH)
    {
        search.reject(
            &hosts,
            "the host's, which a build in a sysroot does not use",
        );
    }
    Ok(())
}
