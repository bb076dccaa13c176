//! Lists the C and C++ files that `scan` reads: those that the user names, and the rest of their
//! project, for its declarations.

mod revision;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::WalkBuilder;

pub use revision::Revision;

const EXTENSIONS: [&str; 19] = [
    "c", "cc", "cpp", "cxx", "c++", "cppm", "cu", "cuh", "ixx", "tpp", "h", "hh", "hpp", "hxx",
    "h++", "inc", "inl", "ipp", "tcc",
];
/// Has the syntax of `.gitignore`.
const IGNORE_FILE: &str = ".samebitsignore";

/// All paths are absolute.
#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<PathBuf>,
    /// The files and folders that the user named.
    named: Vec<PathBuf>,
    /// Below those.
    pub skipped: BTreeMap<PathBuf, Skipped>,
    /// Folders that could not be listed, with the error.
    pub unlisted: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    Llvm,
    Submodule,
    BuildFolder,
}

/// What lies below one folder.
#[derive(Default)]
struct Walk {
    folders: BTreeSet<PathBuf>,
    listing: Listing,
}

impl Listing {
    /// `current` is the current folder, without links.
    pub fn of(paths: &[PathBuf], current: &Path) -> Result<Self> {
        let mut listing = Self::default();
        for path in paths {
            let resolved = current.join(path).canonicalize();
            listing
                .named
                .push(resolved.with_context(|| format!("cannot scan {}", path.display()))?);
        }
        let mut walks: BTreeMap<PathBuf, Walk> = BTreeMap::new();
        let mut roots = BTreeSet::new();
        for path in listing.named.clone() {
            let folder = if path.is_dir() {
                &path
            } else {
                path.parent().unwrap_or(&path)
            };
            let project = project_around(folder, current);
            let is_reached = walks
                .entry(project.to_owned())
                .or_insert_with(|| walk(project))
                .folders
                .contains(folder);
            // What the project ignores is scanned when it is named, as a project of its own.
            let root = if is_reached { project } else { folder };
            walks.entry(root.to_owned()).or_insert_with(|| walk(root));
            roots.insert(root.to_owned());
            if !path.is_dir() {
                listing.files.insert(path);
            }
        }
        for found in roots.iter().filter_map(|root| walks.remove(root)) {
            listing.files.extend(found.listing.files);
            listing.skipped.extend(found.listing.skipped);
            listing.unlisted.extend(found.listing.unlisted);
        }
        let named = listing.named.clone();
        let is_below_named = |folder: &PathBuf| {
            named.iter().any(|path| folder.starts_with(path)) && !roots.contains(folder)
        };
        listing.skipped.retain(|folder, _| is_below_named(folder));
        listing
            .unlisted
            .retain(|folder, _| named.iter().any(|path| folder.starts_with(path)));
        Ok(listing)
    }

    /// Whether the user asked for its hazards.
    pub fn is_named(&self, file: &Path) -> bool {
        self.named.iter().any(|path| file.starts_with(path))
    }

    pub fn first_named(&self) -> Option<&Path> {
        self.named.first().map(PathBuf::as_path)
    }
}

/// Its git repository, or else the current folder if that could be a project's.
fn project_around<'a>(folder: &'a Path, current: &'a Path) -> &'a Path {
    let is_general = |path: &Path| {
        path.components().count() <= 2 || std::env::home_dir().is_some_and(|home| home == path)
    };
    let repository = folder.ancestors().find(|outer| outer.join(".git").exists());
    match repository {
        Some(top) => top,
        None if folder.starts_with(current) && !is_general(current) => current,
        None => folder,
    }
}

fn walk(root: &Path) -> Walk {
    let mut found = Walk::default();
    let (sender, skipped) = std::sync::mpsc::channel();
    let is_llvm_itself = is_llvm_project(root);
    let mut builder = WalkBuilder::new(root);
    builder
        .parents(false)
        .require_git(false)
        .ignore(false)
        .add_custom_ignore_filename(IGNORE_FILE);
    builder.filter_entry(move |entry| {
        if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            return true;
        }
        let is_part_of_llvm = is_llvm_itself && entry.depth() == 1;
        match reason_to_skip(entry.path()) {
            Some(Skipped::Llvm) if is_part_of_llvm => true,
            Some(reason) => {
                let _ = sender.send((entry.path().to_owned(), reason));
                false
            }
            None => true,
        }
    });
    for entry in builder.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                found.folders.insert(entry.into_path());
            }
            Ok(entry)
                if entry.file_type().is_some_and(|kind| kind.is_file())
                    && is_source(entry.path()) =>
            {
                found.listing.files.insert(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => {
                let folder = match &error {
                    ignore::Error::WithPath { path, .. } => path.clone(),
                    _ => root.to_owned(),
                };
                let cause = error
                    .io_error()
                    .map_or_else(|| error.to_string(), |cause| cause.kind().to_string());
                found.listing.unlisted.insert(folder, cause);
            }
        }
    }
    found.listing.skipped.extend(skipped.try_iter());
    found
}

fn reason_to_skip(folder: &Path) -> Option<Skipped> {
    let has = |name: &str| folder.join(name).exists();
    let is_named_so = folder
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("llvm-project"));
    if is_named_so
        || is_llvm_project(folder)
        || has("include/llvm/ADT")
        || has("llvm/include/llvm/ADT")
    {
        Some(Skipped::Llvm)
    } else if folder.join(".git").is_file() {
        Some(Skipped::Submodule)
    } else if has("CMakeCache.txt") && !has("CMakeLists.txt") {
        Some(Skipped::BuildFolder)
    } else {
        None
    }
}

/// The top of LLVM's repository.
fn is_llvm_project(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    let has_llvm = has("llvm/CMakeLists.txt") || has("llvm/include/llvm");
    has_llvm
        && (has("mlir/CMakeLists.txt") || has("mlir/include/mlir") || has("clang/include/clang"))
}

pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
