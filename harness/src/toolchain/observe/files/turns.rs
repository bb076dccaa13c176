//! Has the cases that write one shared file, such as `/tmp/out`, take turns.
//!
//! Otherwise one target could overwrite another's result before it is recorded, and the two would
//! seem to agree. A case keeps its turn until it ends, since its script may read the file later.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// One run of a case on a target.
pub type Owner = u64;

#[derive(Default)]
pub struct Turns {
    table: Mutex<Table>,
    released: Condvar,
}

#[derive(Default)]
struct Table {
    owners: HashMap<PathBuf, Owner>,
    waiting: Vec<(Owner, PathBuf)>,
}

#[derive(Debug, PartialEq)]
pub enum Wait {
    Free,
    StillTaken,
    /// The file's owner is waiting for a file of the one who asks.
    Deadlock,
}

impl Turns {
    pub fn try_take(&self, path: &Path, asker: Owner) -> bool {
        *self.table().owners.entry(path.to_owned()).or_insert(asker) == asker
    }

    pub fn is_taken(&self, path: &Path, asker: Owner) -> bool {
        self.table().is_taken(path, asker)
    }

    /// Waits until `path` is free, or for `longest`.
    pub fn wait(&self, path: &Path, asker: Owner, longest: Duration) -> Wait {
        let mut table = self.table();
        if table.leads_back_to(asker, path) {
            return Wait::Deadlock;
        }
        let request = (asker, path.to_owned());
        table.waiting.push(request.clone());
        let is_taken = |table: &mut Table| table.is_taken(path, asker);
        let (mut table, waited) = self
            .released
            .wait_timeout_while(table, longest, is_taken)
            .unwrap_or_else(PoisonError::into_inner);
        table.waiting.retain(|other| *other != request);
        if waited.timed_out() {
            Wait::StillTaken
        } else {
            Wait::Free
        }
    }

    pub fn release_all(&self, owner: Owner) {
        self.table().owners.retain(|_, other| *other != owner);
        self.released.notify_all();
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn is_taken(&self, path: &Path, asker: Owner) -> bool {
        self.owners.get(path).is_some_and(|owner| *owner != asker)
    }

    /// Whether the owner of `path` waits, directly or through others, for a file of `asker`.
    fn leads_back_to(&self, asker: Owner, path: &Path) -> bool {
        let mut reached: Vec<Owner> = self.owners.get(path).copied().into_iter().collect();
        reached.retain(|owner| *owner != asker);
        let mut next = 0;
        while let Some(&owner) = reached.get(next) {
            for (_, wanted) in self.waiting.iter().filter(|(waiter, _)| *waiter == owner) {
                if let Some(holder) = self.owners.get(wanted)
                    && !reached.contains(holder)
                {
                    reached.push(*holder);
                }
            }
            next += 1;
        }
        reached.contains(&asker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_free_again_when_its_case_ends() {
        let (turns, file) = (Turns::default(), Path::new("/tmp/out"));
        assert!(turns.try_take(file, 1) && turns.try_take(file, 1));
        assert!(!turns.try_take(file, 2));
        assert_eq!(turns.wait(file, 2, Duration::ZERO), Wait::StillTaken);
        turns.release_all(1);
        assert_eq!(turns.wait(file, 2, Duration::ZERO), Wait::Free);
        assert!(turns.try_take(file, 2));
    }

    #[test]
    fn waiting_in_a_circle_is_refused() {
        let turns = Turns::default();
        for (owner, file) in [(1, "/a"), (2, "/b"), (3, "/c")] {
            turns.try_take(Path::new(file), owner);
        }
        turns.table().waiting = vec![(1, "/b".into()), (2, "/c".into())];
        assert_eq!(
            turns.wait(Path::new("/a"), 3, Duration::ZERO),
            Wait::Deadlock
        );
        assert_eq!(
            turns.wait(Path::new("/a"), 4, Duration::ZERO),
            Wait::StillTaken
        );
    }
}
