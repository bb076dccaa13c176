//! Looks for a CMake package: with CMake and the build's own toolchain file, where there is one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Search, Site};
use crate::analysis::diagnose::{catalog, log};
use crate::base::system::files::write_unsynced;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::base::system::temporary::Temporary;
use crate::project::config::Build;
use crate::toolchain::build;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::provision::sysroot::Sysroot;

const PROBE: &str = include_str!("probe.cmake");

pub fn look(search: &mut Search<'_>, site: &Site<'_>) -> Result<()> {
    let name = search.requirement.name.as_str();
    let toolchain = site
        .toolchain
        .filter(|_| programs::find("cmake").is_some() && programs::find("ninja").is_some());
    let place = site.sysroot.root.display();
    let by_files = |search: &mut Search<'_>| {
        for folder in config_folders(name, site.sysroot, &site.target.processor) {
            search.offer(&folder, version_in_config(&folder));
        }
    };
    match toolchain {
        Some(toolchain) => {
            if !site.is_thorough && search.requirement.components.is_empty() {
                by_files(search);
            }
            if search.found.is_none() {
                search.searched.push(format!(
                    "find_package({name}) with the build's toolchain file, in {place}"
                ));
                ask_cmake(search, site, toolchain)?;
            }
        }
        None => {
            search.searched.push(format!(
                "{name}Config.cmake and {}-config.cmake in {place}",
                name.to_lowercase()
            ));
            by_files(search);
            // CMake's own modules mostly look for a library of the package's name.
            if search.found.is_none()
                && search.instead.is_empty()
                && search.requirement.sought.is_some()
            {
                super::library::look(search, site)?;
            }
        }
    }
    if search.found.is_none() && site.sysroot.root != Path::new("/") {
        for folder in config_folders(name, &Sysroot::of_host(), std::env::consts::ARCH)
            .iter()
            .take(1)
        {
            search.reject(
                folder,
                "the host's, which a build in a sysroot does not use",
            );
        }
    }
    Ok(())
}

fn is_file_of(name: &str, file: &Path) -> bool {
    let file = file.file_name().unwrap_or_default().to_string_lossy();
    file == format!("{name}Config.cmake") || file == format!("{}-config.cmake", name.to_lowercase())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    entries.sort();
    entries
}

fn config_folders(name: &str, sysroot: &Sysroot, processor: &str) -> Vec<PathBuf> {
    let mut parents = Vec::from_iter(
        sysroot
            .llvm_with("lib/cmake")
            .map(|prefix| prefix.join("lib")),
    );
    parents.extend(sysroot.library_folders(processor));
    parents.extend(
        ["usr/share", "usr/local/lib", "usr/local/share"].map(|folder| sysroot.root.join(folder)),
    );
    let is_named = |folder: &PathBuf| {
        folder.file_name().is_some_and(|own| {
            own.to_string_lossy()
                .to_lowercase()
                .starts_with(&name.to_lowercase())
        })
    };
    let folders = parents.iter().flat_map(|parent| {
        let nested = entries(parent)
            .into_iter()
            .filter(is_named)
            .map(|folder| folder.join("cmake"));
        entries(&parent.join("cmake"))
            .into_iter()
            .filter(is_named)
            .chain(nested)
    });
    folders
        .filter(|folder| entries(folder).iter().any(|file| is_file_of(name, file)))
        .collect()
}

/// The version that a package's folder declares.
pub fn version_in_config(folder: &Path) -> Option<String> {
    let is_version_file = |file: &PathBuf| {
        file.to_string_lossy()
            .to_lowercase()
            .ends_with("version.cmake")
    };
    let text = fs::read_to_string(entries(folder).into_iter().find(is_version_file)?).ok()?;
    Some(
        pattern!(r#"(?i)set *\(PACKAGE_VERSION +"?([0-9][^")\s]*)"#).captures(&text)?[1].to_owned(),
    )
}

fn ask_cmake(search: &mut Search<'_>, site: &Site<'_>, toolchain: &Toolchain<'_>) -> Result<()> {
    let requirement = search.requirement;
    let folder = Temporary::new()?;
    write_unsynced(&folder.path().join("CMakeLists.txt"), PROBE.as_bytes())?;
    let args = match &site.config.build {
        Some(Build::Cmake { args, .. }) => args.as_slice(),
        _ => &[],
    };
    let mut command = build::configure_command(toolchain, folder.path(), folder.path(), args)?;
    command
        .current_dir(&site.config.root)
        .arg(format!("-DSOUGHT={}", requirement.name));
    command.arg(format!(
        "-DSOUGHT_COMPONENTS={}",
        requirement.components.join(";")
    ));
    command.args(
        catalog::exactly(&requirement.name)
            .iter()
            .flat_map(|known| &known.defines)
            .map(|name| format!("-D{name}=ON")),
    );
    let answer = ask(&mut command)?;
    let said = |key: &str| {
        let value = answer
            .text
            .lines()
            .find_map(|line| line.strip_prefix("-- samebits ")?.strip_prefix(key));
        value.map(str::trim).filter(|value| !value.is_empty())
    };
    if let Some(path) = said("path:").filter(|_| answer.success).map(Path::new) {
        search.offer(
            path,
            said("version:")
                .map(str::to_owned)
                .or_else(|| version_in_config(path)),
        );
        return Ok(());
    }
    for path in said("refused:")
        .into_iter()
        .flat_map(|paths| paths.split(';'))
    {
        search.reject(Path::new(path), "which CMake did not accept");
    }
    let reading = log::read(answer.text.as_bytes(), site.sysroot.audience())?;
    let reasons = reading
        .findings
        .into_iter()
        .filter(|reason| reason.is_error() || reason.message.contains("(missing: "));
    search.instead.extend(reasons.take(3).map(|reason| {
        let detail = reason.output.last().filter(|_| reason.name == "build");
        format!(
            "nothing usable: {}",
            detail.unwrap_or(&reason.message).trim()
        )
    }));
    Ok(())
}
