//! Finds the compiled files that a target's cases can get to: the tools, the libraries that they
//! load, and the build's other programs that they name. A generator that only the build runs is not
//! among them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::recorder::installed_folders;
use crate::base::system::files::text_of;
use crate::project::config::Config;
use crate::toolchain::build::builder::BuildDir;
use crate::toolchain::build::compiled::{self, Form, Unit};
use crate::toolchain::build::products::ToolPath;
use crate::toolchain::build::receipt::Receipt;
use crate::toolchain::shell::Places;

/// Files by their real paths.
pub type Units = BTreeMap<PathBuf, Unit>;

pub struct Reach<'a> {
    config: &'a Config,
    places: Places,
    installed: Vec<PathBuf>,
    /// The programs and shared libraries in the receipt.
    pub built: Units,
    /// The programs and shared libraries that builds have linked outside the cache.
    pub outside: Vec<PathBuf>,
    /// The tools, including those that are scripts, by their real paths.
    tools: BTreeSet<PathBuf>,
}

impl<'a> Reach<'a> {
    pub fn new(config: &'a Config, dir: &BuildDir<'_>) -> Self {
        let toolchain = dir.toolchain;
        let mut built = Units::new();
        for (path, product) in Receipt::load(dir).unwrap_or_default().products {
            // A tool outside the build folder may have been replaced by the next target's build.
            if path.starts_with(dir.products())
                && let (Ok(path), Some(unit)) = (path.canonicalize(), product.unit)
            {
                built.insert(path, unit);
            }
        }
        let tools = dir.tools.iter().flat_map(ToolPath::files);
        Self {
            config,
            places: Places::new(
                &toolchain.target.name,
                toolchain.sysroot,
                Some(&dir.products()),
            ),
            installed: installed_folders(dir),
            built,
            outside: Vec::new(),
            tools: tools.filter_map(|path| path.canonicalize().ok()).collect(),
        }
    }

    /// Adds those of `linked` that are outside `cache`. Of several files with one name, a tool is
    /// taken to mean the one in the build folder, or else the first.
    pub fn add_outside(&mut self, linked: &[&Path], cache: &Path) {
        let mut names: BTreeSet<String> = self.built.keys().map(|path| file_name(path)).collect();
        for path in linked {
            if !path.starts_with(cache) && path.exists() && names.insert(file_name(path)) {
                self.outside.push(path.to_path_buf());
            }
        }
    }

    pub fn tool_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.tools.iter()
    }

    /// The tools, and the libraries that they load.
    pub fn tools(&self) -> Units {
        self.with_libraries(self.tools.iter().cloned().collect())
    }

    /// The program or plugin at `path`, and the libraries that it loads.
    pub fn loaded_by(&self, path: &Path) -> Units {
        self.with_libraries(vec![path.to_owned()])
    }

    fn with_libraries(&self, mut unread: Vec<PathBuf>) -> Units {
        let library_path = self.config.env.get("LD_LIBRARY_PATH");
        let library_path = library_path
            .map(|path| self.places.fill(path))
            .unwrap_or_default();
        let mut units = Units::new();
        // An RPATH also serves the libraries' own libraries.
        let mut folders: Vec<PathBuf> = library_path.split(':').map(PathBuf::from).collect();
        while let Some(path) = unread.pop() {
            if units.contains_key(&path) || self.installed.iter().any(|up| path.starts_with(up)) {
                continue;
            }
            let Some(unit) = self
                .built
                .get(&path)
                .cloned()
                .or_else(|| compiled::unit(&path))
            else {
                continue;
            };
            let origin = text_of(path.parent().unwrap_or(&path));
            for folder in &unit.search_path {
                let folder = folder
                    .replace("${ORIGIN}", &origin)
                    .replace("$ORIGIN", &origin);
                folders.push(folder.into());
            }
            for library in &unit.needed {
                let candidates = folders.iter().map(|folder| folder.join(library));
                let mut absolute = candidates.filter(|path| path.is_absolute());
                unread.extend(absolute.find_map(|path| path.canonicalize().ok()));
            }
            units.insert(path, unit);
        }
        units
    }

    /// Whether the cases may use the built file at `path`, which is no tool. A library that nothing
    /// links to is a plugin. A program counts if the configuration or one of `users` names it.
    pub fn may_use(&self, path: &Path, users: &Units) -> bool {
        let name = file_name(path);
        if self
            .built
            .get(path)
            .is_some_and(|unit| unit.form == Form::SharedLibrary)
        {
            let mut needed = self.built.values().flat_map(|unit| &unit.needed);
            return !needed.any(|library| name.starts_with(library));
        }
        let in_config = self.places.abbreviate(&text_of(path));
        if mentions(self.config.source.text.as_bytes(), &in_config) {
            return true;
        }
        let ending = format!("/{name}");
        let names_it = |user: &PathBuf| mentions(&fs::read(user).unwrap_or_default(), &ending);
        self.tools.iter().chain(users.keys()).any(names_it)
    }
}

pub fn file_name(path: &Path) -> String {
    text_of(Path::new(path.file_name().unwrap_or_default()))
}

/// Whether `bytes` has a path that ends in `ending`.
fn mentions(bytes: &[u8], ending: &str) -> bool {
    memmem::find_iter(bytes, ending).any(|start| {
        // A short name can turn up in machine code by chance, but hardly after more text.
        let before = &bytes[start.saturating_sub(2)..start];
        let after = bytes.get(start + ending.len());
        before.iter().all(|byte| matches!(byte, b' '..=b'~'))
            && after.is_none_or(|byte| b"\0\n \"';,".contains(byte))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_mentioned_by_a_path_to_it() {
        for (text, expected) in [
            ("\0%s/gen\0", true),
            ("exec \"$here/gen\" \"$@\"", true),
            ("\0src/gen.c\0", false),
            ("\0made by gen\0", false),
            ("\x01\x02/gen\0", false),
        ] {
            assert_eq!(mentions(text.as_bytes(), "/gen"), expected, "{text:?}");
        }
    }
}
