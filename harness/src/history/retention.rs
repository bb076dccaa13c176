//! Removes the oldest runs, and the outputs that only they had.

use std::fs;
use std::num::NonZeroUsize;

use anyhow::Result;
use foldhash::HashSet;

use super::timeline::Timeline;
use super::{History, OUTPUTS, RUNS};
use crate::system::files::remove_tree;
use crate::system::gzip;

impl History {
    /// Keeps `keep` whole runs and as many partial ones, so that work on one case does not push a branch's story out.
    pub fn prune(&self, timeline: &mut Timeline, keep: NonZeroUsize) -> Result<usize> {
        let surplus = |is_partial: bool| {
            let newest_first = timeline.entries.iter().rev().filter(move |entry| entry.head.partial == is_partial);
            newest_first.skip(keep.get()).map(|entry| entry.head.id.clone())
        };
        let doomed: Vec<String> = surplus(false).chain(surplus(true)).collect();
        if doomed.is_empty() {
            return Ok(0);
        }
        let _alone = self.lock()?;
        // Renamed first: a run that is half removed must not look like a damaged one.
        let bin = self.folder.join(RUNS).join(".removed");
        for id in doomed.iter().filter(|id| self.path_of(id).exists()) {
            remove_tree(&bin)?;
            fs::rename(self.path_of(id), &bin)?;
        }
        remove_tree(&bin)?;
        timeline.entries.retain(|entry| !doomed.contains(&entry.head.id));
        // In doubt about what a run needs, every output stays.
        if let Some(needed) = self.needed_outputs() {
            let mut unneeded =
                self.store.list().into_iter().filter(|(digest, _)| !needed.contains(&digest.first_word()));
            unneeded.try_for_each(|(_, path)| fs::remove_file(path))?;
        }
        Ok(doomed.len())
    }

    fn needed_outputs(&self) -> Option<HashSet<u64>> {
        let mut needed = HashSet::default();
        for id in self.ids() {
            let bytes = gzip::read(&self.path_of(&id).join(OUTPUTS)).ok()?;
            needed.extend(bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes));
        }
        Some(needed)
    }
}
