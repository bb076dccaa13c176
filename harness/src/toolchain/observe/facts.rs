//! What the observer hands back when a case has ended.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::footprint::Footprint;
use crate::model::record::{Side, Unseen};
use crate::toolchain::launch::request::StepId;

#[derive(Default)]
pub struct Facts {
    pub steps: HashMap<StepId, StepFacts>,
    /// The copies that were made of the project's files while it ran.
    pub fetched: Vec<PathBuf>,
    pub faults: BTreeSet<Fault>,
    pub unseen: BTreeSet<Unseen>,
    /// Only if the scene came with one.
    pub footprint: Option<Footprint>,
}

impl Facts {
    pub fn met_deadlock(&self) -> bool {
        self.faults
            .iter()
            .any(|fault| matches!(fault, Fault::Deadlock { .. }))
    }
}

#[derive(Default)]
pub struct StepFacts {
    /// In the order in which the step first came to them.
    pub written: Vec<Written>,
    pub started: BTreeSet<Started>,
    /// The files outside the sysroot that it read or looked for.
    pub read: BTreeSet<PathBuf>,
}

/// A file that a step left written.
pub struct Written {
    pub path: PathBuf,
    /// The start of `path` that is another in each run, if it is a temporary file.
    pub random_part: Option<PathBuf>,
    /// Has the contents that it had when the step ended.
    pub copy: PathBuf,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Started {
    /// The name by which it was started.
    pub name: String,
    pub path: PathBuf,
    pub side: Side,
}

/// Something that means that the case was not tested, whatever its script's status.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A program of the host ran, and the target has its own of that name.
    HostsCopy {
        /// `None` if the script started it.
        step: Option<StepId>,
        name: String,
        used: PathBuf,
        own: PathBuf,
    },
    CannotStart {
        step: Option<StepId>,
        program: PathBuf,
        reason: String,
    },
    /// A private copy, a fetched copy or the copy of an output could not be made.
    CannotCopy { path: PathBuf, reason: String },
    /// This case and another each waited for a shared file that the other had written.
    Deadlock { path: PathBuf },
    /// It used more than `MOST_NOTED_PATHS`.
    TooManyPaths,
}
