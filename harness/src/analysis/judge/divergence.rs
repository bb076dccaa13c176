//! Finds every stream, exit status and file in which two runs of a case differ. A step is one run
//! of a tool under test.

use std::collections::HashMap;

use anyhow::Result;

use super::files::{DifferingFile, FileKey, differing_files, written_by};
use super::own_output::OwnOutput;
use crate::base::digest::Digest;
use crate::model::finding::{Aspect, Course, Place};
use crate::model::record::{Blobs, Channel, Observation, Step, StepKey};

pub struct Divergence {
    pub channel: Channel,
    pub how: How,
    /// It was made from different input, so an earlier divergence may be all there is to it.
    pub has_other_input: bool,
    /// For a file that a step wrote: its name among the files that the script left, if it is there.
    left_behind_as: Option<String>,
    /// For the script's output: the steps' outputs that differ, which it may only pass on.
    step_outputs: Vec<[Digest; 2]>,
}

pub enum How {
    /// The two outputs, by their hashes.
    Contents(Digest, Digest),
    /// The runs took different courses: an exit status differs, or only one has a step or a file.
    Course(Course),
}

impl From<DifferingFile> for How {
    fn from(file: DifferingFile) -> Self {
        match (file.contents, file.other_name) {
            (_, Some(other)) => Self::Course(Course::FileRenamed {
                names: [file.name, other],
            }),
            ([Some(left), Some(right)], None) => Self::Contents(left, right),
            _ => Self::Course(Course::FileOnOneSide { name: file.name }),
        }
    }
}

impl Divergence {
    fn new(channel: Channel, how: How) -> Self {
        Self {
            channel,
            how,
            has_other_input: false,
            left_behind_as: None,
            step_outputs: Vec::new(),
        }
    }

    pub fn place(&self) -> Place {
        match self.channel.clone() {
            Channel::Start(key) | Channel::Stdout(key) | Channel::Exit(key) => Place::Step {
                command: key.command,
            },
            Channel::Stderr(key) => Place::Stderr {
                command: key.command,
            },
            Channel::Written(key, name) => Place::Written {
                command: key.command,
                name,
            },
            Channel::File(name) => Place::File { name },
            Channel::ScriptStdout => Place::ScriptStdout,
            Channel::ScriptStderr => Place::ScriptStderr,
        }
    }

    /// Where the transcript has it, if it has.
    pub fn pinned_at(&self) -> Option<Place> {
        match &self.channel {
            Channel::Stderr(_) | Channel::ScriptStderr => None,
            Channel::Written(..) => self.left_behind_as.clone().map(|name| Place::File { name }),
            _ => Some(self.place()),
        }
    }

    pub fn aspect(&self) -> Aspect {
        match &self.channel {
            Channel::Stderr(_) | Channel::ScriptStderr => Aspect::Stderr,
            Channel::Written(..) if self.left_behind_as.is_none() => Aspect::WrittenFiles,
            _ => Aspect::Transcript,
        }
    }

    /// Reads the two outputs. Of the script's output, that is what the steps do not account for,
    /// so the two may turn out to be equal.
    pub fn read(&self, outputs: [Digest; 2], blobs: &dyn Blobs) -> Result<[Vec<u8>; 2]> {
        let read = |[left, right]: [Digest; 2]| anyhow::Ok([blobs.get(left)?, blobs.get(right)?]);
        let mut own = OwnOutput::new(read(outputs)?);
        for step_outputs in &self.step_outputs {
            own.remove(&read(*step_outputs)?);
        }
        Ok(own.into_texts())
    }
}

/// All but those in standard error, which mean nothing until its varying lines are known.
pub fn divergences(left: &Observation, right: &Observation) -> Vec<Divergence> {
    let mut found = with_stderr(left, right);
    found.retain(|divergence| !divergence.channel.is_stderr());
    found
}

/// In the script's order: the steps, then the files, then the script's own output.
pub fn with_stderr(left: &Observation, right: &Observation) -> Vec<Divergence> {
    let mut search = Search::default();
    search.compare_steps(left, right);
    search.compare_files(left, right);
    search.compare_script(left, right);
    search.found
}

