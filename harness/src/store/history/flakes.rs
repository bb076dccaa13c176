//! Finds the cases that have been flaky over many runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::state::State;
use super::timeline::Entry;
use crate::base::digest::Digest;
use crate::model::kind::Kind;

/// Where and when one case flaked.
#[derive(Default)]
pub struct Flakes<'t> {
    pub targets: BTreeSet<&'t str>,
    /// As indexes into the runs that were searched.
    pub runs: BTreeSet<usize>,
}

/// By the case's number. A case flakes in a run if it is unstable there, or if it fails there and
/// passes in another run with the same inputs.
pub fn find<'t>(runs: &[&'t Entry]) -> BTreeMap<usize, Flakes<'t>> {
    let mut runs_by_inputs: HashMap<Digest, Vec<&Entry>> = HashMap::new();
    for run in runs {
        if let Some(inputs) = run.head.inputs {
            runs_by_inputs.entry(inputs).or_default().push(run);
        }
    }
    let mut flakes_by_case: BTreeMap<usize, Flakes<'t>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        let same_inputs = match run.head.inputs {
            Some(inputs) => runs_by_inputs[&inputs].as_slice(),
            None => &[],
        };
        for cell in run.cells_where(|state| state.is_bad() || state.shows(Kind::Unstable)) {
            let target = run.head.targets[cell.column].as_str();
            let passes = |other: &&Entry| other.state(cell.case, target) == State::Good;
            if cell.state.shows(Kind::Unstable) || same_inputs.iter().any(passes) {
                let flakes = flakes_by_case.entry(cell.case).or_default();
                flakes.targets.insert(target);
                flakes.runs.insert(index);
            }
        }
    }
    flakes_by_case
}
