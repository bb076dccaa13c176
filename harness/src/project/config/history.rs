//! `history:`: where runs are kept for the dashboard, and how many.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::schema;

pub const DEFAULT_KEEP: NonZeroUsize = NonZeroUsize::new(200).expect("not zero");

pub struct HistorySettings {
    /// In place of the one in the cache.
    pub folder: Option<PathBuf>,
    pub keep: NonZeroUsize,
    /// `run` and `why` add to it.
    pub records: bool,
}

pub fn read(root: &Path, entry: schema::History) -> HistorySettings {
    HistorySettings {
        folder: entry.path.map(|path| root.join(path)),
        keep: entry.keep.unwrap_or(DEFAULT_KEEP),
        records: entry.record.unwrap_or(true),
    }
}
