//! What a trampoline leaves of its step in the case's folder, for the collector to read.
//!
//! A step has files and no folder, and none for an empty stream: each costs more than its contents.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::model::record::Exit;
use crate::toolchain::launch::warm::Declined;

const NOTE: &str = "step";
/// QEMU's log, if the step is traced.
pub const SYSTEM_CALLS: &str = "system-calls";

/// Written when a step starts, and again when it ends.
#[derive(Default, Serialize, Deserialize)]
pub struct StepNote {
    pub line: u32,
    pub tool: String,
    pub args: Vec<String>,
    /// The inodes of the pipes on standard input and output, which tell what feeds what.
    pub reads_pipe: Option<u64>,
    pub writes_pipe: Option<u64>,
    pub merged: bool,
    pub exit: Option<Exit>,
    /// Why it could not be started or recorded.
    pub problem: Option<String>,
    pub is_warm: bool,
    pub declined: Option<Declined>,
}

/// The path of the step's note. Its other files differ in their extension.
pub struct StepFiles(PathBuf);

impl StepFiles {
    pub fn create(case: &Path) -> Result<Self> {
        // A process id can come round again within one case.
        let mut number = u64::from(std::process::id());
        loop {
            let path = case.join(format!("{number}.{NOTE}"));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                other => return Ok(other.map(|_| Self(path))?),
            }
        }
    }

    /// Every step of a case with its last whole note.
    pub fn read_all(case: &Path) -> Result<Vec<(Self, StepNote)>> {
        let mut steps = Vec::new();
        for entry in fs::read_dir(case)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == NOTE) {
                let notes = fs::read(&path)?;
                let last = notes
                    .rsplit(|byte| *byte == b'\n')
                    .find_map(|note| serde_json::from_slice(note).ok());
                steps.push((Self(path), last.unwrap_or_default()));
            }
        }
        Ok(steps)
    }

    pub fn note(&self, note: &StepNote) -> Result<()> {
        let line = serde_json::to_string(note)? + "\n";
        Ok(File::options()
            .append(true)
            .open(&self.0)?
            .write_all(line.as_bytes())?)
    }

    pub fn path(&self, part: &str) -> PathBuf {
        self.0.with_extension(part)
    }

    pub fn record(&self, stream: &str) -> Record {
        Record {
            path: self.path(stream),
            file: None,
        }
    }
}

/// The copy of one stream.
pub struct Record {
    path: PathBuf,
    file: Option<File>,
}

impl Record {
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.file {
            _ if bytes.is_empty() => Ok(()),
            Some(file) => file.write_all(bytes),
            None => self.file.insert(File::create(&self.path)?).write_all(bytes),
        }
    }
}
