//! Finds the test cases whose results come and go over many stored runs, for the dashboard's list
//! of flaky cases. An `Entry` is one run, and a cell is one case on one target in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::state::State;
use super::timeline::Entry;
use crate::base::digest::Digest;
use crate::model::kind::Kind;

/// Where and when one case flaked.
#[derive(Default)]
pub struct Flakes<'t> {
    pub targets: BTreeSet<&'t str>,
    /// The runs in which it flaked, as indexes into those that `find` was given.
    pub runs: BTreeSet<usize>,
}

/// The flaky cases, by their index in `Timeline::cases`, which is the same for every run.
///
/// A case flakes on a target in either of two ways. It is *unstable*: within one run, running it
/// again gave another output. Or it fails in one run, and passes on that same target in another run
/// with the same inputs.
pub fn find<'t>(runs: &[&'t Entry]) -> BTreeMap<usize, Flakes<'t>> {
    // `inputs` is a hash of the commit, the test files, the configuration and the versions of all
    // tools and packages. It is `None` if the commit or the files' hash was not recorded.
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
        // `is_bad` is only for findings that fail the run. `shows` also holds for those that the
        // configuration accepts, as an accepted instability is still a flake.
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
