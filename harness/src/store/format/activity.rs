//! What a step was seen to write, start and read, and what could not be seen, as `run.json` stores
//! it. The types are twins of those in `model::record`.

use serde::{Deserialize, Serialize};

use super::convert_all;
use crate::base::digest::Digest;
use crate::model::record::{self, Refusal, Side};

#[derive(Clone, Serialize, Deserialize)]
pub struct Activity {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    written: Vec<WrittenFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    started: Vec<StartedProgram>,
    /// The hash of a list of paths.
    read: Digest,
}

impl From<&record::Activity> for Activity {
    fn from(activity: &record::Activity) -> Self {
        let record::Activity {
            written,
            started,
            read,
        } = activity;
        Self {
            written: convert_all(written),
            started: convert_all(started),
            read: *read,
        }
    }
}

impl From<Activity> for record::Activity {
    fn from(stored: Activity) -> Self {
        let Activity {
            written,
            started,
            read,
        } = stored;
        Self {
            written: convert_all(written),
            started: convert_all(started),
            read,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct WrittenFile {
    name: String,
    contents: Digest,
}

impl From<&record::WrittenFile> for WrittenFile {
    fn from(file: &record::WrittenFile) -> Self {
        let record::WrittenFile { name, contents } = file.clone();
        Self { name, contents }
    }
}

impl From<WrittenFile> for record::WrittenFile {
    fn from(WrittenFile { name, contents }: WrittenFile) -> Self {
        Self { name, contents }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct StartedProgram {
    name: String,
    path: String,
    side: Side,
}

impl From<&record::StartedProgram> for StartedProgram {
    fn from(program: &record::StartedProgram) -> Self {
        let record::StartedProgram { name, path, side } = program.clone();
        Self { name, path, side }
    }
}

impl From<StartedProgram> for record::StartedProgram {
    fn from(StartedProgram { name, path, side }: StartedProgram) -> Self {
        Self { name, path, side }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unseen {
    Everything(Refusal),
    Process { name: String },
    OtherAbi { name: String },
}

impl From<&record::Unseen> for Unseen {
    fn from(unseen: &record::Unseen) -> Self {
        match unseen.clone() {
            record::Unseen::Everything(refusal) => Self::Everything(refusal),
            record::Unseen::Process { name } => Self::Process { name },
            record::Unseen::OtherAbi { name } => Self::OtherAbi { name },
        }
    }
}

impl From<Unseen> for record::Unseen {
    fn from(stored: Unseen) -> Self {
        match stored {
            Unseen::Everything(refusal) => Self::Everything(refusal),
            Unseen::Process { name } => Self::Process { name },
            Unseen::OtherAbi { name } => Self::OtherAbi { name },
        }
    }
}
