//! Makes a waiting thread execute another file, or enter another folder, than it asked for.
//!
//! No process can do those two things on another's behalf. So the thread is traced for a moment,
//! just long enough to change its registers. It is free again afterwards, for LeakSanitizer or a
//! debugger to trace.

use std::os::fd::BorrowedFd;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::libc::{self, c_long};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use super::calls::Call;
use super::listener::Listener;

/// The kernel's private error number for a call that has to be made again.
const ERESTARTNOINTR: i32 = 513;

/// What the thread does with the file that it is given.
#[derive(Clone, Copy)]
pub enum Replacement {
    /// Executes it with the list at `arguments` and no environment. `empty_text` is the address of
    /// any null byte.
    Execute { arguments: u64, empty_text: u64 },
    /// Makes it the working folder. The descriptor stays open until the next `exec`.
    EnterFolder,
}

/// Answers `call`, unless this fails. Call it on a thread that ends afterwards: that releases a
/// caller which was killed while it was traced.
pub fn replace(
    listener: &Listener,
    call: &Call,
    file: BorrowedFd<'_>,
    replacement: Replacement,
) -> Result<(), Errno> {
    let descriptor = listener.add_descriptor(call.id, file, OFlag::O_CLOEXEC, 0)? as u64;
    ptrace(libc::PTRACE_SEIZE as _, call.thread, 0, 0)?;
    ptrace(libc::PTRACE_INTERRUPT as _, call.thread, 0, 0)?;
    listener.fail_with(call, ERESTARTNOINTR);
    let Some(signal) = wait_for_stop(call.thread)? else {
        return Ok(());
    };
    match replacement {
        Replacement::Execute {
            arguments,
            empty_text,
        } => {
            let flags = libc::AT_EMPTY_PATH as u64;
            let args = [descriptor, empty_text, arguments, 0, flags];
            set_call(call.thread, libc::SYS_execveat, &args)?;
        }
        Replacement::EnterFolder => set_call(call.thread, libc::SYS_fchdir, &[descriptor])?,
    }
    ptrace(libc::PTRACE_DETACH as _, call.thread, 0, signal as usize)
}

/// Returns the signal that the thread was about to get, or 0. `None` if it has died.
fn wait_for_stop(thread: i32) -> Result<Option<i32>, Errno> {
    // Without reaping, because a case's shell is a child of this process, and is waited for.
    let flags =
        WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT | WaitPidFlag::__WALL;
    loop {
        return match waitid(Id::Pid(Pid::from_raw(thread)), flags) {
            Err(Errno::EINTR) => continue,
            Err(errno) => Err(errno),
            Ok(WaitStatus::PtraceEvent(_, signal, 0)) => Ok(Some(signal as i32)),
            Ok(WaitStatus::Exited(..) | WaitStatus::Signaled(..)) => Ok(None),
            Ok(_) => Ok(Some(0)),
        };
    }
}

pub(super) fn ptrace(
    request: c_long,
    thread: i32,
    address: usize,
    data: usize,
) -> Result<(), Errno> {
    // SAFETY: the only pointers that are passed are those of `set_call`, which are valid.
    Errno::result(unsafe { libc::syscall(libc::SYS_ptrace, request, thread, address, data) })?;
    Ok(())
}

/// Changes the call that the stopped thread is about to make again. The old arguments are not put
/// back: C libraries make these calls from small functions that do not use them afterwards.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn set_call(thread: i32, number: c_long, args: &[u64]) -> Result<(), Errno> {
    let transfer = |request, registers: &mut libc::user_regs_struct| {
        let mut place = libc::iovec {
            iov_base: std::ptr::from_mut(registers).cast(),
            iov_len: size_of::<libc::user_regs_struct>(),
        };
        let kind = libc::NT_PRSTATUS as usize;
        ptrace(request, thread, kind, (&raw mut place) as usize)
    };
    // SAFETY: it holds only integers.
    let mut registers: libc::user_regs_struct = unsafe { std::mem::zeroed() };
    transfer(libc::PTRACE_GETREGSET as _, &mut registers)?;
    put_call(&mut registers, number as u64, args);
    transfer(libc::PTRACE_SETREGSET as _, &mut registers)
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn set_call(_thread: i32, _number: c_long, _args: &[u64]) -> Result<(), Errno> {
    Err(Errno::ENOSYS)
}

#[cfg(target_arch = "x86_64")]
fn put_call(registers: &mut libc::user_regs_struct, number: u64, args: &[u64]) {
    registers.orig_rax = number;
    let places = [
        &mut registers.rdi,
        &mut registers.rsi,
        &mut registers.rdx,
        &mut registers.r10,
        &mut registers.r8,
    ];
    for (place, arg) in places.into_iter().zip(args) {
        *place = *arg;
    }
}

#[cfg(target_arch = "aarch64")]
fn put_call(registers: &mut libc::user_regs_struct, number: u64, args: &[u64]) {
    registers.regs[8] = number;
    registers.regs[..args.len()].copy_from_slice(args);
}
