//! Looks on the host for a program that the configuration's `requires:` names or that the tests
//! need, and reads its version.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Depth;
use super::rejection::Flaw;
use super::search::Search;
use crate::analysis::diagnose::catalog;
use crate::base::debian;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::model::lit_helpers;
use crate::project::config::Requirement;
use crate::project::config::target::ElfKind;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::provision::llvm;
use crate::toolchain::provision::sysroot::Sysroot;

/// The kernel reads no more of a `#!` line.
const LONGEST_SHEBANG: u64 = 256;

/// Whether the host has no such program at all, not even an unusable one.
pub fn is_absent(requirement: &Requirement, host_llvm: &[PathBuf], sysroot: &Sysroot) -> bool {
    let mut search = Search::new(requirement);
    look(&mut search, host_llvm, Some(sysroot), Depth::Quick);
    search.is_empty_handed()
}

/// Records in `search` the first usable candidate, and why each earlier one was rejected.
/// `host_llvm` holds folders of LLVM's programs. `sysroot` is searched only for lit.
pub(super) fn look(
    search: &mut Search<'_>,
    host_llvm: &[PathBuf],
    sysroot: Option<&Sysroot>,
    depth: Depth,
) {
    let name = search.name();
    // An unknown program might do anything on `--version`, so it is run only to check a range.
    let wants_version = search.requirement.version.is_some()
        || (depth == Depth::Thorough && catalog::exactly(name).is_some());
    for path in candidates(search, host_llvm, sysroot) {
        if let Some(flaw) = flaw_of(name, &path) {
            search.reject(&path, flaw);
            continue;
        }
        let version = if wants_version {
            version_of(&path)
        } else {
            None
        };
        search.consider(&path, version);
        if search.found.is_some() {
            return;
        }
    }
}

/// The files that may be the program, the best first.
fn candidates(
    search: &mut Search<'_>,
    host_llvm: &[PathBuf],
    sysroot: Option<&Sysroot>,
) -> Vec<PathBuf> {
    let name = search.name();
    let mut paths = Vec::new();
    if name == "lit" {
        search.note_place("lit in the sysroot's LLVM; lit and llvm-lit on PATH");
        if let Some(sysroot) = sysroot {
            paths.extend(sysroot.own_llvm.as_deref().and_then(llvm::lit_in));
            paths.extend(debian::llvm::lit(&sysroot.root));
        }
        paths.extend(programs::find("lit"));
        paths.extend(programs::find("llvm-lit"));
    } else if catalog::is_llvm_program(name) {
        search.note_place(format!(
            "{name} in the native sysroot's LLVM; {name} and {name}-VERSION on PATH"
        ));
        let in_folders = host_llvm.iter().map(|folder| folder.join(name));
        paths.extend(in_folders.filter(|path| path.exists()));
        paths.extend(programs::find(name));
        paths.extend(debian::llvm::versioned_programs(name));
    } else {
        search.note_place(format!("{name} on PATH"));
        paths.extend(programs::find(name));
    }
    paths
}

fn flaw_of(name: &str, path: &Path) -> Option<Flaw> {
    // The shell shows what a program for the host looks like.
    if let Some(kind) = elf_kind(path)
        && Some(kind) != elf_kind(Path::new("/bin/sh"))
    {
        return Some(Flaw::ForeignProgram(kind));
    }
    if let Some(interpreter) = interpreter_of(path)
        && programs::find(&interpreter).is_none()
    {
        return Some(Flaw::MissingInterpreter(interpreter));
    }
    // lit's helpers are tried out, because one that always fails would satisfy `not` and XFAIL.
    let arguments = lit_helpers::harmless_arguments(name)?;
    match ask(Command::new(path).args(arguments)) {
        Ok(answer) if answer.success => None,
        Ok(answer) => Some(Flaw::DoesNotWork {
            complaint: answer.text.lines().next().map(str::to_owned),
        }),
        Err(error) => Some(Flaw::CannotBeRun {
            error: format!("{error:#}"),
        }),
    }
}

fn elf_kind(path: &Path) -> Option<ElfKind> {
    Program::read(path).ok()?.kind
}

/// The program that a script's `#!` line starts, directly or through `env`.
fn interpreter_of(script: &Path) -> Option<String> {
    let start = File::open(script).ok()?.take(LONGEST_SHEBANG);
    let mut line = String::new();
    BufReader::new(start).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let interpreter = words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?;
    Some(interpreter.to_owned())
}

/// The version that `program --version` prints.
pub fn version_of(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    command
        .arg("--version")
        .env("LC_ALL", "C")
        .env("PYTHONDONTWRITEBYTECODE", "1");
    if let Some(folder) = llvm::lit_search_path(program) {
        command.env("PYTHONPATH", folder);
    }
    let answer = ask(&mut command).ok()?;
    if !answer.success {
        return None;
    }
    version_in(&answer.text)
}

/// The first dotted number, or else a plain number after the word "version".
fn version_in(text: &str) -> Option<String> {
    // Brackets count last, because GCC gives its distribution's version in them before its own.
    let outside_brackets = pattern!(r"\(.*?\)").replace_all(text, "");
    let dotted = pattern!(r"(?:^|[\s(-])v?([0-9]+(?:\.[0-9]+)+)");
    let plain = pattern!(r"(?i)version:? v?([0-9]+)");
    let version = dotted
        .captures(&outside_brackets)
        .or_else(|| dotted.captures(text))
        .or_else(|| plain.captures(&outside_brackets))?;
    Some(version[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_however_it_is_put() {
        for (text, expected) in [
            ("cmake version 3.25.1", Some("3.25.1")),
            ("1.11.1", Some("1.11.1")),
            ("gcc (Ubuntu 9.4.0-1ubuntu1~20.04) 9.4.1", Some("9.4.1")),
            ("acme (v2.5)", Some("2.5")),
            ("acme-3.1 for x86_64", Some("3.1")),
            ("acme Version: 12", Some("12")),
            ("usage: acme [-j 4]", None),
        ] {
            assert_eq!(version_in(text).as_deref(), expected, "{text}");
        }
    }
}
