//! CMake's variables, as far as they can be known without configuring. `samebits init` tracks them
//! to read a project's program names and test folders without running CMake.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::Captures;

use crate::base::system::files::text_of;

/// In values, these stand for the top source folder and the top build folder.
pub const SOURCE_ROOT: &str = "{source}";
pub const BUILD_ROOT: &str = "{build}";

const CURRENT_BUILD_FOLDER: &str = "CMAKE_CURRENT_BINARY_DIR";
/// Values are cut here, because a variable that is set from itself can double its length each time.
const LONGEST_VALUE: usize = 4096;

#[derive(Clone)]
pub struct Variables(HashMap<String, String>);

impl Variables {
    pub fn predefined() -> Self {
        let mut variables = Self(HashMap::new());
        variables.set("CMAKE_BINARY_DIR", BUILD_ROOT);
        variables.set("PROJECT_BINARY_DIR", BUILD_ROOT);
        variables.set("CMAKE_SOURCE_DIR", SOURCE_ROOT);
        variables.set("PROJECT_SOURCE_DIR", SOURCE_ROOT);
        variables
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }

    pub fn set_if_unset(&mut self, name: &str, value: &str) {
        if !self.0.contains_key(name) {
            self.set(name, value);
        }
    }

    pub fn set_build_folder(&mut self, folder: &str) {
        self.set(CURRENT_BUILD_FOLDER, folder);
    }

    /// Sets what `project(NAME)` sets, in the source folder `folder`.
    pub fn start_project(&mut self, name: &str, folder: &Path) {
        self.set("PROJECT_NAME", name);
        for prefix in ["PROJECT", name] {
            let build_folder = self.output_path("");
            let source_folder = format!("{SOURCE_ROOT}/{}", folder.display());
            self.set(&format!("{prefix}_BINARY_DIR"), &build_folder);
            self.set(&format!("{prefix}_SOURCE_DIR"), &source_folder);
        }
    }

    /// `None` if the variable is unknown, or is not a boolean.
    pub fn truth(&self, name: &str) -> Option<bool> {
        match self.0.get(name)?.to_uppercase().as_str() {
            "ON" | "TRUE" | "YES" | "1" => Some(true),
            "OFF" | "FALSE" | "NO" | "0" => Some(false),
            _ => None,
        }
    }

    /// Replaces each `${NAME}` that is known.
    pub fn expand(&self, argument: &str) -> String {
        let value = |reference: &Captures<'_>| match &reference[1] {
            "CMAKE_CURRENT_SOURCE_DIR" | "CMAKE_CURRENT_LIST_DIR" => ".".to_owned(),
            name => match self.0.get(name) {
                Some(value) => value.clone(),
                None => reference[0].to_owned(),
            },
        };
        let expanded = pattern!(r"\$\{(\w+)\}").replace_all(argument, value);
        expanded.chars().take(LONGEST_VALUE).collect()
    }

    /// Where CMake puts the output `path`: a relative one is below the current build folder.
    pub fn output_path(&self, path: &str) -> String {
        let is_absolute = [BUILD_ROOT, SOURCE_ROOT, "/", "$"]
            .iter()
            .any(|start| path.starts_with(start));
        let whole = if is_absolute {
            path.to_owned()
        } else {
            format!("{}/{path}", self.0[CURRENT_BUILD_FOLDER])
        };
        text_of(&Path::new(&whole).components().collect::<PathBuf>())
    }
}
