//! Reads the configuration's `history:`: where past runs are kept for the dashboard, and how many.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::document;

pub const DEFAULT_KEEP: NonZeroUsize = NonZeroUsize::new(200).expect("not zero");

pub struct HistorySettings {
    /// `None` for the default folder, in the cache.
    pub folder: Option<PathBuf>,
    /// How many runs are kept.
    pub keep: NonZeroUsize,
    /// Whether `samebits run` and `samebits why` add to the history.
    pub records: bool,
}

pub fn read(root: &Path, entry: document::History) -> HistorySettings {
    HistorySettings {
        folder: entry.path.map(|path| root.join(path)),
        keep: entry.keep.unwrap_or(DEFAULT_KEEP),
        records: entry.record.unwrap_or(true),
    }
}
