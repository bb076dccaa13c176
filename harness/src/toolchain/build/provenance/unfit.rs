//! The programs and libraries that a target's steps must not use, by their code. Which of them a
//! step does use is known only once it has run, so this outlasts the build and goes into its archive.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::reach::Units;
use crate::toolchain::build::compiled::{self, Code, Form};
use crate::toolchain::build::receipt::Time;

/// What is wrong with a program or library.
#[derive(Serialize, Deserialize)]
pub struct Flaw {
    /// Follows the file's name and "which".
    pub complaint: String,
    pub fix: String,
    /// A file outside the build folder that is older than this is prebuilt, whatever its code.
    pub(super) made_since: Option<Time>,
}

/// How a step came to a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Started,
    /// This counts only for a shared library, which is read in order to be loaded.
    Read,
}

/// The files that have been looked into, so that a large library is hashed only once.
type Known = HashMap<PathBuf, (Time, Code, Form)>;

#[derive(Default, Serialize, Deserialize)]
pub struct UnfitCode {
    flaws: HashMap<Code, Flaw>,
    /// The folders whose files no build of the project makes.
    installed: Vec<PathBuf>,
    #[serde(skip)]
    known: Mutex<Known>,
}

impl UnfitCode {
    /// `built` are the files that have been looked into already.
    pub(super) fn new(flaws: HashMap<Code, Flaw>, installed: Vec<PathBuf>, built: &Units) -> Self {
        let mut known = Known::new();
        for (path, unit) in built {
            if let Ok(file) = path.metadata() {
                known.insert(path.clone(), (Time::modified(&file), unit.code, unit.form));
            }
        }
        Self {
            flaws,
            installed,
            known: Mutex::new(known),
        }
    }

    /// What is wrong with using the file at `path`. `build` is the target's build folder.
    pub fn flaw(&self, path: &Path, usage: Usage, build: &Path) -> Option<&Flaw> {
        if self.flaws.is_empty() || self.installed.iter().any(|up| path.starts_with(up)) {
            return None;
        }
        let (modified, code, form) = self.look_into(path)?;
        let flaw = self.flaws.get(&code)?;
        let is_data = usage == Usage::Read && form != Form::SharedLibrary;
        let is_prebuilt =
            !path.starts_with(build) && flaw.made_since.is_some_and(|time| modified < time);
        if is_data || is_prebuilt {
            None
        } else {
            Some(flaw)
        }
    }

    fn look_into(&self, path: &Path) -> Option<(Time, Code, Form)> {
        let modified = Time::modified(&path.metadata().ok()?);
        if let Some(known) = self.known().get(path).filter(|known| known.0 == modified) {
            return Some(*known);
        }
        let unit = compiled::unit(path)?;
        let found = (modified, unit.code, unit.form);
        self.known().insert(path.to_owned(), found);
        Some(found)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
