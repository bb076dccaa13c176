//! Chooses the further runs of `--shake` for a case on a target whose addresses it cannot hold
//! still. There an output may differ by chance, which must not be blamed on what a run varied.

use crate::engine::execute::{CONFIRMING_RUNS, CONFIRMING_STEADY_RUNS};
use crate::model::record::{Fingerprint, Outcome, Variation};

#[derive(Default)]
pub struct ShakenRuns {
    steady: Vec<Fingerprint>,
    varied: Vec<(Variation, Fingerprint)>,
}

impl ShakenRuns {
    pub fn add(&mut self, variation: Variation, outcome: &Outcome) {
        let outputs = Fingerprint::of(outcome);
        if variation == Variation::Steady {
            self.steady.push(outputs);
        } else {
            self.varied.push((variation, outputs));
        }
    }

    /// The runs that would confirm the variations that seem to matter. Empty if none does.
    pub fn confirmations(&self) -> Vec<Variation> {
        let Some((steady, others)) = self.steady.split_first() else {
            return Vec::new();
        };
        if !others.iter().all(|other| steady.agrees_with(other)) {
            return Vec::new();
        }
        let mut runs = Vec::new();
        for (variation, outputs) in &self.varied {
            if !steady.agrees_with(outputs) {
                runs.extend(vec![*variation; usize::from(CONFIRMING_RUNS) - 1]);
            }
        }
        if !runs.is_empty() {
            // Jobs end in any order.
            runs.sort();
            let more = usize::from(CONFIRMING_STEADY_RUNS) - self.steady.len();
            runs.extend(vec![Variation::Steady; more]);
        }
        runs
    }
}
