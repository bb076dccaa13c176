//! Keeps emulated results with all that they were seen to depend on, and finds those for which
//! nothing of that has changed. `rounds` decides whether such a result is taken.

mod archives;
mod inputs;
mod key;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use jiff::Timestamp;

use super::Cell;
use super::rounds::{Backing, Offer, Rounds};
use crate::base::digest::Digest;
use crate::base::limits::{LARGEST_RESULT_STORE, LARGEST_REUSED_OUTPUTS};
use crate::base::system::process::interrupted;
use crate::base::text::quote;
use crate::engine::cases::Case;
use crate::engine::prepare::Ready;
use crate::model::kind::Kind;
use crate::model::problem::{Problem, Severity};
use crate::model::record::{Blobs, Outcome};
use crate::store::cache::Cache;
use crate::store::objects::Store;
use crate::store::results::entry::{Contents, Entry, Input, Inputs};
use crate::store::results::{self, Results};
use crate::toolchain::build::Usage;
use crate::toolchain::observe::{Footprint, World};
use crate::toolchain::require::helpers::Helpers;
use archives::Archives;
use inputs::Files;
pub use key::Subject;

/// For one key, results for so many different inputs are kept, as for a few branches.
const MOST_ENTRIES: usize = 4;

pub struct Reuse {
    files: Files,
    key_of_run: Digest,
    /// The ids of the cases that are never reused.
    unreliable: HashSet<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Whether each shared list of inputs is unchanged, by its key and the target.
    lists: HashMap<(Digest, usize), bool>,
    /// The earlier outcomes whose inputs are unchanged.
    found: HashMap<Cell, Outcome>,
    /// The emulated cells that this run has really run.
    ran: HashMap<Cell, Ran>,
    /// The outputs of the native runs. A later run makes those again, so they are not kept.
    native_outputs: HashMap<usize, BTreeSet<Digest>>,
}

struct Ran {
    key: Digest,
    /// `None` if its outcome cannot be kept.
    made: Option<Made>,
}

struct Made {
    inputs: Inputs,
    outcome: Outcome,
}

