//! Records what a tool under test reads from its standard input, as part of the record that is
//! compared across targets. samebits stands between the script and the tool for this, and takes no
//! more from the stream than the tool reads.
//!
//! The rest may belong to the script, as in `while read name; do tool "$name"; done`.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, FileTypeExt};

use anyhow::Result;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, SpliceFFlags, fcntl, tee};
use nix::poll::{PollFd, PollFlags, PollTimeout};

use super::poll::wait_until_ready;
use crate::base::limits::LARGEST_FILE;
use crate::engine::execute::step_files::Recorder;

/// The most that the tool is offered at once.
const LARGEST_OFFER: usize = 1 << 16;

pub enum Input {
    /// The tool shares the file's position, which shows afterwards how far it read.
    File {
        file: File,
        start: u64,
    },
    Pipe(PipeInput),
    /// Such as /dev/null. It is not recorded.
    Other,
}

/// The script's pipe, and a second one through which the tool is offered its contents.
pub struct PipeInput {
    source: File,
    offer_writer: PipeWriter,
    offer_reader: PipeReader,
}

impl Input {
    pub fn new(mut stdin: File) -> Result<Self> {
        let kind = stdin.metadata()?.file_type();
        if kind.is_file() {
            let start = stdin.stream_position()?;
            Ok(Self::File { file: stdin, start })
        } else if kind.is_fifo() {
            Ok(Self::Pipe(PipeInput::new(stdin)?))
        } else {
            Ok(Self::Other)
        }
    }

    /// The script's pipe, if the input is one.
    pub fn pipe(&self) -> Option<&File> {
        match self {
            Self::Pipe(pipe) => Some(&pipe.source),
            Self::File { .. } | Self::Other => None,
        }
    }

    /// What the tool should have as its standard input.
    pub fn for_tool(&self) -> io::Result<OwnedFd> {
        match self {
            Self::Pipe(pipe) => pipe.offer_reader.as_fd().try_clone_to_owned(),
            Self::File { .. } | Self::Other => io::stdin().as_fd().try_clone_to_owned(),
        }
    }

    /// Returns when the tool can read no more. `exited` becomes readable when the tool ends.
    pub fn record(self, mut recorder: Recorder, exited: &OwnedFd) -> Result<()> {
        match self {
            Self::File { mut file, start } => {
                let mut watched = [PollFd::new(exited.as_fd(), PollFlags::POLLIN)];
                wait_until_ready(&mut watched, PollTimeout::NONE)?;
                let end = file.stream_position()?.min(file.metadata()?.len());
                // A recording of `LARGEST_FILE` bytes would count as too long.
                let length = end.saturating_sub(start).min(LARGEST_FILE - 1);
                let mut bytes = vec![0; length as usize];
                file.read_exact_at(&mut bytes, start)?;
                Ok(recorder.append(&bytes)?)
            }
            Self::Pipe(pipe) => pipe.feed(recorder, exited),
            Self::Other => Ok(()),
        }
    }
}

impl PipeInput {
    fn new(source: File) -> Result<Self> {
        let (offer_reader, offer_writer) = io::pipe()?;
        // With room for only one buffer, the pipe is writable only when the tool has read it all.
        fcntl(&offer_writer, FcntlArg::F_SETPIPE_SZ(1))?;
        Ok(Self {
            source,
            offer_writer,
            offer_reader,
        })
    }

    /// `tee` offers the tool a buffer without taking it from the source. It is taken, and recorded,
    /// only as far as the tool has read it.
    fn feed(mut self, mut recorder: Recorder, exited: &OwnedFd) -> Result<()> {
        let flags = SpliceFFlags::SPLICE_F_NONBLOCK;
        while is_ready_before_exit(self.source.as_fd(), PollFlags::POLLIN, exited)? {
            let offered = match tee(&self.source, &self.offer_writer, LARGEST_OFFER, flags) {
                Ok(0) => break,
                Ok(offered) => offered,
                Err(Errno::EAGAIN | Errno::EINTR) => continue,
                Err(error) => return Err(error.into()),
            };
            let has_read_all =
                is_ready_before_exit(self.offer_writer.as_fd(), PollFlags::POLLOUT, exited)?;
            let unread = if has_read_all {
                0
            } else {
                self.withdraw_offer()?
            };

            let mut consumed = Vec::new();
            let length = (offered - unread) as u64;
            (&self.source).take(length).read_to_end(&mut consumed)?;
            recorder.append(&consumed)?;
            if !has_read_all {
                break;
            }
        }
        Ok(())
    }

    /// Empties the tool's pipe after the tool has ended, and returns how much was left in it.
    fn withdraw_offer(&mut self) -> Result<usize> {
        fcntl(&self.offer_reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let mut buffer = vec![0; LARGEST_OFFER];
        Ok(self.offer_reader.read(&mut buffer).unwrap_or(0))
    }
}

/// Waits until `stream` is ready for `events`, and returns false if the tool exits first.
fn is_ready_before_exit(
    stream: BorrowedFd<'_>,
    events: PollFlags,
    exited: &OwnedFd,
) -> Result<bool> {
    let mut watched = [
        PollFd::new(stream, events),
        PollFd::new(exited.as_fd(), PollFlags::POLLIN),
    ];
    Ok(wait_until_ready(&mut watched, PollTimeout::NONE)?[0])
}
