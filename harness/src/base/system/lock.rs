//! Advisory file locks, with which several samebits processes share one cache. The kernel drops a
//! lock when its holder dies.
//!
//! These are open-file-description locks: unlike `flock`, they go from exclusive to shared with no
//! gap in which another process could get in.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;

use super::process::stop_if_interrupted;
use crate::base::progress;

#[derive(Clone, Copy)]
pub enum Mode {
    Shared,
    Exclusive,
}

pub struct Lock(File);

impl Lock {
    /// Waits for the lock, and reports the wait. `what` names the thing that the lock guards.
    pub fn acquire(path: &Path, mode: Mode, what: &str) -> Result<Self> {
        let mut announced = false;
        loop {
            if let Some(lock) = Self::try_acquire(path, mode)? {
                return Ok(lock);
            }
            if !announced {
                progress::report(progress::Event::WaitingForLock { what });
                announced = true;
            }
            stop_if_interrupted()?;
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// `None` if another holder is in the way.
    pub fn try_acquire(path: &Path, mode: Mode) -> Result<Option<Self>> {
        let failed = || format!("cannot lock {}", path.display());
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path);
        let lock = Self(file.with_context(failed)?);
        match lock.set(mode) {
            Ok(()) => Ok(Some(lock)),
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(None),
            Err(error) => Err(error).with_context(failed),
        }
    }

    /// Turns an exclusive lock into a shared one.
    pub fn share(&self) -> Result<()> {
        self.set(Mode::Shared).context("cannot share a lock")
    }

    fn set(&self, mode: Mode) -> nix::Result<()> {
        let kind = match mode {
            Mode::Shared => libc::F_RDLCK,
            Mode::Exclusive => libc::F_WRLCK,
        };
        let whole_file = libc::flock {
            l_type: kind as libc::c_short,
            l_whence: 0,
            l_start: 0,
            l_len: 0,
            l_pid: 0,
        };
        fcntl(&self.0, FcntlArg::F_OFD_SETLK(&whole_file))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_admits_readers_and_still_keeps_writers_out() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let attempt = |mode| Lock::try_acquire(file.path(), mode).unwrap();
        let held = attempt(Mode::Exclusive).unwrap();
        assert!(attempt(Mode::Shared).is_none());
        held.share().unwrap();
        assert!(attempt(Mode::Shared).is_some());
        assert!(attempt(Mode::Exclusive).is_none());
    }
}
