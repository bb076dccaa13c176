//! The observing of one run of a case: all that has been seen of it so far.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::facts::{Facts, Fault, Written};
use super::files::listing::Listings;
use super::files::private::PrivateFiles;
use super::files::turns::Owner;
use super::files::written::{Candidates, may_be_random};
use super::footprint::Footprint;
use super::scene::Scene;
use crate::base::limits::MOST_NOTED_PATHS;
use crate::toolchain::launch::request::StepId;

static SESSIONS_MADE: AtomicU64 = AtomicU64::new(0);

pub struct Session {
    pub id: Owner,
    pub scene: Scene,
    state: Mutex<State>,
    /// How long it has waited for other cases, in milliseconds.
    waited: AtomicU64,
    is_over: AtomicBool,
}

pub struct State {
    pub facts: Facts,
    pub private: PrivateFiles,
    pub listings: Listings,
    pub candidates: HashMap<StepId, Candidates>,
    /// The steps that have said that they are over.
    pub ended: Vec<StepId>,
    /// What the script or a step has made or written.
    pub changed: HashSet<PathBuf>,
    pub removed: HashSet<PathBuf>,
    /// The files and folders that were made with random names.
    pub random: HashSet<PathBuf>,
    /// How many paths the steps have read, in all.
    pub paths_read: usize,
    /// For a warm server: its footprint from when it loaded, once it has.
    pub loaded: Option<Arc<Footprint>>,
    copies_kept: usize,
}

impl Session {
    pub fn new(mut scene: Scene) -> Self {
        let state = State {
            facts: Facts {
                footprint: scene.footprint.take(),
                ..Facts::default()
            },
            private: PrivateFiles::new(Scene::private_folder(&scene.folder)),
            listings: Listings::default(),
            candidates: HashMap::new(),
            ended: Vec::new(),
            changed: HashSet::new(),
            removed: HashSet::new(),
            random: HashSet::new(),
            paths_read: 0,
            loaded: None,
            copies_kept: 0,
        };
        Self {
            id: SESSIONS_MADE.fetch_add(1, Ordering::Relaxed),
            scene,
            state: Mutex::new(state),
            waited: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add_fault(&self, fault: Fault) {
        self.state().facts.faults.insert(fault);
    }

    pub fn waited(&self) -> Duration {
        Duration::from_millis(self.waited.load(Ordering::Relaxed))
    }

    pub fn add_waiting(&self, time: Duration) {
        self.waited
            .fetch_add(time.as_millis() as u64, Ordering::Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub fn end_step(&self, step: StepId) {
        let mut state = self.state();
        state.keep_outputs(step, &self.scene);
        state.ended.push(step);
    }

    pub fn finish(&self) -> Facts {
        self.is_over.store(true, Ordering::Relaxed);
        let mut state = self.state();
        // A process that outlived its step may have written more.
        for step in std::mem::take(&mut state.ended) {
            state.keep_outputs(step, &self.scene);
        }
        std::mem::take(&mut state.facts)
    }
}

impl State {
    /// Whether noting more would take memory without bound.
    pub fn is_full(&self) -> bool {
        self.paths_read + self.changed.len().max(self.removed.len()) > MOST_NOTED_PATHS
    }

    /// Copies the files that `step` has written since this was last called, as they are now.
    fn keep_outputs(&mut self, step: StepId, scene: &Scene) {
        let Some(candidates) = self.candidates.remove(&step) else {
            return;
        };
        for output in candidates.into_outputs(&self.private) {
            self.copies_kept += 1;
            let copy = scene.folder.join(format!("{}.written", self.copies_kept));
            if let Err(error) = output.keep(&copy) {
                self.facts.faults.insert(Fault::CannotCopy {
                    path: output.path,
                    reason: error.to_string(),
                });
                continue;
            }
            let written = Written {
                random_part: self.random_part(&output.path, scene),
                path: output.path,
                copy,
            };
            self.facts
                .steps
                .entry(step)
                .or_default()
                .written
                .push(written);
        }
    }

    /// Below a folder that is known to have a random name, names are taken to be fixed. Any other
    /// temporary file counts as random if its name could be.
    fn random_part(&self, path: &Path, scene: &Scene) -> Option<PathBuf> {
        if let Some(part) = path.ancestors().find(|part| self.random.contains(*part)) {
            return Some(part.to_owned());
        }
        let mut made_by_case = path
            .ancestors()
            .take_while(|part| self.changed.contains(*part));
        if scene.is_temporary(path) && (may_be_random(path) || made_by_case.any(may_be_random)) {
            return Some(path.to_owned());
        }
        None
    }
}
