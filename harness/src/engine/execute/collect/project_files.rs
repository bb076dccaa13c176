//! Gives the project's own name to a file that a compiled tool names, in its debug information or
//! in an assertion.

use std::path::{Component, Path, PathBuf};

use crate::base::system::files::{relative, text_of};
use crate::engine::prepare::Ready;
use crate::model::location::Location;
use crate::project::config::{Build, Config};

/// Where CMake's `FetchContent` puts other projects, below the build folder.
const FETCHED_PROJECTS: &str = "_deps";

pub struct ProjectFiles<'a> {
    /// The configuration's folder.
    root: &'a Path,
    /// Each folder of sources: its path during the build, and its path from the configuration.
    sources: Vec<(PathBuf, PathBuf)>,
    /// The build folder now, and then where it was on the machine that made an archive.
    build_folders: Vec<&'a Path>,
}

impl<'a> ProjectFiles<'a> {
    pub fn new(config: &'a Config, ready: &'a Ready<'_>) -> Self {
        let builder = ready.build_time_paths.as_ref();
        let on_builder = builder.and_then(|builder| builder.build.as_ref());
        let build_folders = ready.places.build.iter().chain(on_builder);
        Self {
            root: &config.root,
            sources: source_folders(config, ready),
            build_folders: build_folders.map(Path::new).collect(),
        }
    }

    /// The path of a source from the configuration, or `<build>/…` for a file that the build
    /// generated. `None` if `file` is neither.
    pub fn name_of(&self, file: &Path) -> Option<String> {
        // The build folder comes first, because the cache may be inside the project.
        for folder in &self.build_folders {
            if let Ok(below) = without_dots(file).strip_prefix(folder) {
                if below.starts_with(FETCHED_PROJECTS) {
                    return None;
                }
                return Some(format!("{}{}", Location::BUILD_FOLDER, text_of(below)));
            }
        }
        self.sources.iter().find_map(|(as_built, from_config)| {
            let below = file.strip_prefix(as_built).ok()?;
            Some(text_of(&without_dots(&from_config.join(below))))
        })
    }

    /// `__FILE__` may be relative, to a folder that is not recorded. Then it counts only if the
    /// sources or the build folder have such a file.
    pub fn name_of_asserting_file(&self, file: &Path) -> Option<String> {
        if file.is_absolute() {
            return self.name_of(file);
        }
        for (_, folder) in &self.sources {
            let from_config = without_dots(&folder.join(file));
            if self.root.join(&from_config).is_file() {
                return Some(text_of(&from_config));
            }
        }
        let in_build = without_dots(&self.build_folders.first()?.join(file));
        if !in_build.is_file() {
            return None;
        }
        self.name_of(&in_build)
    }
}

/// Resolves `.` and `..` without the file system, as far as the path itself allows.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            _ => plain.push(part),
        }
    }
    plain
}

/// Each folder of the project's sources: its path during the build, and its path from the
/// configuration.
fn source_folders(config: &Config, ready: &Ready<'_>) -> Vec<(PathBuf, PathBuf)> {
    let mut sources = vec![(config.root.clone(), PathBuf::new())];
    if let Some(Build::Cmake { source, .. }) = &config.build {
        sources.push((source.clone(), relative(source, &config.root)));
    }
    // Tools from an archive were built in another checkout.
    if let Some(builder) = &ready.build_time_paths {
        for (_, from_config) in sources.clone() {
            if let Some(as_built) = join_lexically(Path::new(&builder.root), &from_config) {
                sources.push((as_built, from_config));
            }
        }
    }
    // These come first, because the cache may be inside the project.
    let mut through_links = Vec::new();
    for checkout in ready.checkouts() {
        for (as_built, from_config) in &sources {
            if let Ok(below) = as_built.strip_prefix(&checkout.folder) {
                through_links.push((Path::new(&checkout.link).join(below), from_config.clone()));
            }
        }
    }
    [through_links, sources].concat()
}

/// Resolves the `..` at the start of `path` without the file system, on which `root` need not
/// exist.
fn join_lexically(root: &Path, path: &Path) -> Option<PathBuf> {
    let levels_up = path
        .components()
        .take_while(|part| *part == Component::ParentDir)
        .count();
    let rest: PathBuf = path.components().skip(levels_up).collect();
    Some(root.ancestors().nth(levels_up)?.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_a_source_or_generated_or_not_the_projects() {
        let files = ProjectFiles {
            root: Path::new(env!("CARGO_MANIFEST_DIR")),
            sources: vec![("/p".into(), PathBuf::new())],
            build_folders: vec![Path::new("/p/.cache/b"), Path::new("/builder/b")],
        };
        for (file, expected) in [
            ("/p/lib/../A.cpp", Some("A.cpp")),
            ("/p/.cache/b/./gen/Ops.inc", Some("<build>/gen/Ops.inc")),
            ("/builder/b/Ops.inc", Some("<build>/Ops.inc")),
            ("/builder/b/../../usr/include/vector", None),
            ("/p/.cache/b/_deps/fmt-src/format.h", None),
            ("./harness/src/lib.rs", Some("harness/src/lib.rs")),
            ("mlir/lib/IR/Types.cpp", None),
        ] {
            let name = files.name_of_asserting_file(Path::new(file));
            assert_eq!(name.as_deref(), expected, "{file}");
        }
    }
}
