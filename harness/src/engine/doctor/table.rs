//! The table that `samebits doctor` shows: the state of each dependency on each target.

use std::path::Path;

use indexmap::IndexMap;

use crate::base::system::files::text_of;
use crate::toolchain::require::program::version_of;

/// One dependency.
pub struct Row {
    pub name: String,
    pub targets: IndexMap<String, Cell>,
}

/// One dependency on one target.
#[derive(Clone)]
pub struct Cell {
    pub state: State,
    pub version: Option<String>,
    pub path: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Found,
    /// It is not there, and this configuration needs it.
    Missing,
    /// It is there, and does not work or is too old.
    Unusable,
    /// It is not there, and this configuration can do without it.
    Absent,
    /// It does not apply to the target, like QEMU to a native one.
    NotNeeded,
    /// Something that the check itself needs is missing.
    NotChecked,
}

impl Cell {
    pub(super) fn new(state: State) -> Self {
        Self {
            state,
            version: None,
            path: None,
        }
    }

    pub(super) fn found(path: &Path) -> Self {
        Self {
            path: Some(text_of(path)),
            ..Self::new(State::Found)
        }
    }

    /// Runs `program` to learn its version.
    pub(super) fn found_with_version(program: &Path) -> Self {
        Self {
            version: version_of(program),
            ..Self::found(program)
        }
    }
}
