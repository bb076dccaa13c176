//! The descriptor on which the kernel reports stopped system calls, and takes the answers to them.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc::{self, c_ulong};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl::set_no_new_privs;

use super::calls::{Call, SHAPES};
use super::filter::PROGRAM;
use super::table::ARCHITECTURE;

/// The caller and the listener take turns on one core, which saves waking another.
const SYNC_WAKE_UP: c_ulong = 1;

pub struct Listener(OwnedFd);

impl Listener {
    /// Puts the calling thread under the filter for good, with every process that it starts. From
    /// then on its calls wait for answers, so another thread has to serve the listener.
    pub fn install() -> Result<Self, Errno> {
        set_no_new_privs()?;
        // Without `SPEC_ALLOW`, kernels before 5.16 slow down whatever has a filter.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // Since Linux 5.19, a signal need not interrupt a call that is being answered.
        let listener = match install_with(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV) {
            Err(Errno::EINVAL) => install_with(flags)?,
            other => other?,
        };
        // SAFETY: the request takes a plain number. Before Linux 6.6 it fails, which costs time.
        unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
        Ok(Self(listener))
    }

    /// Waits for a call. `None` once `stop` is readable or closed, or nothing is under the filter.
    pub fn next_call(&self, stop: BorrowedFd<'_>) -> Option<Call> {
        loop {
            let mut watched = [self.0.as_fd(), stop].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            match poll(&mut watched, PollTimeout::NONE) {
                Err(Errno::EINTR) => continue,
                other => other.ok()?,
            };
            let has_call = watched[0].revents()?.contains(PollFlags::POLLIN);
            if !has_call || watched[1].any()? {
                return None;
            }
            // This fails if the caller has been killed or interrupted meanwhile.
            if let Ok(call) = self.receive() {
                return Some(call);
            }
        }
    }

    fn receive(&self) -> Result<Call, Errno> {
        // SAFETY: zeros are a valid value, and the kernel wants them.
        let mut stopped: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        self.request(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut stopped)?;
        let mut shape = None;
        if Some(stopped.data.arch) == ARCHITECTURE {
            let number = libc::c_long::from(stopped.data.nr);
            shape = SHAPES.iter().find(|shape| shape.number == number);
        }
        Ok(Call {
            id: stopped.id,
            thread: stopped.pid.cast_signed(),
            shape,
            args: stopped.data.args,
        })
    }

    /// Has the kernel carry the call out as it was made.
    pub fn proceed(&self, call: &Call) {
        self.send(call, 0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Has the call return `result` without being carried out.
    pub fn finish(&self, call: &Call, result: Result<i64, Errno>) {
        match result {
            Ok(value) => self.send(call, value, 0, 0),
            Err(errno) => self.fail_with(call, errno as i32),
        }
    }

    pub(super) fn fail_with(&self, call: &Call, errno: i32) {
        self.send(call, 0, -errno, 0);
    }

    /// Has the call return a new descriptor for `file`. Of `flags`, only `O_CLOEXEC` counts.
    pub fn finish_with_file(&self, call: &Call, file: BorrowedFd<'_>, flags: OFlag) {
        let added = self.add_descriptor(call.id, file, flags, libc::SECCOMP_ADDFD_FLAG_SEND);
        if let Err(errno) = added {
            self.finish(call, Err(errno));
        }
    }

    /// Gives the waiting caller a descriptor for `file`, and returns its number there.
    pub(super) fn add_descriptor(
        &self,
        id: u64,
        file: BorrowedFd<'_>,
        flags: OFlag,
        how: c_ulong,
    ) -> Result<RawFd, Errno> {
        let mut addition = libc::seccomp_notif_addfd {
            id,
            flags: how as u32,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: (flags & OFlag::O_CLOEXEC).bits().cast_unsigned(),
        };
        self.request(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition)
    }

    fn send(&self, call: &Call, val: i64, error: i32, flags: u32) {
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val,
            error,
            flags,
        };
        // It fails only if the caller no longer waits.
        let _ = self.request(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn request<T>(&self, request: libc::Ioctl, argument: &mut T) -> Result<i32, Errno> {
        loop {
            let pointer = std::ptr::from_mut(argument);
            // SAFETY: each caller passes the structure that its request takes.
            match Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), request, pointer) }) {
                Err(Errno::EINTR) => {}
                other => return other,
            }
        }
    }
}

fn install_with(flags: c_ulong) -> Result<OwnedFd, Errno> {
    let program = libc::sock_fprog {
        len: PROGRAM.len() as u16,
        filter: PROGRAM.as_ptr().cast_mut(),
    };
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel only reads the program.
    let listener =
        Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) })?;
    // SAFETY: nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as RawFd) })
}
