//! Looks for a program on the host.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Search;
use crate::analysis::diagnose::catalog;
use crate::base::system::process::ask;
use crate::base::system::programs;
use crate::model::lit_helpers;
use crate::project::config::target::describe_elf;
use crate::toolchain::launch::elf::Program;
use crate::toolchain::provision::llvm;

/// The first thing like a version that `program --version` prints.
pub fn version_of(program: &Path) -> Option<String> {
    let mut command = Command::new(program);
    let answer = ask(command
        .arg("--version")
        .env("LC_ALL", "C")
        .env("PYTHONDONTWRITEBYTECODE", "1"))
    .ok()?;
    // GCC gives its distribution's version in brackets before its own.
    let text = pattern!(r"\(.*?\)").replace_all(&answer.text, "");
    let (dotted, bare) = (
        pattern!(r"(?:^|[\s(-])v?([0-9]+(?:\.[0-9]+)+)"),
        pattern!(r"(?i)version:? v?([0-9]+)"),
    );
    let version = dotted
        .captures(&text)
        .or_else(|| dotted.captures(&answer.text))
        .or_else(|| bare.captures(&text));
    version
        .filter(|_| answer.success)
        .map(|version| version[1].to_owned())
}

/// `wrapped` holds folders of LLVM's programs. A program is run only if there is a reason to.
pub fn look(
    search: &mut Search<'_>,
    wrapped: &[PathBuf],
    sysroot: Option<&Path>,
    wants_version: bool,
) {
    let name = search.requirement.name.as_str();
    let known = catalog::exactly(name);
    let mut candidates = Vec::new();
    if name == "lit" {
        search
            .searched
            .push("lit.py in the sysroot's LLVM; lit and llvm-lit on PATH".into());
        candidates.extend(
            sysroot
                .and_then(llvm::lit)
                .into_iter()
                .chain(["lit", "llvm-lit"].into_iter().filter_map(programs::find)),
        );
    } else if known.is_some_and(catalog::WellKnown::is_llvms) {
        search.searched.push(format!(
            "{name} in the native sysroot's LLVM; {name} and {name}-VERSION on PATH"
        ));
        candidates.extend(
            wrapped
                .iter()
                .map(|folder| folder.join(name))
                .filter(|path| path.exists())
                .chain(programs::find(name)),
        );
        candidates.extend(llvm::versioned(name));
    } else {
        search.searched.push(format!("{name} on PATH"));
        candidates.extend(programs::find(name));
    }
    for path in candidates {
        if let Some(problem) = problem_with(name, &path) {
            search.reject(&path, &problem);
        } else {
            let is_asked =
                search.requirement.version.is_some() || (wants_version && known.is_some());
            search.offer(&path, is_asked.then(|| version_of(&path)).flatten());
        }
        if search.found.is_some() {
            return;
        }
    }
}

fn problem_with(name: &str, path: &Path) -> Option<String> {
    let kind_of = |path: &Path| Program::read(path).ok()?.kind;
    if let Some(kind) = kind_of(path).filter(|kind| Some(*kind) != kind_of(Path::new("/bin/sh"))) {
        return Some(format!("a program for {}", describe_elf(kind)));
    }
    let mut start = String::new();
    let _ = File::open(path).and_then(|file| BufReader::new(file.take(256)).read_line(&mut start));
    if let Some(interpreter) = start.strip_prefix("#!").and_then(|line| {
        line.split_whitespace()
            .find(|word| !word.ends_with("/env") && !word.starts_with('-'))
    }) && programs::find(interpreter).is_none()
    {
        return Some(format!("a script for {interpreter}, which is not there"));
    }
    // One of these that cannot start would satisfy `not` and XFAIL.
    let arguments = lit_helpers::harmless_arguments(name)?;
    match ask(Command::new(path).args(arguments)) {
        Ok(answer) if answer.success => None,
        Ok(answer) => Some(format!(
            "which does not work: {}",
            answer
                .text
                .lines()
                .next()
                .unwrap_or("it fails without a word")
        )),
        Err(error) => Some(format!("{error:#}")),
    }
}
