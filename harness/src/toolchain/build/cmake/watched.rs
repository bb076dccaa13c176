//! The project's files whose edits CMake and Ninja would not follow by themselves: CMake keeps old
//! defaults in its cache, and neither knows which scripts a command calls unless it is told.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::system::files::write_atomically;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::digests::{Digests, any_changed, digests};
use crate::toolchain::build::named_files;

pub const FILE: &str = "watched.json";

#[derive(Serialize, Deserialize)]
pub struct Watched {
    /// What CMake read or ran while it configured.
    configuration: Digests,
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
            generated,
        };
        write_atomically(&dir.state(FILE), &serde_json::to_vec(&watched)?)
    }

    pub fn has_edited_configuration(&self) -> bool {
        any_changed(&self.configuration)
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
