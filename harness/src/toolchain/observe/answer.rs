//! What the observer decides to do about a stopped system call.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::stat::Mode;

use super::files::resolve::Place;
use super::kernel::restart::Replacement;

pub enum Answer {
    /// The kernel carries the call out as it was made.
    Proceed,
    Return(i64),
    /// The call returns a descriptor for the file, which closes on `exec` if the flags say so.
    File(File, OFlag),
    /// The call opens another file than it named.
    Open(Opening),
    EnterFolder(File),
    /// samebits is executed in the place of `program`, to start that.
    Relay {
        program: PathBuf,
        how: Replacement,
    },
    /// Another case has the file. The call is looked at again once that has ended.
    AwaitTurn(PathBuf),
}

pub struct Opening {
    real: PathBuf,
    flags: OFlag,
    mode: Mode,
    /// A named pipe opens only once its other end does.
    pub may_block: bool,
}

impl Answer {
    pub fn open_if_diverted(place: Place, flags: OFlag, mode: Mode) -> Self {
        if !place.is_diverted {
            return Self::Proceed;
        }
        Self::Open(Opening {
            may_block: place.kind.is_some_and(|kind| kind.is_fifo()),
            real: place.real,
            flags,
            mode,
        })
    }

    /// The call returns a descriptor from which `bytes` can be read.
    pub fn with_bytes(bytes: &[u8], flags: OFlag) -> Result<Self, Errno> {
        let mut file = File::from(memfd_create("samebits", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(bytes).map_err(errno_of)?;
        file.rewind().map_err(errno_of)?;
        Ok(Self::File(file, flags))
    }
}

impl Opening {
    pub fn open(self) -> Result<Answer, Errno> {
        // The kernel will not hand over a descriptor that was opened with `O_PATH`.
        let flags = (self.flags - OFlag::O_PATH) | OFlag::O_CLOEXEC | OFlag::O_NOCTTY;
        let file = nix::fcntl::open(&self.real, flags, self.mode)?;
        Ok(Answer::File(file.into(), self.flags))
    }
}

pub fn errno_of(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}
