//! Finds the steps and files in which two runs of a case differ. A step is one run of a tool under
//! test.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use crate::base::digest::Digest;
use crate::model::finding::{Course, Place};
use crate::model::record::{Exit, Observation, Step};

pub struct Divergence {
    pub place: Place,
    pub how: How,
    /// The step was given different input, so an earlier divergence may be all there is to it.
    pub has_other_input: bool,
    /// The step succeeded on both sides, so its output is whole.
    pub is_complete: bool,
}

pub enum How {
    /// The two outputs, by their hashes.
    Contents(Digest, Digest),
    /// The runs took different courses: an exit status differs, or only one has a step or a file.
    Course(Course),
}

impl Divergence {
    fn new(place: Place, how: How) -> Self {
        Self {
            place,
            how,
            has_other_input: false,
            is_complete: false,
        }
    }
}

/// In the script's order: the steps, then the files, then the script's own output.
pub fn divergences(left: &Observation, right: &Observation) -> Vec<Divergence> {
    let mut search = Search::default();
    search.compare_steps(left, right);
    let steps_print_alike = search.reported.is_empty();
    search.compare_files(left, right);
    if steps_print_alike && search.is_new_difference(left.stdout, right.stdout) {
        let how = How::Contents(left.stdout, right.stdout);
        search.found.push(Divergence::new(Place::ScriptStdout, how));
    }
    search.found
}

#[derive(Default)]
struct Search {
    found: Vec<Divergence>,
    /// The same pair of outputs often shows again, as a file or as the output of a later step.
    reported: BTreeSet<(Digest, Digest)>,
}

impl Search {
    fn is_new_difference(&mut self, left: Digest, right: Digest) -> bool {
        left != right && self.reported.insert((left, right))
    }

    fn compare_steps(&mut self, left: &Observation, right: &Observation) {
        let left_steps = steps_by_key(left);
        let right_steps = steps_by_key(right);
        for (key, left_step) in &left_steps {
            if let Some(right_step) = right_steps.get(key) {
                self.compare_step(left_step, right_step);
            }
        }
        let mut keys = left_steps.keys().chain(right_steps.keys());
        if let Some(key) =
            keys.find(|key| !left_steps.contains_key(*key) || !right_steps.contains_key(*key))
        {
            let place = Place::Step {
                command: key.command.clone(),
            };
            self.found
                .push(Divergence::new(place, How::Course(Course::StepOnOneSide)));
        }
    }

    fn compare_step(&mut self, left: &Step, right: &Step) {
        let place = || Place::Step {
            command: left.command(),
        };
        let has_other_input = left.stdin != right.stdin && !self.reported.is_empty();
        if self.is_new_difference(left.stdout, right.stdout) {
            self.found.push(Divergence {
                place: place(),
                how: How::Contents(left.stdout, right.stdout),
                has_other_input,
                is_complete: [left.exit, right.exit] == [Some(Exit::SUCCESS); 2],
            });
        }
        if let (Some(left_exit), Some(right_exit)) = (left.exit, right.exit)
            && left_exit != right_exit
        {
            let course = Course::ExitsDiffer {
                tool: left.tool.clone(),
                exits: [left_exit, right_exit],
            };
            self.found
                .push(Divergence::new(place(), How::Course(course)));
        }
    }

    fn compare_files(&mut self, left: &Observation, right: &Observation) {
        let names: BTreeSet<&String> = left.files.keys().chain(right.files.keys()).collect();
        for name in names {
            let how = match (left.files.get(name), right.files.get(name)) {
                (Some(&a), Some(&b)) if self.is_new_difference(a, b) => How::Contents(a, b),
                (Some(_), Some(_)) => continue,
                _ => How::Course(Course::FileOnOneSide { name: name.clone() }),
            };
            self.found
                .push(Divergence::new(Place::File { name: name.clone() }, how));
        }
    }
}

/// What pairs a step with the same step of another run.
#[derive(PartialEq, Eq, Hash)]
struct StepKey {
    line: u32,
    command: String,
    /// Which of the line's equal commands it is.
    occurrence: usize,
}

fn steps_by_key(observed: &Observation) -> IndexMap<StepKey, &Step> {
    let mut occurrences: HashMap<(u32, String), usize> = HashMap::new();
    let mut steps = IndexMap::new();
    for step in &observed.steps {
        let command = step.command();
        let occurrence = occurrences.entry((step.line, command.clone())).or_default();
        *occurrence += 1;
        steps.insert(
            StepKey {
                line: step.line,
                command,
                occurrence: *occurrence,
            },
            step,
        );
    }
    steps
}
