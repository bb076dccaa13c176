//! What a caller can choose about a run of the cases. `samebits run`, `samebits bless` and
//! `samebits why` each fill this in.

use std::path::PathBuf;

use crate::engine::execute::Repeats;
use crate::engine::investigate::WhyOptions;
use crate::engine::prepare::BuildOptions;
use crate::model::shard::Shard;

pub struct RunOptions {
    pub cases: CaseChoice,
    pub build: BuildOptions,
    /// A folder that `build --archive` wrote, to use in place of building.
    pub archive: Option<PathBuf>,
    /// Where to record the run; without it, in the cache.
    pub out: Option<PathBuf>,
    /// The history that says which cases are flaky; without it, the configuration's.
    pub flaky_from: Option<PathBuf>,
    /// How often each case runs, and whether tools' processes may be reused.
    pub repeats: Repeats,
    /// How to look for the cause of each finding, as `samebits why` does. `None` not to.
    pub why: Option<WhyOptions>,
}

pub struct CaseChoice {
    pub filter: Filter,
    /// Only the cases that did not pass when they last ran.
    pub only_failed: bool,
    /// Only this one of N parts of the cases.
    pub shard: Option<Shard>,
}

pub enum Filter {
    /// The cases whose id contains any of these; every case if there is none.
    AnyOf(Vec<String>),
    /// The case with this id, or else the only one whose id contains it.
    One(String),
    /// The case with just this id, which need not exist.
    Exactly(String),
}

impl CaseChoice {
    /// Whether the user has asked for some cases by name or by result, even if that turns out to be
    /// all.
    pub fn is_filtered(&self) -> bool {
        self.only_failed || !matches!(&self.filter, Filter::AnyOf(parts) if parts.is_empty())
    }
}
