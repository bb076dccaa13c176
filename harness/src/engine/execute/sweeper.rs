//! A run's temporary folder, and the thread that clears up after each case: removing a folder can
//! mean waiting for the disk, and looking for strays costs more than a short case.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::system::descendants::end_strays;
use crate::base::system::files::remove_tree;
use crate::base::system::temporary::Temporary;

const MOST_UNSWEPT: usize = 4;
const STRAYS_EVERY: Duration = Duration::from_secs(1);

/// When it is dropped, or samebits is killed, the folder goes with all that was started in it.
pub struct Sweeper {
    pub root: Temporary,
    thread: Option<(SyncSender<PathBuf>, JoinHandle<()>)>,
}

impl Sweeper {
    pub fn new() -> Result<Self> {
        let root = Temporary::new()?;
        let (finished, folders) = mpsc::sync_channel(MOST_UNSWEPT);
        let thread = Some((finished, std::thread::spawn(move || sweep(&folders))));
        Ok(Self { root, thread })
    }

    pub fn take(&self, case: PathBuf) {
        self.thread
            .iter()
            .for_each(|(finished, _)| _ = finished.send(case.clone()));
    }
}

fn sweep(folders: &Receiver<PathBuf>) {
    let (mut finished, mut looked) = (HashSet::new(), Instant::now());
    loop {
        match folders.recv_timeout(STRAYS_EVERY) {
            Ok(folder) => {
                let _ = remove_tree(&folder);
                finished.insert(folder);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if !finished.is_empty() && looked.elapsed() >= STRAYS_EVERY {
            end_strays(|path: &Path| path.parent().is_some_and(|case| finished.contains(case)));
            finished.clear();
            looked = Instant::now();
        }
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        if let Some((finished, thread)) = self.thread.take() {
            drop(finished);
            let _ = thread.join();
        }
        end_strays(|path| path.starts_with(self.root.path()));
    }
}
