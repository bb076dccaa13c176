//! A difference between what targets did with one case.

use super::LikelyCause;
use crate::model::difference::{Description, Difference, Signature};
use crate::model::excerpt::Excerpt;
use crate::model::kind::Kind;
use crate::model::record::{Exit, TestResult};

/// One kind of difference, in all the groups of targets that have it.
#[derive(Clone, Debug)]
pub struct Disagreement {
    pub kind: Kind,
    /// The first difference of that kind.
    pub discrepancy: Discrepancy,
    /// The targets that agree with each other, starting with the group of the run's first target.
    pub groups: Vec<Vec<String>>,
    pub excerpts: Vec<Excerpt>,
    /// This and every other difference in the case leave the programs equivalent.
    pub is_equivalent: bool,
    pub cause: LikelyCause,
}

/// What is different between two runs of a case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Discrepancy {
    Output {
        description: Description,
        signature: Signature,
        /// Ops whose effects are unknown. If the user declares them pure, the outputs are
        /// equivalent.
        needs_pure: Vec<String>,
    },
    Course(Course),
}

/// A difference in the course that the case's script took, as opposed to the contents of an output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Course {
    ExitsDiffer {
        tool: String,
        exits: [Exit; 2],
    },
    StepOnOneSide,
    FileOnOneSide {
        name: String,
    },
    /// The two sides have the same contents under these names.
    FileRenamed {
        names: [String; 2],
    },
    ResultsDiffer([TestResult; 2]),
}

/// Where in a case something showed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Step {
        command: String,
    },
    Stderr {
        command: String,
    },
    /// A file as a step left it.
    Written {
        command: String,
        name: String,
    },
    /// A file as the script left it.
    File {
        name: String,
    },
    ScriptStdout,
    ScriptStderr,
}

impl Place {
    pub fn command(&self) -> Option<&str> {
        match self {
            Self::Step { command } | Self::Stderr { command } | Self::Written { command, .. } => {
                Some(command)
            }
            _ => None,
        }
    }

    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Written { name, .. } | Self::File { name } => Some(name),
            _ => None,
        }
    }
}

impl Discrepancy {
    pub fn of_output(difference: &Difference) -> Self {
        Self::Output {
            description: difference.description.clone(),
            signature: difference.signature.clone(),
            needs_pure: difference.needs_pure.clone(),
        }
    }

    pub fn needs_pure(&self) -> &[String] {
        match self {
            Self::Output { needs_pure, .. } => needs_pure,
            Self::Course(_) => &[],
        }
    }
}
