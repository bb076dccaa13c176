//! Makes a copy of a tool in which some source files have full debug information. It compiles only
//! those again, and links once. The build itself is not changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use memchr::memmem;

use super::Built;
use super::commands::Compilation;
use crate::analysis::diagnose::first_errors;
use crate::base::digest::Digest;
use crate::base::system::files::{create_folder, read, remove_tree, text_of};
use crate::base::system::process::run_logged_within;
use crate::store::cache::Entry;

/// Beside the project's build folder. It holds the copies of one version of one tool.
const FOLDER: &str = "debug-copies";
/// A header is in many objects, and its functions are seldom the ones concerned.
const MOST_OBJECTS_OF_A_FILE: usize = 2;

#[derive(Clone, Copy, Debug)]
pub enum Optimisation {
    /// Every variable can be read, but the code is another.
    Off,
    AsBuilt,
}

pub struct DebugCopy {
    pub program: PathBuf,
    /// To be preloaded in place of the build's.
    pub libraries: Vec<PathBuf>,
}

/// A program or a shared library, and the objects of it that are compiled again.
struct Link<'a> {
    command: &'a Compilation,
    objects: Vec<&'a Compilation>,
}

impl Built {
    /// `limit` is the time for each command.
    pub fn debug_copy(
        &self,
        program: &Path,
        files: &[PathBuf],
        optimisation: Optimisation,
        limit: Duration,
    ) -> Result<DebugCopy> {
        let entry = self.folder.parent().context("a build has no folder")?;
        let program = program.canonicalize()?;
        let all = Compilation::all(entry);
        let links = plan(&all, &program, files)?;

        let outputs = links.iter().map(|link| &link.command.output);
        let versions: Vec<_> = outputs
            .map(|output| Ok((output, fs::metadata(output)?.modified()?)))
            .collect::<Result<_>>()?;
        let objects: Vec<&PathBuf> = links
            .iter()
            .flat_map(|link| &link.objects)
            .map(|object| &object.output)
            .collect();
        let key = Digest::of(format!("{versions:?} {objects:?} {optimisation:?}").as_bytes());
        let copies = Entry {
            folder: entry
                .join(FOLDER)
                .join(format!("{:016x}", key.first_word())),
        };
        create_folder(&entry.join(FOLDER))?;
        copies.make_once("a copy of the tool with debug information", |folder| {
            create_folder(folder)?;
            links
                .iter()
                .try_for_each(|link| link.make(folder, optimisation, limit))
        })?;

        let mut copy = DebugCopy {
            program: program.clone(),
            libraries: Vec::new(),
        };
        for link in &links {
            let path = link.output_in(&copies.folder);
            if link.command.output == program {
                copy.program = path;
            } else {
                copy.libraries.push(path);
            }
        }
        Ok(copy)
    }
}

/// They are of the build as it was.
pub(super) fn remove_all(entry: &Path) -> Result<()> {
    remove_tree(&entry.join(FOLDER))
}

fn plan<'a>(all: &'a [Compilation], program: &Path, files: &[PathBuf]) -> Result<Vec<Link<'a>>> {
    let Some(of_program) = all.iter().find(|command| command.output == program) else {
        bail!(
            "samebits did not see {} being linked; run `samebits clean` if an older release built it",
            program.display()
        );
    };
    let mut links: IndexMap<&Path, Link> = IndexMap::new();
    for file in files {
        for compiled in compilations_of(all, file) {
            let Some(command) = link_of(compiled, of_program, all) else {
                continue;
            };
            let link = links.entry(&command.output).or_insert(Link {
                command,
                objects: Vec::new(),
            });
            if compiled.has("-c")
                && link
                    .objects
                    .iter()
                    .all(|known| known.output != compiled.output)
            {
                link.objects.push(compiled);
            }
        }
    }
    ensure!(
        !links.is_empty(),
        "samebits did not see that code being compiled, or many files include it"
    );
    Ok(links.into_values().collect())
}

