//! Reads the configuration's `build:`, which says how the compiler under test is built: with CMake,
//! a shell script, Cargo or cross.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::cargo::{self, Cargo, Driver};
use super::document::{self, Spanned, Text};
use super::source::ConfigFile;
use super::validate;

pub enum Build {
    Cmake {
        /// The folder of the top CMakeLists.txt.
        source: PathBuf,
        /// Further arguments for CMake's configure command.
        args: Vec<String>,
        /// CMake's targets, not samebits's.
        targets: Vec<String>,
    },
    Script {
        script: String,
        /// Patterns for the files whose change calls for a new build. With `None`, the script runs
        /// every time.
        inputs: Option<Vec<Text>>,
    },
    Cargo(Cargo),
}

pub fn read(source: &ConfigFile, root: &Path, entry: Spanned<document::Build>) -> Result<Build> {
    // Without a `source:`, errors about the project's folder point at the whole section.
    let default_folder = Text::new(".".to_owned(), entry.location);
    let document::Build {
        cmake,
        cargo,
        cross,
        script,
        inputs,
        timeout: _,
    } = entry.value;
    match (cmake, cargo, cross, script, inputs) {
        (Some(cmake), None, None, None, None) => read_cmake(source, root, default_folder, cmake),
        (None, Some(cargo), None, None, None) => {
            cargo::read(source, root, default_folder, cargo, Driver::Cargo).map(Build::Cargo)
        }
        (None, None, Some(cross), None, None) => {
            cargo::read(source, root, default_folder, cross, Driver::Cross).map(Build::Cargo)
        }
        (None, None, None, Some(script), inputs) => Ok(Build::Script {
            script: script.value,
            inputs,
        }),
        _ => Err(source.error_at(
            entry.location,
            "`build` takes exactly one builder",
            "write one of `cmake: {}`, `cargo: {}` and `cross: {}`, \
             or `script:` with optional `inputs:`",
        )),
    }
}

fn read_cmake(
    source: &ConfigFile,
    root: &Path,
    default_folder: Text,
    entry: document::Cmake,
) -> Result<Build> {
    let path = entry.source.unwrap_or(default_folder);
    let folder = validate::folder(source, root, &path)?;
    if !folder.join("CMakeLists.txt").is_file() {
        let message = format!("there is no CMakeLists.txt in {}", folder.display());
        return Err(source.error(&path, message, "set `source:` to the project's top folder"));
    }
    Ok(Build::Cmake {
        source: folder,
        args: entry.args,
        targets: entry.targets,
    })
}
