//! A number that a process carries, by which the observer knows its case and its step.
//!
//! The number is the process's soft limit on file locks, which Linux has not enforced since 2.4.
//! Children inherit it, it survives `exec` and a parent's death, and one system call reads it. A
//! table of process ids would have to follow every `fork`, and ids are reused.

use std::fmt;

use nix::errno::Errno;
use nix::libc;
use serde::{Deserialize, Serialize};

/// High enough that a program which reads the limit takes it for none.
const FIRST: u64 = 1 << 40;
/// The start of this limit's line in `/proc/PID/limits`.
pub const LIMIT_NAME: &str = "Max file locks";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tag(u64);

impl Tag {
    pub fn numbered(number: u64) -> Self {
        Self(FIRST + number)
    }

    /// `thread` may be any thread of the process.
    pub fn of(thread: i32) -> Result<Self, Errno> {
        Ok(Self(exchange_limit(thread, None)?.rlim_cur))
    }

    pub fn put_on(self, thread: i32) -> Result<(), Errno> {
        let limit = libc::rlimit64 {
            rlim_cur: self.0,
            rlim_max: libc::RLIM64_INFINITY,
        };
        exchange_limit(thread, Some(&limit))?;
        Ok(())
    }

    pub fn put_on_self(self) -> Result<(), Errno> {
        self.put_on(0)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Sets the limit if `new` is given, and returns what it was.
fn exchange_limit(thread: i32, new: Option<&libc::rlimit64>) -> Result<libc::rlimit64, Errno> {
    let mut old = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    let new = new.map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: `new` is null or valid to read, and `old` is valid to write.
    Errno::result(unsafe { libc::prlimit64(thread, libc::RLIMIT_LOCKS, new, &raw mut old) })?;
    Ok(old)
}
