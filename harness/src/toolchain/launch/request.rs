//! What samebits's own processes ask of the observer, which watches a case's system calls from the
//! main process.
//!
//! A request is itself a system call that the observer stops: `faccessat`, with a descriptor that
//! cannot exist and JSON for its path. So it needs no socket, the observer knows who asks, and
//! without an observer it just fails.

use std::ffi::CString;
use std::fs::File;
use std::io::BufReader;
use std::os::fd::{FromRawFd, RawFd};
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc::{self, c_long};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::process_tag::Tag;

const NO_DESCRIPTOR: i32 = -0x5a3e;

/// Tells a step, which is one start of a tool, from the others of its case.
pub type StepId = u64;

/// A client is the process that stands in for a tool in a step. A server is a process of the tool
/// that is reused for many steps. Both are given by their process ids.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The next program that this process's child executes is `tool`, as a step of the case in
    /// `folder`.
    BeginStep {
        folder: PathBuf,
        step: StepId,
        tool: PathBuf,
    },
    /// The files that the step has written are kept as they are now.
    EndStep,
    /// The reply is the `Tag` for a new server of `client`'s tool, which loads in `folder`.
    LoadServer { client: i32, folder: PathBuf },
    /// `server` is about to run `client`'s step. The reply is `None` if it may, or else a file that
    /// it used as it loaded and that the step may have another version of.
    ServeStep {
        client: i32,
        server: i32,
        loaded_as: Tag,
    },
    /// From a relay, which was executed in another program's place.
    WhatToStart,
    /// From a relay that has failed.
    CannotStart { program: PathBuf, reason: String },
}

impl Request {
    /// `None` if this process is not observed.
    pub fn send<Reply: DeserializeOwned>(&self) -> Option<Reply> {
        let text = CString::new(serde_json::to_vec(self).ok()?).ok()?;
        let descriptor = loop {
            // SAFETY: the call only reads `text`.
            let result =
                unsafe { libc::syscall(libc::SYS_faccessat, NO_DESCRIPTOR, text.as_ptr(), 0) };
            match Errno::result(result) {
                Err(Errno::EINTR) => {}
                other => break other.ok()?,
            }
        };
        // SAFETY: only the observer can make that call succeed, and it returns a new descriptor.
        let reply = unsafe { File::from_raw_fd(descriptor as RawFd) };
        serde_json::from_reader(BufReader::new(reply)).ok()
    }
}

pub fn is_request(call_number: c_long, first_argument: i32) -> bool {
    call_number == libc::SYS_faccessat && first_argument == NO_DESCRIPTOR
}