/// The command that makes the program or the shared library with the code from `compiled`. `None`
/// if that is another program.
fn link_of<'a>(
    compiled: &'a Compilation,
    of_program: &'a Compilation,
    all: &'a [Compilation],
) -> Option<&'a Compilation> {
    if !compiled.has("-c") {
        return Some(compiled)
            .filter(|link| link.has("-shared") || link.output == of_program.output);
    }
    let takes_it = |link: &&Compilation| link.inputs.contains(&compiled.output);
    let libraries = all.iter().filter(|link| link.has("-shared"));
    // If none takes it, it is in an archive.
    Some(
        [of_program]
            .into_iter()
            .chain(libraries)
            .find(takes_it)
            .unwrap_or(of_program),
    )
}

/// A file that is only included, as in a unity build, is named in its object's line table.
fn compilations_of<'a>(all: &'a [Compilation], file: &Path) -> Vec<&'a Compilation> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let direct: Vec<&Compilation> = all
        .iter()
        .filter(|command| command.sources.contains(&file))
        .collect();
    if !direct.is_empty() {
        return direct;
    }
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    let including: Vec<&Compilation> = all
        .iter()
        .filter(|command| !command.sources.is_empty())
        .filter(|command| {
            read(&command.output).is_ok_and(|code| memmem::find(&code, name).is_some())
        })
        .take(MOST_OBJECTS_OF_A_FILE + 1)
        .collect();
    if including.len() > MOST_OBJECTS_OF_A_FILE {
        return Vec::new();
    }
    including
}

impl Link<'_> {
    fn output_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.command.output.file_name().unwrap_or_default())
    }

    fn make(&self, folder: &Path, optimisation: Optimisation, limit: Duration) -> Result<()> {
        let mut words = self.command.words.clone();
        for (number, object) in self.objects.iter().enumerate() {
            let copy = folder.join(format!("{number}.o"));
            run(object, &object.words, &copy, optimisation, limit)?;
            // Before the archive that has the old one, which is then not needed.
            words.retain(|word| {
                self.command.folder.join(word).canonicalize().ok().as_ref() != Some(&object.output)
            });
            words.insert(1, text_of(&copy));
        }
        run(
            self.command,
            &words,
            &self.output_in(folder),
            optimisation,
            limit,
        )
    }
}

fn run(
    original: &Compilation,
    words: &[String],
    output: &Path,
    optimisation: Optimisation,
    limit: Duration,
) -> Result<()> {
    let (compiler, arguments) = words.split_first().context("a recorded command is empty")?;
    let mut command = Command::new(compiler);
    command
        .current_dir(&original.folder)
        .args(without_outputs(arguments))
        .args(["-g2", "-w", "-o"])
        .arg(output);
    if matches!(optimisation, Optimisation::Off) {
        command.arg("-O0");
    }
    let log = output.with_added_extension("log");
    match run_logged_within(&mut command, None, &log, limit)? {
        Some(true) => Ok(()),
        Some(false) => {
            let errors = first_errors(&String::from_utf8_lossy(&read(&log)?));
            bail!(
                "{} could not be made again: {}",
                original.output.display(),
                errors.first().map_or("", String::as_str)
            )
        }
        None => bail!("the time ran out while compiling; raise the budget"),
    }
}

/// Without the options that write into the build, or that strip the result.
fn without_outputs(arguments: &[String]) -> Vec<&String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if matches!(argument.as_str(), "-o" | "-MF" | "-MT" | "-MQ") {
            arguments.next();
        } else if !pattern!(r"^(-o.*|-M[FTQ].*|-MM?D|-MP|-s|-gsplit-dwarf|-Wl,(-s|-S|--strip.*|--dependency-file=.*|-Map.*)|-Wp,-MM?D,.*)$").is_match(argument) {
            kept.push(argument);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_into_the_build() {
        let words = shlex::split(
            "-O2 -MD -MT a.o -MF a.d -o a.o -oa -s -shared -Wl,-s -Wl,-soname,x -c a.c",
        )
        .unwrap();
        assert_eq!(
            without_outputs(&words),
            ["-O2", "-shared", "-Wl,-soname,x", "-c", "a.c"]
        );
    }
}
