//! Decides which results of earlier runs stand in for running a case on an emulated target.
//!
//! A result is on offer if all that its case was seen to use is unchanged. It is taken only if the
//! case's native runs are steady and as they were then, and if a sample of the offers, which is run
//! anew, comes out as it did then.

use std::collections::BTreeMap;

use super::Cell;
use super::case_runs::CaseRuns;
use super::target_runs::{Finished, TargetRuns};
use crate::analysis::judge::stderr::Streams;
use crate::base::digest::Digest;
use crate::engine::execute::Trial;
use crate::model::record::Outcome;

/// For each target, one offer in so many is run anew, and at least one. The only offer is not, or
/// a command for one case could never reuse anything.
const ONE_AUDIT_IN: usize = 100;

/// What the other runs of a case showed when a result was made. It is stored with the result.
#[derive(Clone, Copy)]
pub struct Backing {
    /// A hash of what the native targets did.
    pub natives: Digest,
    /// The result was repeated in a new process, as a finding needs.
    pub is_confirmed: bool,
}

pub struct Offer {
    summary: Summary,
    backing: Backing,
    /// When the case last really ran there, in milliseconds since 1970.
    ran_at: i64,
}

impl Offer {
    pub fn new(outcome: &Outcome, backing: Backing, ran_at: i64) -> Self {
        Self {
            summary: Summary::of(outcome),
            backing,
            ran_at,
        }
    }
}

/// What an earlier run did.
pub struct Summary {
    finished: Option<Finished>,
    rejection: Option<String>,
    stderr: Option<Streams>,
}

impl Summary {
    pub fn of(outcome: &Outcome) -> Self {
        Self {
            finished: Finished::of(outcome),
            rejection: outcome.rejection.clone(),
            stderr: outcome.finished().map(Streams::of),
        }
    }

    pub fn is_repeated_by(&self, case: &CaseRuns, target: usize) -> bool {
        let runs = &case.targets[target];
        // A run that did not finish has a finding of its own, and says nothing of other cases.
        let (Some(then), Some(now)) = (&self.finished, &runs.finished) else {
            return true;
        };
        then.result == now.result
            && then.outputs.agrees_with(&now.outputs)
            && self.rejection == runs.rejection
            && (!has_steady_stderr(case) || self.stderr.as_ref() == runs.stderr.first())
    }
}

#[derive(Default)]
pub struct EarlierRuns {
    offers: BTreeMap<Cell, Offer>,
    audits: Vec<(Cell, Offer)>,
    /// The audits that did not come out as they had.
    pub contradicted: Vec<Cell>,
}

impl EarlierRuns {
    pub fn add(&mut self, cell: Cell, offer: Offer) {
        self.offers.insert(cell, offer);
    }

    pub fn has_offer(&self, cell: Cell) -> bool {
        self.offers.contains_key(&cell)
    }

    pub fn is_confirmed(&self, cell: Cell) -> bool {
        let offer = self.offers.get(&cell);
        offer.is_some_and(|offer| offer.backing.is_confirmed)
    }

    pub fn was_audited(&self, cell: Cell) -> bool {
        let found = self.audits.binary_search_by_key(&cell, |(own, _)| *own);
        found.is_ok()
    }

    /// Call this after the native runs. Withdraws the offers that those speak against, and those
    /// that are to be audited, and returns their cells.
    pub fn withdraw_changed_and_audited(&mut self, cases: &[CaseRuns]) -> Vec<Cell> {
        let has_changed = |cell: &Cell, offer: &mut Offer| {
            natives_of(&cases[cell.case]) != Some(offer.backing.natives)
        };
        let changed = self.offers.extract_if(.., has_changed);
        let mut cells: Vec<Cell> = changed.map(|(cell, _)| cell).collect();

        // Those that ran longest ago are audited, so each has its turn.
        let mut by_target: BTreeMap<usize, Vec<(i64, Cell)>> = BTreeMap::new();
        for (cell, offer) in &self.offers {
            let of_target = by_target.entry(cell.target).or_default();
            of_target.push((offer.ran_at, *cell));
        }
        for mut oldest in by_target.into_values() {
            oldest.sort();
            let offers = oldest.len();
            oldest.truncate(offers.div_ceil(ONE_AUDIT_IN).min(offers - 1));
            for (_, cell) in oldest {
                self.audits.extend(self.offers.remove_entry(&cell));
                cells.push(cell);
            }
        }
        self.audits.sort_by_key(|(cell, _)| *cell);
        cells.sort();
        cells
    }

    /// The audits that have not come out as they had.
    pub fn failed_audits(&self, cases: &[CaseRuns]) -> Vec<Cell> {
        let mut failed = Vec::new();
        for (cell, offer) in &self.audits {
            if !offer.summary.is_repeated_by(&cases[cell.case], cell.target) {
                failed.push(*cell);
            }
        }
        failed
    }

    /// Call this after the audits. Returns the trial for each cell that has not run yet.
    pub fn take_or_refuse(&mut self, cases: &[CaseRuns]) -> Vec<(Cell, Trial)> {
        self.contradicted = self.failed_audits(cases);
        let trial = if self.contradicted.is_empty() {
            Trial::Reused
        } else {
            Trial::First
        };
        self.offers.keys().map(|cell| (*cell, trial)).collect()
    }
}

/// `None` if the reported run on `target` is not fit to stand in for a later one.
pub fn backing_of(case: &CaseRuns, target: usize) -> Option<Backing> {
    let runs = &case.targets[target];
    if runs.finished.is_none() || runs.mismatch.is_some() {
        return None;
    }
    Some(Backing {
        natives: natives_of(case)?,
        // Standard error that varies might differ from a later run's just for being old.
        is_confirmed: has_steady_stderr(case) && runs.follow_ups.contains(&Trial::Again),
    })
}

fn has_steady_stderr(case: &CaseRuns) -> bool {
    case.targets.iter().all(|runs| runs.stderr.len() <= 1)
}

/// A hash of what the native targets did. `None` if none finished, or if any target has varied.
fn natives_of(case: &CaseRuns) -> Option<Digest> {
    if case.is_unstable() || case.targets.iter().any(TargetRuns::has_unexplained_repeat) {
        return None;
    }
    let mut text = String::new();
    for runs in case.targets.iter().filter(|runs| !runs.is_emulated) {
        let Some(finished) = &runs.finished else {
            continue;
        };
        text += &format!("{} {:?}\n", finished.result, finished.outputs);
        if let [steady] = runs.stderr.as_slice() {
            text += &format!("{steady:?}\n");
        }
    }
    if text.is_empty() {
        return None;
    }
    Some(Digest::of(text.as_bytes()))
}
