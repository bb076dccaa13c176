//! Removes the folders of finished cases, and ends the stray processes that they left running.
//!
//! That is done on a thread of its own. Removing a folder can mean waiting for the disk, and
//! searching /proc for strays costs more than a short case.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::system::descendants::end_strays;
use crate::base::system::files::remove_tree;
use crate::base::system::temporary::Temporary;

/// Workers wait if more folders than this are still to be removed.
const LONGEST_BACKLOG: usize = 4;
const SEARCH_FOR_STRAYS_EVERY: Duration = Duration::from_secs(1);

/// Owns a run's temporary folder. When this is dropped, or samebits is killed, the folder is
/// removed and everything that was started in it is ended.
pub struct Cleaner {
    root: Temporary,
    /// `None` only while this is dropped.
    worker: Option<Worker>,
}

struct Worker {
    folders: SyncSender<PathBuf>,
    thread: JoinHandle<()>,
}

impl Cleaner {
    pub fn new() -> Result<Self> {
        let root = Temporary::new()?;
        let (folders, received) = mpsc::sync_channel(LONGEST_BACKLOG);
        let thread = std::thread::spawn(move || clean_until_closed(&received));
        Ok(Self {
            root,
            worker: Some(Worker { folders, thread }),
        })
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn clean(&self, case_folder: PathBuf) {
        if let Some(worker) = &self.worker {
            let _ = worker.folders.send(case_folder);
        }
    }
}

impl Drop for Cleaner {
    fn drop(&mut self) {
        if let Some(Worker { folders, thread }) = self.worker.take() {
            drop(folders);
            let _ = thread.join();
        }
        end_strays(|path| path.starts_with(self.root.path()));
    }
}

fn clean_until_closed(folders: &Receiver<PathBuf>) {
    let mut removed = HashSet::new();
    let mut last_search = Instant::now();
    loop {
        match folders.recv_timeout(SEARCH_FOR_STRAYS_EVERY) {
            Ok(folder) => {
                let _ = remove_tree(&folder);
                removed.insert(folder);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if !removed.is_empty() && last_search.elapsed() >= SEARCH_FOR_STRAYS_EVERY {
            end_strays(|path: &Path| path.parent().is_some_and(|case| removed.contains(case)));
            removed.clear();
            last_search = Instant::now();
        }
    }
}
