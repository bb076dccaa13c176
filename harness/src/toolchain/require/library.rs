//! Looks for a library that the target's linker accepts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Search, Site};
use crate::analysis::diagnose::{catalog, first_errors};
use crate::base::system::files::write_unsynced;
use crate::base::system::process::{ask, first_line};
use crate::base::system::temporary::Temporary;
use crate::project::config::target::describe_elf;
use crate::toolchain::compilers::Toolchain;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::provision::sysroot::Sysroot;

pub fn look(search: &mut Search<'_>, site: &Site<'_>) -> Result<()> {
    let name = search.requirement.name.as_str();
    let own = name
        .strip_prefix("lib")
        .unwrap_or(name)
        .trim_end_matches(".so");
    let known = catalog::exactly(name)
        .filter(|known| known.is != crate::model::problem::DependencyKind::Library);
    let stems: Vec<&str> = [own]
        .into_iter()
        .chain(
            known
                .iter()
                .flat_map(|known| &known.also)
                .map(String::as_str),
        )
        .collect();
    search.searched.push(format!(
        "lib{own}.so and lib{own}.a in the library folders of {}",
        site.sysroot.root.display()
    ));
    let of_compiler = site.toolchain.and_then(|_| compilers_own(site, own));
    for file in of_compiler
        .into_iter()
        .chain(files(site.sysroot, &site.target.processor, &stems))
    {
        let is_for_linking = file
            .extension()
            .is_some_and(|end| end == "so" || end == "a");
        match Program::read(&file).ok().and_then(|library| library.kind) {
            _ if !file.exists() => search.reject(&file, "a link that leads nowhere"),
            Some(kind) if kind != site.target.elf => {
                search.reject(&file, &format!("for {}", describe_elf(kind)))
            }
            _ if !is_for_linking && site.toolchain.is_some() => {
                search.reject(&file, "which can be run against but not linked")
            }
            _ => match site
                .toolchain
                .filter(|_| site.is_thorough)
                .map(|toolchain| link(toolchain, &file))
                .transpose()?
                .flatten()
            {
                Some(error) => search.reject(&file, &format!("which does not link: {error}")),
                None => search.offer(&file, version_in_name(&file)),
            },
        }
        if search.found.is_some() {
            return Ok(());
        }
    }
    if site.sysroot.root != Path::new("/") {
        for file in files(&Sysroot::of_host(), std::env::consts::ARCH, &stems)
            .iter()
            .take(1)
        {
            search.reject(file, &format!("the host's, for {}", std::env::consts::ARCH));
        }
    }
    Ok(())
}

/// GCC keeps libstdc++, libgomp and their like in a folder of its own.
fn compilers_own(site: &Site<'_>, stem: &str) -> Option<PathBuf> {
    let file =
        first_line(Command::new(&site.target.cxx).arg(format!("-print-file-name=lib{stem}.so")))?;
    (file.contains("/gcc") && !file.contains("/../")).then(|| file.into())
}

/// The names that a linker takes come first; of the versioned ones, only the shortest.
fn files(sysroot: &Sysroot, processor: &str, stems: &[&str]) -> Vec<PathBuf> {
    let mut folders = sysroot.library_folders(processor);
    folders.push(sysroot.inside("/usr/local/lib"));
    folders.extend(sysroot.llvm_with("lib").map(|prefix| prefix.join("lib")));
    let all = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let ending = |file: &PathBuf| {
        let name = file.file_name()?.to_str()?.strip_prefix("lib")?;
        stems
            .iter()
            .find_map(|stem| {
                name.strip_prefix(stem)
                    .filter(|end| *end == ".a" || pattern!(r"^\.so(\.\d+)?$").is_match(end))
            })
            .map(str::to_owned)
    };
    let mut files: Vec<(String, PathBuf)> = all
        .map(|entry| entry.path())
        .filter_map(|file| Some((ending(&file)?, file)))
        .collect();
    files.sort_by_key(|(end, _)| {
        [".so", ".a"]
            .iter()
            .position(|plain| plain == end)
            .unwrap_or(2)
    });
    // With a merged /usr every file is seen twice.
    files.dedup_by(|a, b| {
        a.1.canonicalize()
            .ok()
            .is_some_and(|one| Some(one) == b.1.canonicalize().ok())
            && a.0 == b.0
    });
    files.into_iter().map(|(_, file)| file).collect()
}

fn version_in_name(file: &Path) -> Option<String> {
    let real = file.canonicalize().ok()?;
    Some(real.file_name()?.to_str()?.split_once(".so.")?.1.to_owned())
}

/// The linker's complaint, if it has one.
fn link(toolchain: &Toolchain<'_>, library: &Path) -> Result<Option<String>> {
    let folder = Temporary::new()?;
    write_unsynced(
        &folder.path().join("main.c"),
        b"int main(void) { return 0; }\n",
    )?;
    let [cc, _] = toolchain.write_compilers(folder.path())?;
    let mut command = toolchain.command(cc);
    // Every member of an archive is read, so that one for another architecture is noticed.
    command.args([
        "main.c",
        "-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition,--whole-archive",
    ]);
    let answer = ask(command
        .arg(library)
        .arg("-Wl,--no-whole-archive")
        .current_dir(folder.path()))?;
    Ok((!answer.success).then(|| {
        first_errors(&answer.text)
            .into_iter()
            .next()
            .unwrap_or_default()
    }))
}