impl Reuse {
    pub fn open(
        cache: &Cache,
        targets: &[Ready<'_>],
        helpers: &Helpers,
        bash: &Path,
    ) -> Result<Self> {
        let results = Results::open(results::folder(cache))?;
        let unreliable = results.unreliable_cases()?;
        let files = Files::new(results, Archives::of(targets));
        Ok(Self {
            key_of_run: key::of_run(&files, helpers, bash)?,
            files,
            unreliable,
            state: Mutex::default(),
        })
    }

    /// The earlier result for `cell` whose inputs are unchanged, if there is one and `is_fit` holds.
    pub fn find(
        &self,
        cell: Cell,
        subject: &Subject<'_>,
        is_fit: impl Fn(&Outcome) -> bool,
    ) -> Option<Offer> {
        if self.unreliable.contains(&subject.case.id) {
            return None;
        }
        let key = subject.key(self.key_of_run, &self.files).ok()?;
        let entries: Vec<Entry> = self.files.results.get_json(key)?;
        let holds = |entry: &Entry| self.inputs_hold(&entry.inputs, cell, subject.ready);
        let entry = entries.into_iter().find(holds)?;
        let outcome = Outcome::from(entry.outcome);
        if !is_fit(&outcome) {
            return None;
        }
        let backing = Backing {
            natives: entry.natives,
            is_confirmed: entry.is_confirmed,
        };
        let offer = Offer::new(&outcome, backing, entry.ran_at);
        self.state().found.insert(cell, outcome);
        Some(offer)
    }

    fn inputs_hold(&self, inputs: &Inputs, cell: Cell, ready: &Ready<'_>) -> bool {
        let mut lists = inputs.shared.iter();
        self.all_hold(&inputs.others, ready)
            && lists.all(|list| self.list_holds(*list, cell, ready))
    }

    fn list_holds(&self, list: Digest, cell: Cell, ready: &Ready<'_>) -> bool {
        if let Some(holds) = self.state().lists.get(&(list, cell.target)) {
            return *holds;
        }
        let inputs: Option<Vec<Input>> = self.files.results.get_json(list);
        let holds = inputs.is_some_and(|inputs| self.all_hold(&inputs, ready));
        self.state().lists.insert((list, cell.target), holds);
        holds
    }

    fn all_hold(&self, inputs: &[Input], ready: &Ready<'_>) -> bool {
        let holds = |input| self.files.is_unchanged(input) && !self.is_unfit_code(input, ready);
        inputs.iter().all(holds)
    }

    /// The latest build may show that a program is not the target's own, although it is unchanged.
    fn is_unfit_code(&self, input: &Input, ready: &Ready<'_>) -> bool {
        let (Some(built), Contents::File { .. }) = (&ready.built, &input.contents) else {
            return false;
        };
        let path = self.files.archives.restore_in(&input.path);
        let flaw = built
            .unfit
            .flaw(path.as_ref(), Usage::Started, &built.folder);
        flaw.is_some()
    }

    /// The outcome that `find` found, with its outputs put into `store`. `None` if one is lost.
    pub fn take(&self, cell: Cell, store: &Store) -> Option<Outcome> {
        let outcome = self.state().found.remove(&cell)?;
        for digest in outcome.digests() {
            if !store.has(digest) && store.put(&self.files.results.get(digest)?).ok()? != digest {
                return None;
            }
        }
        Some(Outcome {
            is_reused: true,
            ..outcome
        })
    }

    pub fn note_native(&self, case: usize, outcome: &Outcome) {
        let mut state = self.state();
        let outputs = state.native_outputs.entry(case).or_default();
        outputs.extend(outcome.digests());
    }

    /// Takes note of the outcome that is now reported for `cell`, in the place of any before it.
    pub fn note_emulated(
        &self,
        cell: Cell,
        subject: &Subject<'_>,
        world: &World,
        footprint: Option<&Footprint>,
        outcome: &Outcome,
    ) {
        let made = || {
            // A stack's names come from debug information that the case did not read.
            let has_stack = outcome.steps().iter().any(|step| !step.frames.is_empty());
            if outcome.finished().is_none() || !outcome.unseen.is_empty() || has_stack {
                return None;
            }
            Some(Made {
                inputs: self.files.inputs_of(footprint?, world)?,
                outcome: outcome.clone(),
            })
        };
        if let Ok(key) = subject.key(self.key_of_run, &self.files) {
            let made = made();
            self.state().ran.insert(cell, Ran { key, made });
        }
    }

    /// Keeps those of this run's outcomes that have a backing, in the place of the earlier ones that
    /// it has refuted, and the ids of the cases that must never be reused.
    pub fn save(
        &self,
        rounds: &Rounds<'_>,
        cases: &[Case<'_>],
        targets: &[Ready<'_>],
        store: &Store,
    ) -> Result<()> {
        let state = std::mem::take(&mut *self.state());
        let mut unreliable = BTreeSet::from_iter(rounds.unreliable_cases());
        let mut room = LARGEST_RESULT_STORE.unsigned_abs() / 2;
        for (cell, ran) in state.ran {
            // After an interrupt, the audits and repeats that back a result may not have run.
            let backing = if interrupted() {
                None
            } else {
                rounds.backing_of(cell)
            };
            let (refuted, mut entries) =
                self.refuted_and_other_entries(ran.key, cell, rounds, targets);
            if let Some(backing) = backing
                && refuted.iter().any(|entry| entry.natives == backing.natives)
            {
                unreliable.insert(cell.case);
            }
            if let (Some(made), Some(backing)) = (ran.made, backing)
                && let Some(native) = state.native_outputs.get(&cell.case)
                && self.keep_own_outputs(&made.outcome, native, &mut room, store)?
            {
                add_newest(&mut entries, made, backing);
            } else if refuted.is_empty() {
                continue;
            }
            self.files.results.put_json(ran.key, &entries)?;
        }
        let ids = Vec::from_iter(unreliable.into_iter().map(|case| cases[case].id.as_str()));
        self.files.results.save(&ids)
    }

    /// An entry is refuted if `cell` has had another outcome although its inputs are unchanged.
    fn refuted_and_other_entries(
        &self,
        key: Digest,
        cell: Cell,
        rounds: &Rounds<'_>,
        targets: &[Ready<'_>],
    ) -> (Vec<Entry>, Vec<Entry>) {
        let entries: Vec<Entry> = self.files.results.get_json(key).unwrap_or_default();
        entries.into_iter().partition(|entry| {
            rounds.differs_from(cell, &Outcome::from(entry.outcome.clone()))
                && self.inputs_hold(&entry.inputs, cell, &targets[cell.target])
        })
    }

    /// Keeps the outputs that are not among the `native` ones. Returns whether they had `room`.
    fn keep_own_outputs(
        &self,
        outcome: &Outcome,
        native: &BTreeSet<Digest>,
        room: &mut u64,
        store: &Store,
    ) -> Result<bool> {
        let own_outputs = Vec::from_iter(outcome.digests().difference(native).copied());
        let size_of = |digest: &Digest| store.path_of(*digest).metadata();
        let files = own_outputs.iter().flat_map(size_of);
        let bytes: u64 = files.map(|file| file.len()).sum();
        if bytes > LARGEST_REUSED_OUTPUTS.min(*room) {
            return Ok(false);
        }
        *room -= bytes;
        for digest in own_outputs {
            self.files.results.put(digest, store.get(digest)?);
        }
        Ok(true)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn add_newest(entries: &mut Vec<Entry>, made: Made, backing: Backing) {
    entries.retain(|entry| entry.inputs != made.inputs);
    entries.truncate(MOST_ENTRIES - 1);
    let newest = Entry {
        inputs: made.inputs,
        outcome: (&made.outcome).into(),
        natives: backing.natives,
        is_confirmed: backing.is_confirmed,
        ran_at: Timestamp::now().as_millisecond(),
    };
    entries.insert(0, newest);
}

/// The warning for the case `id`, whose earlier result on `target` was audited in vain.
pub fn contradiction(id: &str, target: &str) -> Problem {
    let message = format!(
        "{id} has another result than in an earlier run, although nothing that it was seen to use has changed. \
         So no result was reused in this run, and this case's never will be"
    );
    let fix = format!(
        "it may be flaky, or depend on the date or the machine: samebits run {} --target {target} --shake",
        quote(id)
    );
    Problem::error(Kind::Emulator, "reused result", message)
        .with_severity(Severity::Warning)
        .on(target)
        .with_fix(fix)
}
