//! Everything outside samebits's own folders that a case came upon, as it was when the case first
//! did: what its script and its steps read, looked for, listed, executed or changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::programs::Shebang;
use super::scene::is_kernels;
use crate::base::system::files::Stamp;
use crate::toolchain::launch::elf::Program;

/// A case that uses more is not worth reusing, since each path is looked at again for that.
const MOST_PATHS: usize = 20_000;
/// The kernel's limit.
const MOST_LINKS: usize = 40;
/// A script's interpreter may be a script, up to four times, and the last has a loader.
const MOST_INTERPRETERS: usize = 6;

#[derive(Clone)]
pub struct Footprint {
    /// The run's temporary folder. What is in it was put there by samebits or by the case.
    scratch: PathBuf,
    paths: HashMap<PathBuf, Seen>,
    has_gap: bool,
    /// Those of the warm servers that ran its steps, from when they loaded.
    pub servers: Vec<Arc<Self>>,
}

#[derive(Clone)]
pub struct Seen {
    pub stamp: Stamp,
    /// It is a folder whose names were read.
    pub is_listed: bool,
}

impl Footprint {
    pub fn new(scratch: PathBuf) -> Self {
        Self {
            scratch,
            paths: HashMap::new(),
            has_gap: false,
            servers: Vec::new(),
        }
    }

    /// `None` if the case may have used something else as well.
    pub fn paths(&self) -> Option<&HashMap<PathBuf, Seen>> {
        if self.has_gap {
            None
        } else {
            Some(&self.paths)
        }
    }

    /// For something that is no file, or that could not be seen.
    pub(super) fn note_gap(&mut self) {
        self.has_gap = true;
    }

    /// Notes `path` and, if it is a link, each file on the way to where it leads.
    pub fn note(&mut self, path: &Path) {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            if self.has_gap || is_kernels(&path) || self.paths.contains_key(&path) {
                return;
            }
            let stamp = Stamp::of(&path);
            let mut next = None;
            if let Stamp::Link(target) = &stamp {
                next = Some(path.with_file_name("").join(target));
            }
            self.insert(path, stamp, false);
            match next {
                Some(next) => path = next,
                None => return,
            }
        }
    }

    /// As `note`, for a caller that follows links itself.
    pub(super) fn note_on_the_way(&mut self, path: &Path) {
        if !path.starts_with(&self.scratch) {
            self.note(path);
        }
    }

    pub(super) fn note_listing(&mut self, folder: &Path) {
        if folder.is_symlink() {
            self.note(folder);
            if let Ok(target) = folder.canonicalize() {
                self.note_listing(&target);
            }
            return;
        }
        let is_noted = self.paths.get(folder).is_some_and(|seen| seen.is_listed);
        if !is_noted && !is_kernels(folder) {
            self.insert(folder.to_owned(), Stamp::of(folder), true);
        }
    }

    /// The kernel opens a program's interpreter and its loader, which no system call shows.
    pub(super) fn note_program(&mut self, program: &Path) {
        let mut path = program.to_owned();
        for _ in 0..MOST_INTERPRETERS {
            self.note(&path);
            if !path.is_file() {
                return;
            }
            let loader = Program::read(&path).ok().and_then(|program| program.loader);
            if let Some(loader) = loader {
                return self.note(Path::new(&loader));
            }
            match Shebang::of(&path) {
                Some(shebang) => path = shebang.interpreter,
                None => return,
            }
        }
    }

    pub(super) fn add_server(&mut self, server: &Arc<Self>) {
        if !self.servers.iter().any(|known| Arc::ptr_eq(known, server)) {
            self.servers.push(Arc::clone(server));
        }
    }

    fn insert(&mut self, path: PathBuf, stamp: Stamp, is_listed: bool) {
        if path.starts_with(&self.scratch) {
            return;
        }
        if self.paths.len() >= MOST_PATHS || path.is_relative() {
            return self.note_gap();
        }
        self.paths.insert(path, Seen { stamp, is_listed });
    }
}

impl Seen {
    /// Whether the path is now as it was. What is in a folder matters only if it was listed.
    pub fn is_still(&self, now: &Stamp) -> bool {
        match (&self.stamp, now) {
            (Stamp::Folder(_), Stamp::Folder(_)) if !self.is_listed => true,
            (then, now) => then == now,
        }
    }
}
