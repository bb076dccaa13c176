//! Records what a tool under test writes, and passes it on to where the script sent it. That way
//! the output can be compared across targets even if the script pipes it into FileCheck.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Result, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout};

use super::poll::wait_until_ready;
use crate::base::limits::{self, LARGEST_FILE};
use crate::engine::execute::step_files::Recorder;

/// How long a process that outlives the tool may hold its output open without writing.
const LINGER_MILLISECONDS: u16 = 2000;
const BUFFER_SIZE: usize = 1 << 16;

/// A tool's standard output or error.
pub struct Output {
    source: PipeReader,
    /// Where the script sent the stream. `None` once its reader has gone.
    sink: Option<File>,
    recorder: Recorder,
    total_bytes: u64,
}

impl Output {
    /// Also returns the end that the tool writes to.
    pub fn new(sink: File, recorder: Recorder) -> Result<(Self, PipeWriter)> {
        let (source, writer) = io::pipe()?;
        let output = Self {
            source,
            sink: Some(sink),
            recorder,
            total_bytes: 0,
        };
        Ok((output, writer))
    }

    /// Copies what there is to read, and returns its length, which is 0 at the stream's end.
    fn copy_some(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let length = self.source.read(buffer)?;
        self.total_bytes += length as u64;
        ensure!(
            self.total_bytes < LARGEST_FILE,
            "it wrote more than {}; make the case smaller, or stop its loop",
            limits::size(LARGEST_FILE)
        );
        self.recorder.append(&buffer[..length])?;
        if let Some(sink) = &mut self.sink {
            match sink.write_all(&buffer[..length]) {
                // Recording goes on, so that neither the record nor the tool's status depends on
                // when a reader such as `head` closes the pipe.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.sink = None,
                other => other?,
            }
        }
        Ok(length)
    }
}

/// Copies `outputs` to their ends. `exited` becomes readable when the tool ends.
///
/// One thread is enough for all of them, since it blocks only where the tool itself would have.
pub fn record_all(mut outputs: Vec<Output>, exited: &OwnedFd) -> Result<()> {
    let mut buffer = vec![0; BUFFER_SIZE];
    let mut is_running = true;
    while !outputs.is_empty() {
        let mut watched: Vec<PollFd<'_>> = outputs
            .iter()
            .map(|output| PollFd::new(output.source.as_fd(), PollFlags::POLLIN))
            .collect();
        let timeout = if is_running {
            watched.push(PollFd::new(exited.as_fd(), PollFlags::POLLIN));
            PollTimeout::NONE
        } else {
            LINGER_MILLISECONDS.into()
        };
        let ready = wait_until_ready(&mut watched, timeout)?;
        if !ready.contains(&true) {
            break;
        }
        if is_running && ready[outputs.len()] {
            is_running = false;
        }
        // Backwards, so that removing one does not move those still to come.
        for index in (0..outputs.len()).rev() {
            if ready[index] && outputs[index].copy_some(&mut buffer)? == 0 {
                outputs.remove(index);
            }
        }
    }
    Ok(())
}
