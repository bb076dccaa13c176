//! The messages of a warm start, in which a step (one start of a tool by a test) runs in a reused
//! process of that tool, a server. The client, which stands in for the tool in the test, talks to
//! the pool, the process that owns the servers. The pool talks to a server.
//!
//! Each message has a header of a one-byte tag and a big-endian number, and may carry descriptors.
//! If it has a body, the number is the body's length. A step goes `RUN`, `STARTED`, `ENDED`.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::attributes::Attributes;
use crate::toolchain::launch::Invocation;

// The C code in shim/, a server's side, has the same values for all of these but `DECLINED`.

/// To the pool or a server: run the step in the body.
pub const RUN: u8 = b'R';
/// To a server: fork a copy, whose channel is the attached descriptor.
pub const FORK: u8 = b'F';
/// To a server: add a late start for the number of arguments in the body.
pub const REHEARSE: u8 = b'A';
/// From a server, just before the tool's code runs for a late start, and just after.
pub const MARK: u8 = b'M';
/// A new server's first message. The number is 1 if QEMU reverses the guest's environment.
pub const HELLO: u8 = b'H';
/// A server is ready for a step. The number is its process id.
pub const PARKED: u8 = b'P';
/// The tool's own code may have begun to run.
pub const STARTED: u8 = b'S';
/// The step is over. The number is an exit code from a server, and a wait status from the pool.
pub const ENDED: u8 = b'E';
/// From the pool to a client, with a `Declined` for its body.
pub const DECLINED: u8 = b'D';

/// A server's descriptor for its socket to the pool. A step's descriptors are all below it.
pub const CHANNEL: RawFd = 900;
/// A server's descriptor for the saved copy of its memory, which it restores after each step.
pub const MEMORY_COPY: RawFd = 901;
/// The descriptor through which a server loads the shim, the preloaded C library that makes a tool
/// a server.
pub const LIBRARY: RawFd = 902;

// The sizes of a server's buffers for one step. The words are its arguments and its variables.
pub const MOST_DESCRIPTORS: usize = 64;
pub const MOST_WORDS: usize = 1 << 15;
pub const LONGEST_BODY: usize = 1 << 20;

pub const MOST_LATE_STARTS: usize = 16;

const HEADER_LENGTH: usize = 5;

/// A step, as a client asks for it. Attached are its working folder and then its descriptors.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub invocation: Invocation,
    pub shim: PathBuf,
    /// The step's `HOME`, `PATH` and `TMPDIR` lead into this folder.
    pub case_folder: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The numbers under which the tool expects the attached descriptors.
    pub descriptors: Vec<RawFd>,
    /// The process group of the step's case.
    pub group: i32,
    pub umask: u32,
    /// The client's, which the tool would inherit in a cold start.
    pub attributes: Attributes,
}

pub struct Header {
    pub tag: u8,
    pub number: u32,
    pub descriptors: Vec<OwnedFd>,
}

impl Header {
    /// Reads the JSON that follows this header on `stream`.
    pub fn read_body<T: DeserializeOwned>(&self, stream: &UnixStream) -> io::Result<T> {
        let mut body = Vec::new();
        stream.take(self.number.into()).read_to_end(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}

/// Calls `open` with a path to the socket in the pool's `folder`. A socket's path has to be short,
/// and `folder`'s may not be, so the path leads through a descriptor.
pub fn with_socket_path<T>(
    folder: &Path,
    open: impl FnOnce(PathBuf) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(folder)?;
    open(format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into())
}

pub fn send_number(stream: &UnixStream, tag: u8, number: u32) -> io::Result<()> {
    send_header(stream, tag, number, &[])
}

pub fn send_body(
    mut stream: &UnixStream,
    tag: u8,
    body: &[u8],
    descriptors: &[RawFd],
) -> io::Result<()> {
    let length = body.len().try_into().map_err(io::Error::other)?;
    send_header(stream, tag, length, descriptors)?;
    stream.write_all(body)
}

fn send_header(stream: &UnixStream, tag: u8, number: u32, descriptors: &[RawFd]) -> io::Result<()> {
    let mut header = [tag; HEADER_LENGTH];
    header[1..].copy_from_slice(&number.to_be_bytes());
    let mut attached = Vec::new();
    if !descriptors.is_empty() {
        attached.push(ControlMessage::ScmRights(descriptors));
    }
    sendmsg::<()>(
        stream.as_raw_fd(),
        &[IoSlice::new(&header)],
        &attached,
        MsgFlags::MSG_NOSIGNAL,
        None,
    )?;
    Ok(())
}

pub fn receive(stream: &UnixStream) -> io::Result<Header> {
    let mut header = [0; HEADER_LENGTH];
    let mut space = nix::cmsg_space!([RawFd; MOST_DESCRIPTORS]);
    let flags = MsgFlags::MSG_WAITALL | MsgFlags::MSG_CMSG_CLOEXEC;
    let mut descriptors = Vec::new();
    let length = loop {
        let mut into = [IoSliceMut::new(&mut header)];
        let message = match recvmsg::<()>(stream.as_raw_fd(), &mut into, Some(&mut space), flags) {
            Err(Errno::EINTR) => continue,
            other => other?,
        };
        for attached in message.cmsgs()? {
            if let ControlMessageOwned::ScmRights(numbers) = attached {
                for number in numbers {
                    // SAFETY: the kernel has just made it for this process.
                    descriptors.push(unsafe { OwnedFd::from_raw_fd(number) });
                }
            }
        }
        break message.bytes;
    };
    if length != HEADER_LENGTH {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let [tag, number @ ..] = header;
    Ok(Header {
        tag,
        number: u32::from_be_bytes(number),
        descriptors,
    })
}

/// The number in the next message. `None` if there is no message, or it has another tag.
pub fn expect(stream: &UnixStream, tag: u8) -> Option<u32> {
    match receive(stream) {
        Ok(header) if header.tag == tag => Some(header.number),
        _ => None,
    }
}
