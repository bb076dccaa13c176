//! The project's files whose edits CMake and Ninja would not follow by themselves: CMake keeps old
//! defaults in its cache, and neither knows which scripts a command calls unless it is told.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::trace;
use crate::base::digest::Digest;
use crate::base::system::files::write_atomically;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::digests::{Digests, any_changed, digests};
use crate::toolchain::build::{named_files, wildcard};

pub const FILE: &str = "watched.json";

#[derive(Serialize, Deserialize)]
pub struct Watched {
    /// What CMake read or ran while it configured.
    configuration: Digests,
    /// The paths and wildcards that it looked for, each with a hash of the names that matched.
    searched: Digests,
    /// The outputs of custom commands, each with the scripts that its command calls.
    generated: Vec<(PathBuf, Digests)>,
}

impl Watched {
    pub fn load(dir: &BuildDir<'_>) -> Option<Self> {
        serde_json::from_slice(&fs::read(dir.state(FILE)).ok()?).ok()
    }

    /// `lists` are the project's CMake files, the top one in `source`. `is_own` says whether a file
    /// is the project's.
    pub fn save(
        dir: &BuildDir<'_>,
        source: &Path,
        lists: &[PathBuf],
        is_own: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let called = |folder: &Path, command: &str| {
            let scripts = named_files::find(folder, command).scripts;
            digests(scripts.iter().filter(|script| is_own(script)))
        };
        let mut configuration = digests(lists);
        for file in lists {
            let text = fs::read_to_string(file).unwrap_or_default();
            for call in pattern!(r"(?i)execute_process\s*\([^)]*").find_iter(&text) {
                configuration.extend(called(source, call.as_str()));
                configuration.extend(called(file.parent().unwrap_or(source), call.as_str()));
            }
        }
        let trace = File::open(dir.state(trace::FILE)).map(BufReader::new);
        let consulted = trace.map(trace::consulted).unwrap_or_default();
        configuration.extend(digests(consulted.read.iter().filter(|file| is_own(file))));
        let mut searched = Digests::new();
        for pattern in consulted.searched.iter().filter(|path| is_own(path)) {
            searched.insert(pattern.clone(), hash_matches(dir, pattern));
        }
        let ninja_file = fs::read(dir.products().join("build.ninja")).unwrap_or_default();
        let mut generated = Vec::new();
        for (output, command) in custom_commands(&String::from_utf8_lossy(&ninja_file)) {
            let scripts = called(&dir.products(), &command);
            if !scripts.is_empty() {
                generated.push((dir.products().join(output), scripts));
            }
        }
        let watched = Self {
            configuration,
            searched,
            generated,
        };
        write_atomically(&dir.state(FILE), &serde_json::to_vec(&watched)?)
    }

    pub fn has_edited_configuration(&self, dir: &BuildDir<'_>) -> bool {
        let has_other_matches =
            |(pattern, hash): (&PathBuf, &Digest)| hash_matches(dir, pattern) != *hash;
        any_changed(&self.configuration) || self.searched.iter().any(has_other_matches)
    }

    /// The outputs whose scripts have been edited.
    pub fn outdated(&self) -> Vec<&Path> {
        let edited = self
            .generated
            .iter()
            .filter(|(_, scripts)| any_changed(scripts));
        edited.map(|(output, _)| output.as_path()).collect()
    }
}

fn hash_matches(dir: &BuildDir<'_>, pattern: &Path) -> Digest {
    // These change although the project does not.
    let is_skipped =
        |path: &Path| path == dir.cache() || path.ends_with(".git") || path.ends_with(".samebits");
    let matches = wildcard::matches(pattern, is_skipped);
    Digest::of(format!("{matches:?}").as_bytes())
}

/// The project's own commands in `build.ninja`, each after the first output of its statement.
fn custom_commands(ninja_file: &str) -> Vec<(String, String)> {
    let unescape = |text: &str| pattern!(r"\$([ :$])").replace_all(text, "$1").into_owned();
    let mut commands = Vec::new();
    let mut output = "";
    for line in ninja_file.lines() {
        if let Some(found) = pattern!(r"^build ((?:\$.|[^ :$])+)").captures(line) {
            output = found.extract::<1>().1[0];
        } else if let Some(found) =
            pattern!(r"^  (?:COMMAND|PRE_LINK|POST_BUILD) = (..+)").captures(line)
            && !output.contains("CMakeFiles/")
        {
            commands.push((unescape(output), unescape(&found[1])));
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_custom_command_belongs_to_the_first_output_of_its_statement() {
        let ninja_file = "build a$ b.h c.h: CUSTOM_COMMAND\n  COMMAND = sh gen.sh $$X\n\n\
            build t: C_EXECUTABLE_LINKER t.o\n  POST_BUILD = ./sign t\n  PRE_LINK = :\n\n\
            build CMakeFiles/check: CUSTOM_COMMAND\n  COMMAND = ./check";
        let expected = [("a b.h", "sh gen.sh $X"), ("t", "./sign t")];
        let expected = expected.map(|(output, command)| (output.to_owned(), command.to_owned()));
        assert_eq!(custom_commands(ninja_file), expected);
    }
}
