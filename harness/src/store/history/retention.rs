//! Removes the oldest runs, and the outputs that only they had.

use std::fs;
use std::num::NonZeroUsize;

use anyhow::Result;
use foldhash::HashSet;

use super::summary::Head;
use super::timeline::{Timeline, is_main};
use super::{History, OUTPUTS, RUNS};
use crate::base::system::files::remove_tree;
use crate::base::system::gzip;

impl History {
    /// Keeps `keep` runs of each sort, whole or partial and on the main branch or not, so that work on one case or on
    /// other branches does not push the main story out.
    pub fn prune(&self, timeline: &mut Timeline, keep: NonZeroUsize) -> Result<usize> {
        let mut seen = [[0; 2]; 2];
        let is_surplus = |head: &&Head| {
            let newer = &mut seen[usize::from(head.partial)][usize::from(is_main(&head.branch))];
            *newer += 1;
            *newer > keep.get()
        };
        let newest_first = timeline.entries.iter().rev().map(|entry| &entry.head);
        let doomed: Vec<String> = newest_first
            .filter(is_surplus)
            .map(|head| head.id.clone())
            .collect();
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
        timeline
            .entries
            .retain(|entry| !doomed.contains(&entry.head.id));
        // In doubt about what a run needs, every output stays.
        if let Some(needed) = self.needed_outputs() {
            let mut unneeded = self
                .store
                .list()
                .into_iter()
                .filter(|(digest, _)| !needed.contains(&digest.first_word()));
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
