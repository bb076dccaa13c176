//! Reads and writes the memory of a thread that is waiting at a system call.
//!
//! That goes through `/proc`, because older versions of Docker refuse `process_vm_readv`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc;

const WORD: usize = size_of::<u64>();
/// The kernel's limit on one argument or variable, which is also more than any path.
const LONGEST_TEXT: usize = 128 << 10;
/// Most paths are shorter.
const CHUNK: usize = 256;

pub struct Caller {
    pub thread: i32,
    memory: File,
}

impl Caller {
    pub fn open(thread: i32) -> io::Result<Self> {
        let path = format!("/proc/{thread}/mem");
        let memory = File::options().read(true).write(true).open(path)?;
        Ok(Self { thread, memory })
    }

    pub fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; length];
        let read = self.memory.read_exact_at(&mut bytes, address);
        read.map_err(|_| Errno::EFAULT)?;
        Ok(bytes)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        let written = self.memory.write_all_at(bytes, address);
        written.map_err(|_| Errno::EFAULT)
    }

    /// The string at `address`, without its null byte.
    pub fn text(&self, address: u64) -> Result<OsString, Errno> {
        let mut text = Vec::new();
        while text.len() < LONGEST_TEXT {
            let mut chunk = [0; CHUNK];
            let next = address.saturating_add(text.len() as u64);
            let Ok(length @ 1..) = self.memory.read_at(&mut chunk, next) else {
                return Err(Errno::EFAULT);
            };
            let end = memchr::memchr(0, &chunk[..length]);
            text.extend(&chunk[..end.unwrap_or(length)]);
            if end.is_some() {
                return Ok(OsString::from_vec(text));
            }
        }
        Err(Errno::ENAMETOOLONG)
    }

    /// The first `most` strings of a list such as `argv`. A null pointer is an empty list.
    pub fn texts(&self, list: u64, most: usize) -> Result<Vec<OsString>, Errno> {
        let mut texts = Vec::new();
        while list != 0 && texts.len() < most {
            match self.word(list.saturating_add((texts.len() * WORD) as u64))? {
                0 => break,
                address => texts.push(self.text(address)?),
            }
        }
        Ok(texts)
    }

    fn word(&self, address: u64) -> Result<u64, Errno> {
        let bytes = self.read(address, WORD)?.try_into();
        Ok(u64::from_ne_bytes(bytes.map_err(|_| Errno::EFAULT)?))
    }

    /// The path of what `descriptor` is open on. `AT_FDCWD` is the working folder.
    pub fn path_of(&self, descriptor: i32) -> Result<PathBuf, Errno> {
        let link = match descriptor {
            libc::AT_FDCWD => self.in_proc("cwd"),
            _ => self.in_proc(&format!("fd/{descriptor}")),
        };
        fs::read_link(link).map_err(|_| Errno::EBADF)
    }

    pub fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// Adds `SA_RESTART` to the handler that is being installed from `action`.
    ///
    /// A signal interrupts a call that waits for the listener. Without this flag, a `stat` would
    /// then fail with EINTR, and a shell would now and then miss a command because a child ended.
    pub fn restart_after_signal(&self, action: u64) -> Result<(), Errno> {
        let flags_address = action.saturating_add(WORD as u64);
        let is_handler = self.word(action)? > libc::SIG_IGN as u64;
        if is_handler {
            let flags = self.word(flags_address)? | libc::SA_RESTART as u64;
            self.write(flags_address, &flags.to_ne_bytes())?;
        }
        Ok(())
    }
}
