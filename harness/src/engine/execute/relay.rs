//! Copies a step's streams to disk without changing what the script around it sees.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, FileTypeExt};

use anyhow::{Result, ensure};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, SpliceFFlags, fcntl, tee};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::step_files::Record;
use crate::base::limits::{self, LARGEST_FILE};

/// How long a process that outlives the tool may hold its output open in silence.
const LINGER_MILLISECONDS: u16 = 2000;
const CHUNK: usize = 1 << 16;

/// Which of `watched` are ready. None is if `patience` runs out.
fn ready(mut watched: Vec<PollFd<'_>>, patience: PollTimeout) -> Result<Vec<bool>> {
    while let Err(error) = poll(&mut watched, patience) {
        ensure!(error == Errno::EINTR, error);
    }
    Ok(watched
        .iter()
        .map(|each| each.any().unwrap_or(true))
        .collect())
}

/// Waits until `stream` is ready, and returns false if the tool exits first.
fn wait_for(stream: BorrowedFd<'_>, events: PollFlags, exited: &OwnedFd) -> Result<bool> {
    Ok(ready(
        vec![
            PollFd::new(stream, events),
            PollFd::new(exited.as_fd(), PollFlags::POLLIN),
        ],
        PollTimeout::NONE,
    )?[0])
}

/// A stream that the tool writes.
pub struct Output {
    source: PipeReader,
    sink: Option<File>,
    record: Record,
    total: u64,
}

impl Output {
    /// Also returns the end for the tool.
    pub fn new(sink: File, record: Record) -> Result<(Self, PipeWriter)> {
        let (source, writer) = io::pipe()?;
        Ok((
            Self {
                source,
                sink: Some(sink),
                record,
                total: 0,
            },
            writer,
        ))
    }

    /// Returns false at the stream's end. If the reader closes it keeps draining, so that what is
    /// recorded, and the tool's status, never depend on timing.
    fn pass_on(&mut self, buffer: &mut [u8]) -> Result<bool> {
        let length = self.source.read(buffer)?;
        self.total += length as u64;
        ensure!(
            self.total < LARGEST_FILE,
            "it wrote more than {}; make the case smaller, or stop its loop",
            limits::size(LARGEST_FILE)
        );
        self.record.append(&buffer[..length])?;
        match self
            .sink
            .as_mut()
            .map(|sink| sink.write_all(&buffer[..length]))
        {
            Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => self.sink = None,
            Some(other) => other?,
            None => {}
        }
        Ok(length > 0)
    }
}

/// Records `outputs` and passes them on. One thread serves all: it blocks only where the tool would.
pub fn outputs(mut outputs: Vec<Output>, exited: &OwnedFd) -> Result<()> {
    let (mut buffer, mut is_running) = (vec![0; CHUNK], true);
    while !outputs.is_empty() {
        let watched = outputs
            .iter()
            .map(|output| output.source.as_fd())
            .chain(is_running.then(|| exited.as_fd()));
        let patience = if is_running {
            PollTimeout::NONE
        } else {
            LINGER_MILLISECONDS.into()
        };
        let ready = ready(
            watched
                .map(|end| PollFd::new(end, PollFlags::POLLIN))
                .collect(),
            patience,
        )?;
        if !ready.contains(&true) {
            break;
        }
        is_running &= ready.get(outputs.len()) != Some(&true);
        for index in (0..outputs.len()).rev().filter(|index| ready[*index]) {
            if !outputs[index].pass_on(&mut buffer)? {
                outputs.remove(index);
            }
        }
    }
    Ok(())
}

/// A step's standard input. Only what the tool reads is taken from it: in `while read name; do
/// tool "$name"; done`, the rest belongs to the loop.
pub enum Input {
    /// The tool shares the file's position, which shows afterwards how far it read.
    File {
        file: File,
        start: u64,
    },
    Pipe {
        source: File,
        feed: PipeWriter,
        unread: PipeReader,
    },
    Other,
}

impl Input {
    pub fn new(mut stdin: File) -> Result<Self> {
        let kind = stdin.metadata()?.file_type();
        if kind.is_file() {
            return Ok(Self::File {
                start: stdin.stream_position()?,
                file: stdin,
            });
        }
        if !kind.is_fifo() {
            return Ok(Self::Other);
        }
        let (unread, feed) = io::pipe()?;
        // With room for one buffer, "writable" means that the tool has read everything.
        fcntl(&feed, FcntlArg::F_SETPIPE_SZ(1))?;
        Ok(Self::Pipe {
            source: stdin,
            feed,
            unread,
        })
    }

    /// What the tool should have as its standard input.
    pub fn for_tool(&self) -> io::Result<OwnedFd> {
        match self {
            Self::Pipe { unread, .. } => unread.as_fd().try_clone_to_owned(),
            Self::File { .. } | Self::Other => io::stdin().as_fd().try_clone_to_owned(),
        }
    }

    pub fn record(self, mut record: Record, exited: &OwnedFd) -> Result<()> {
        match self {
            Self::Other => Ok(()),
            Self::File { mut file, start } => {
                wait_for(exited.as_fd(), PollFlags::POLLIN, exited)?;
                let end = file.stream_position()?.min(file.metadata()?.len());
                let mut bytes = vec![0; end.saturating_sub(start).min(LARGEST_FILE - 1) as usize];
                file.read_exact_at(&mut bytes, start)?;
                Ok(record.append(&bytes)?)
            }
            Self::Pipe {
                source,
                feed,
                unread,
            } => feed_pipe(&source, feed, unread, record, exited),
        }
    }
}

/// `tee` shows the tool a buffer without consuming it; it is consumed once the tool has read it.
fn feed_pipe(
    source: &File,
    feed: PipeWriter,
    mut unread: PipeReader,
    mut record: Record,
    exited: &OwnedFd,
) -> Result<()> {
    while wait_for(source.as_fd(), PollFlags::POLLIN, exited)? {
        let offered = match tee(source, &feed, CHUNK, SpliceFFlags::SPLICE_F_NONBLOCK) {
            Ok(0) => break,
            Ok(offered) => offered,
            Err(Errno::EAGAIN | Errno::EINTR) => continue,
            Err(error) => return Err(error.into()),
        };
        let all_read = wait_for(feed.as_fd(), PollFlags::POLLOUT, exited)?;
        let left = if all_read {
            0
        } else {
            fcntl(&unread, FcntlArg::F_SETFL(nix::fcntl::OFlag::O_NONBLOCK))?;
            unread.read(&mut vec![0; CHUNK]).unwrap_or(0)
        };
        let mut consumed = Vec::new();
        source
            .take((offered - left) as u64)
            .read_to_end(&mut consumed)?;
        record.append(&consumed)?;
        if !all_read {
            break;
        }
    }
    Ok(())
}
