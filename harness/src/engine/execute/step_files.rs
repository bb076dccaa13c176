//! The files through which the executor, which runs a case's script, tells each trampoline how to
//! start its tool, and gets back the record of each step.
//!
//! A step is one start of a tool, and its trampoline is the samebits process that starts and
//! records it.
//!
//! Making a file or folder costs more than filling it. So a step has no folder of its own, and an
//! empty stream has no file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use nix::errno::Errno;
use serde::{Deserialize, Serialize};

use super::layout::{MANIFEST, TRAMPOLINE_ERROR};
use crate::model::record::Exit;
use crate::toolchain::launch::request::StepId;
use crate::toolchain::launch::{AnyLauncher, LaunchFailure, StartMode};

const NOTE_EXTENSION: &str = "step";
/// The manifest gets this mode when a trampoline fails. Unlike a file, that needs no room on the
/// disk.
const FAILED_MODE: u32 = 0o500;

/// How to start each tool (natively, under QEMU or in a reused process), by the tool's name.
pub type Manifest = IndexMap<String, AnyLauncher>;

/// Written when a step starts, and again when it ends.
#[derive(Default, Serialize, Deserialize)]
pub struct StepNote {
    /// The number of the RUN line that started the step; 0 if the script has no RUN lines.
    pub line: u32,
    pub tool: String,
    pub args: Vec<String>,
    /// The inodes of the pipes on standard input and output, which tell what step feeds what.
    pub reads_pipe: Option<u64>,
    pub writes_pipe: Option<u64>,
    /// Standard output and error go to one place, and are recorded together as the output.
    pub is_merged: bool,
    /// Whether the tool ran in a new process or a reused one.
    pub mode: StartMode,
    /// `None` until the tool ends, and if `error` is set.
    pub exit: Option<Exit>,
    pub error: Option<StepError>,
}

/// Why a step could not be started or recorded.
#[derive(Serialize, Deserialize)]
pub struct StepError {
    pub message: String,
    /// The tool never ran.
    pub is_launch_failure: bool,
    pub is_disk_full: bool,
}

impl From<anyhow::Error> for StepError {
    fn from(error: anyhow::Error) -> Self {
        Self {
            message: format!("{error:#}"),
            is_launch_failure: error.is::<LaunchFailure>(),
            is_disk_full: matches!(errno_of(&error), Some(Errno::ENOSPC | Errno::EDQUOT)),
        }
    }
}

fn errno_of(error: &anyhow::Error) -> Option<Errno> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.raw_os_error().map(Errno::from_raw),
        None => error.downcast_ref().copied(),
    }
}

#[derive(Clone, Copy)]
pub enum Stream {
    Stdin,
    Stdout,
    Stderr,
}

/// One step's files. They differ only in their extension.
pub struct StepFiles {
    /// Their name without the extension.
    pub id: StepId,
    /// Has a line of JSON for each time that the note was written.
    note: PathBuf,
}

impl StepFiles {
    /// Claims a name for the step of this process.
    pub fn create(case_folder: &Path) -> Result<Self> {
        let mut number = u64::from(std::process::id());
        loop {
            let note = case_folder.join(format!("{number}.{NOTE_EXTENSION}"));
            match File::create_new(&note) {
                Ok(_) => return Ok(Self { id: number, note }),
                // A process id can come round again within one case.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(error.into()),
            }
        }
    }

    pub fn write_note(&self, note: &StepNote) -> Result<()> {
        let line = serde_json::to_string(note)? + "\n";
        let mut file = File::options().append(true).open(&self.note)?;
        Ok(file.write_all(line.as_bytes())?)
    }

    /// The last note that is whole. A step may be killed while it writes one.
    fn read_note(&self) -> Result<StepNote> {
        let lines = fs::read(&self.note)?;
        let last = lines
            .rsplit(|byte| *byte == b'\n')
            .find_map(|line| serde_json::from_slice(line).ok());
        Ok(last.unwrap_or_default())
    }

    pub fn stream(&self, stream: Stream) -> PathBuf {
        self.note.with_extension(match stream {
            Stream::Stdin => "stdin",
            Stream::Stdout => "stdout",
            Stream::Stderr => "stderr",
        })
    }

    pub fn recorder(&self, stream: Stream) -> Recorder {
        Recorder {
            path: self.stream(stream),
            file: None,
        }
    }
}

/// Writes the copy of one stream. Its file is made when the first byte comes.
pub struct Recorder {
    path: PathBuf,
    file: Option<File>,
}

impl Recorder {
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(File::create(&self.path)?),
        };
        file.write_all(bytes)
    }
}

pub struct RecordedStep {
    pub files: StepFiles,
    pub note: StepNote,
}

/// Every step of a case so far, in no particular order.
pub fn read_steps(case_folder: &Path) -> Result<Vec<RecordedStep>> {
    let mut steps = Vec::new();
    for entry in fs::read_dir(case_folder)? {
        let path = entry?.path();
        if path.extension() == Some(NOTE_EXTENSION.as_ref())
            && let Some(id) = path
                .file_stem()
                .and_then(|stem| stem.to_str()?.parse().ok())
        {
            let files = StepFiles { id, note: path };
            let note = files.read_note()?;
            steps.push(RecordedStep { files, note });
        }
    }
    Ok(steps)
}

/// Records that a trampoline could not do its job. This avoids the step's own files, which may be
/// what failed.
pub fn write_trampoline_error(case_folder: &Path, message: &str) {
    let failed = fs::Permissions::from_mode(FAILED_MODE);
    let _ = fs::set_permissions(case_folder.join(MANIFEST), failed);
    let _ = fs::write(case_folder.join(TRAMPOLINE_ERROR), message);
}

pub fn read_trampoline_error(case_folder: &Path) -> Option<String> {
    let manifest = fs::metadata(case_folder.join(MANIFEST));
    let has_failed = manifest.is_ok_and(|file| file.mode() & 0o777 == FAILED_MODE);
    match fs::read_to_string(case_folder.join(TRAMPOLINE_ERROR)) {
        Ok(message) if !message.is_empty() => Some(message),
        _ if has_failed => Some("a step could not be recorded; is the disk full?".into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use anyhow::{Error, anyhow};

    use super::*;

    #[test]
    fn a_step_error_is_classified_by_its_type_and_not_by_its_words() {
        let os_error = |errno: Errno| Error::from(io::Error::from(errno));
        let spawn = || LaunchFailure::Spawn("qemu".into());
        for (error, is_launch_failure, is_disk_full) in [
            (LaunchFailure::Missing("opt".into()).into(), true, false),
            (os_error(Errno::EACCES).context(spawn()), true, false),
            (os_error(Errno::ENOSPC).context(spawn()), true, true),
            (os_error(Errno::ENOSPC), false, true),
            (Errno::EDQUOT.into(), false, true),
            (
                anyhow!("cannot start: No space left on device"),
                false,
                false,
            ),
        ] {
            let error = StepError::from(error);
            assert_eq!(
                error.is_launch_failure, is_launch_failure,
                "{}",
                error.message
            );
            assert_eq!(error.is_disk_full, is_disk_full, "{}", error.message);
        }
    }
}
