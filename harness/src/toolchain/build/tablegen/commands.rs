//! Finds the commands by which a build generated its ops: in the files of Ninja and of CMake's makefiles,
//! and in the build's log, where make prints what it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::system::programs;

/// The options are all that decides what tablegen reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// Such as `mlir-tblgen`.
    program: PathBuf,
    pub folder: PathBuf,
    /// Each `-I` and `-D`.
    pub options: Vec<String>,
    pub file: PathBuf,
    output: Option<PathBuf>,
}

impl Invocation {
    /// Only that one can print JSON. It must be of the same LLVM, as the language changes.
    pub fn llvm_tblgen(&self, host_llvm: Option<&Path>) -> Option<PathBuf> {
        let name = self.program.file_name()?.to_str()?;
        let version = name.split_once("tblgen").map_or("", |(_, version)| version);
        let beside = self.program.with_file_name(format!("llvm-tblgen{version}"));
        let beside = match beside.to_str() {
            Some(name) if !name.contains('/') => programs::find(name),
            _ => Some(self.folder.join(beside)),
        };
        let of_target = host_llvm.map(|folder| folder.join("llvm-tblgen"));
        beside
            .into_iter()
            .chain(of_target)
            .find(|program| program.is_file())
    }

    /// A build's files also have the commands for dialects that it did not need.
    fn has_run(&self) -> bool {
        self.file.is_file() && self.output.as_ref().is_none_or(|output| output.exists())
    }
}

/// One for each `.td` file. Those that are found anew replace the `remembered` ones.
pub fn find(
    products: &Path,
    log: &Path,
    root: &Path,
    remembered: impl Iterator<Item = Invocation>,
) -> Vec<Invocation> {
    let mut found: Vec<Invocation> = remembered.collect();
    found.extend(in_file(log, root));
    for entry in WalkDir::new(products)
        .sort_by_file_name()
        .into_iter()
        .flatten()
    {
        if entry.file_name() == "build.ninja" || entry.file_name() == "build.make" {
            let folder = match entry.path().parent() {
                Some(folder) if entry.file_name() == "build.ninja" => folder,
                _ => products,
            };
            found.extend(in_file(entry.path(), folder));
        }
    }
    found.retain(Invocation::has_run);
    let by_file: BTreeMap<PathBuf, Invocation> = found
        .into_iter()
        .map(|one| (one.file.clone(), one))
        .collect();
    by_file.into_values().collect()
}

fn in_file(file: &Path, folder: &Path) -> Vec<Invocation> {
    let text = fs::read(file).unwrap_or_default();
    let lines =
        pattern!(regex::bytes::Regex, r"(?m)^.* --?gen-op-(decls|defs)\b.*$").find_iter(&text);
    lines
        .flat_map(|line| {
            parse(
                &String::from_utf8_lossy(line.as_bytes()).replace("$$", "$"),
                folder,
            )
        })
        .collect()
}

/// `line` is a list of shell commands that starts in `folder`, perhaps after a label.
fn parse(line: &str, folder: &Path) -> Vec<Invocation> {
    let line = line.trim_start().trim_start_matches("COMMAND = ");
    let words = shlex::split(line).unwrap_or_default();
    let mut folder = folder.to_owned();
    let mut found = Vec::new();
    for command in words.split(|word| word == "&&") {
        match command {
            [cd, destination] if cd == "cd" => folder = folder.join(destination),
            _ => found.extend(parse_command(command, &folder)),
        }
    }
    found
}

fn parse_command(command: &[String], folder: &Path) -> Option<Invocation> {
    let generates_ops = command
        .iter()
        .any(|word| word.trim_start_matches('-').starts_with("gen-op-de"));
    let mut words = command.iter().skip_while(|word| !word.contains("tblgen"));
    let program = PathBuf::from(words.next()?);
    let (mut options, mut file, mut output) = (Vec::new(), None, None);
    while let Some(word) = words.next() {
        match word.as_str() {
            "-I" | "-D" => options.push(format!("{word}{}", words.next()?)),
            "-o" => output = Some(folder.join(words.next()?)),
            _ if word.starts_with("-I") || word.starts_with("-D") => options.push(word.clone()),
            _ if word.ends_with(".td") => file = Some(folder.join(word)),
            _ => {}
        }
    }
    if !generates_ops {
        return None;
    }
    Some(Invocation {
        program,
        folder: folder.to_owned(),
        options,
        file: file?,
        output,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_gives_its_file_and_the_options_that_decide_what_is_read() {
        for (line, expected) in [
            (
                r#"  COMMAND = cd /b/inc && /llvm/mlir-tblgen -gen-op-decls -I "/s/a b" -I/llvm -DX /s/Ops.td --write-if-changed -o Ops.h.inc && cmake -E touch x"#,
                Some("/b/inc /s/Ops.td [\"-I/s/a b\", \"-I/llvm\", \"-DX\"]"),
            ),
            (
                "[3/9] mlir-tblgen-19 Ops.td --gen-op-defs > Ops.inc",
                Some("/s /s/Ops.td []"),
            ),
            ("mlir-tblgen -gen-op-doc Ops.td", None),
            ("echo -gen-op-decls 'Ops.td", None),
        ] {
            let found = parse(line, Path::new("/s")).pop().map(|found| {
                format!(
                    "{} {} {:?}",
                    found.folder.display(),
                    found.file.display(),
                    found.options
                )
            });
            assert_eq!(found.as_deref(), expected, "{line}");
        }
    }
}
