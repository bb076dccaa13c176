//! Messages between client, pool and server: a letter, a big-endian number, and descriptors.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::{Deserialize, Serialize};

use crate::toolchain::launch::Invocation;

// These are shim/channel.h's as well.
pub const RUN: u8 = b'R';
pub const FORK: u8 = b'F';
pub const HELLO: u8 = b'H';
pub const PARKED: u8 = b'P';
pub const STARTED: u8 = b'S';
pub const ENDED: u8 = b'E';
pub const CHANNEL: RawFd = 900;
pub const MEMORY_COPY: RawFd = 901;
pub const LIBRARY: RawFd = 902;
pub const MOST_DESCRIPTORS: usize = 64;
pub const MOST_WORDS: usize = 1 << 15;
pub const LONGEST_BODY: usize = 1 << 20;

/// From the pool to a client, with a `Declined` for its body.
pub const DECLINED: u8 = b'D';

/// A step, as a client asks for it. The working folder and `descriptors` travel beside it.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub invocation: Invocation,
    /// The case's folder, which its `HOME`, `PATH` and `TMPDIR` lead into.
    pub case: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub descriptors: Vec<RawFd>,
    pub group: i32,
    pub umask: u32,
}

pub struct Head {
    pub letter: u8,
    /// For a message with a body, its length.
    pub number: u32,
    pub descriptors: Vec<OwnedFd>,
}

/// A socket's path has to be short, and `folder`'s may not be. It is valid while the file is open.
pub fn socket_in(folder: &Path) -> io::Result<(PathBuf, File)> {
    let folder = File::open(folder)?;
    Ok((
        format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into(),
        folder,
    ))
}

pub fn send_number(
    stream: &UnixStream,
    letter: u8,
    number: u32,
    descriptors: &[RawFd],
) -> io::Result<()> {
    let head = [&[letter][..], &number.to_be_bytes()].concat();
    let rights =
        Vec::from_iter((!descriptors.is_empty()).then_some(ControlMessage::ScmRights(descriptors)));
    sendmsg::<()>(
        stream.as_raw_fd(),
        &[IoSlice::new(&head)],
        &rights,
        MsgFlags::MSG_NOSIGNAL,
        None,
    )?;
    Ok(())
}

pub fn send_body(
    mut stream: &UnixStream,
    letter: u8,
    body: &[u8],
    descriptors: &[RawFd],
) -> io::Result<()> {
    send_number(
        stream,
        letter,
        body.len().try_into().map_err(io::Error::other)?,
        descriptors,
    )?;
    stream.write_all(body)
}

pub fn receive(stream: &UnixStream) -> io::Result<Head> {
    let mut head = [0; 5];
    let mut space = nix::cmsg_space!([RawFd; MOST_DESCRIPTORS]);
    let flags = MsgFlags::MSG_WAITALL | MsgFlags::MSG_CMSG_CLOEXEC;
    let mut descriptors = Vec::new();
    let length = loop {
        let mut into = [IoSliceMut::new(&mut head)];
        let message = match recvmsg::<()>(stream.as_raw_fd(), &mut into, Some(&mut space), flags) {
            Err(Errno::EINTR) => continue,
            other => other?,
        };
        for each in message.cmsgs()? {
            if let ControlMessageOwned::ScmRights(numbers) = each {
                // SAFETY: the kernel has just made them for this process.
                descriptors.extend(
                    numbers
                        .into_iter()
                        .map(|number| unsafe { OwnedFd::from_raw_fd(number) }),
                );
            }
        }
        break message.bytes;
    };
    let [letter, number @ ..] = head;
    match length == head.len() {
        true => Ok(Head {
            letter,
            number: u32::from_be_bytes(number),
            descriptors,
        }),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

impl Head {
    pub fn body<T: serde::de::DeserializeOwned>(&self, stream: &UnixStream) -> io::Result<T> {
        let mut body = Vec::new();
        stream.take(self.number.into()).read_to_end(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}