#[derive(Default)]
struct Search {
    found: Vec<Divergence>,
    /// The standard outputs that differ, and that no later step has read.
    step_outputs: Vec<[Digest; 2]>,
    /// The files that steps wrote differently, and their indexes in `found`, the latest last.
    written: HashMap<FileKey, Vec<usize>>,
}

impl Search {
    fn compare_steps(&mut self, left: &Observation, right: &Observation) {
        let left_steps = left.steps_by_key();
        let right_steps = right.steps_by_key();
        for (key, left_step) in &left_steps {
            if let Some(right_step) = right_steps.get(key) {
                self.compare_step(key, left_step, right_step);
            }
        }
        for key in left_steps.keys().chain(right_steps.keys()) {
            if !left_steps.contains_key(key) || !right_steps.contains_key(key) {
                let how = How::Course(Course::StepOnOneSide);
                self.found
                    .push(Divergence::new(Channel::Start(key.clone()), how));
            }
        }
    }

    fn compare_step(&mut self, key: &StepKey, left: &Step, right: &Step) {
        let has_other_input = left.stdin != right.stdin && !self.found.is_empty();
        let stream = |channel, left, right| Divergence {
            has_other_input,
            ..Divergence::new(channel, How::Contents(left, right))
        };
        if self.step_outputs.last() == Some(&[left.stdin, right.stdin]) {
            self.step_outputs.pop();
        }
        if left.stdout != right.stdout {
            self.step_outputs.push([left.stdout, right.stdout]);
            let channel = Channel::Stdout(key.clone());
            self.found.push(stream(channel, left.stdout, right.stdout));
        }
        if let (Some(left_exit), Some(right_exit)) = (left.exit, right.exit)
            && left_exit != right_exit
        {
            let how = How::Course(Course::ExitsDiffer {
                tool: left.tool.clone(),
                exits: [left_exit, right_exit],
            });
            self.found
                .push(Divergence::new(Channel::Exit(key.clone()), how));
        }
        if let (Some(left), Some(right)) = (written_by(left), written_by(right)) {
            for file in differing_files(&left, &right) {
                let indexes = self.written.entry(file.key()).or_default();
                indexes.push(self.found.len());
                let channel = Channel::Written(key.clone(), file.name.clone());
                self.found.push(Divergence::new(channel, How::from(file)));
            }
        }
        if let (Some(left), Some(right)) = (left.compared_stderr, right.compared_stderr)
            && left != right
        {
            self.found
                .push(stream(Channel::Stderr(key.clone()), left, right));
        }
    }

    /// A file that is as a step left it counts as that step's.
    fn compare_files(&mut self, left: &Observation, right: &Observation) {
        for file in differing_files(&left.files, &right.files) {
            if let Some(index) = self.written.get_mut(&file.key()).and_then(Vec::pop) {
                self.found[index].left_behind_as = Some(file.name);
            } else {
                self.found.push(Divergence::new(
                    Channel::File(file.name.clone()),
                    How::from(file),
                ));
            }
        }
    }

    fn compare_script(&mut self, left: &Observation, right: &Observation) {
        let has_other_input = !self.found.is_empty();
        let mut channels = self.found.iter().map(|divergence| &divergence.channel);
        let steps_print_differently = channels.any(|channel| matches!(channel, Channel::Stdout(_)));
        if left.stdout != right.stdout {
            let how = How::Contents(left.stdout, right.stdout);
            self.found.push(Divergence {
                has_other_input: steps_print_differently,
                step_outputs: std::mem::take(&mut self.step_outputs),
                ..Divergence::new(Channel::ScriptStdout, how)
            });
        }
        if let (Some(left), Some(right)) = (left.compared_stderr, right.compared_stderr)
            && left != right
        {
            self.found.push(Divergence {
                has_other_input,
                ..Divergence::new(Channel::ScriptStderr, How::Contents(left, right))
            });
        }
    }
}
