//! Stops a command and all its children at each change to a file, through seccomp, and spoils one of them.

use std::cell::LazyCell;
use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use nix::libc::{self, c_long};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Ran;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// SIGKILL for the command, just before the write.
    Kill,
    /// That one write finds the disk full.
    Fail,
    /// So does every later one that needs room.
    Fill,
}

#[derive(Clone, Copy)]
enum Subject {
    Descriptor(usize),
    /// The arguments that hold its folder's descriptor and its path, and that of flags which must create it.
    Path(Option<usize>, usize, Option<usize>),
}
use Subject::{Descriptor, Path as Named};

/// Each call, the file that it changes, and whether it needs room.
const CALLS: &[(c_long, Subject, bool)] = &[
    (libc::SYS_write, Descriptor(0), true),
    (libc::SYS_writev, Descriptor(0), true),
    (libc::SYS_pwrite64, Descriptor(0), true),
    (libc::SYS_sendfile, Descriptor(0), true),
    (libc::SYS_copy_file_range, Descriptor(2), true),
    (libc::SYS_fsync, Descriptor(0), true),
    (libc::SYS_openat, Named(Some(0), 1, Some(2)), true),
    (libc::SYS_mkdirat, Named(Some(0), 1, None), true),
    (libc::SYS_symlinkat, Named(Some(1), 2, None), true),
    (libc::SYS_linkat, Named(Some(2), 3, None), true),
    (libc::SYS_renameat, Named(Some(2), 3, None), false),
    (libc::SYS_renameat2, Named(Some(2), 3, None), false),
    (libc::SYS_unlinkat, Named(Some(0), 1, None), false),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Named(None, 0, Some(1)), true),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Named(None, 0, None), true),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Named(None, 1, None), true),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Named(None, 1, None), false),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Named(None, 0, None), false),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Named(None, 0, None), false),
];

/// The filter holds for this thread and whatever it starts.
fn listen() -> OwnedFd {
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (number, ..) in CALLS {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *number as u32, 1));
        steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    nix::sys::prctl::set_no_new_privs().unwrap();
    let (mode, flags) = (
        libc::SECCOMP_SET_MODE_FILTER,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
    );
    // SAFETY: `program` outlives the call, which returns a descriptor that nothing else owns.
    unsafe {
        let listener =
            nix::errno::Errno::result(libc::syscall(libc::SYS_seccomp, mode, flags, &program));
        OwnedFd::from_raw_fd(listener.expect("seccomp's notifications need Linux 5.5") as i32)
    }
}

fn file_of(call: &libc::seccomp_notif, subject: Subject) -> Option<PathBuf> {
    let (process, args) = (format!("/proc/{}", call.pid), call.data.args);
    let open = |index: usize| fs::read_link(format!("{process}/fd/{}", args[index] as i32)).ok();
    match subject {
        // Nobody can find a file without a name afterwards.
        Descriptor(index) => open(index).filter(|file| file.exists()),
        Named(_, _, Some(flags)) if args[flags] as i32 & libc::O_CREAT == 0 => None,
        Named(folder, path, _) => {
            let mut bytes = [0; 4096];
            fs::File::open(format!("{process}/mem"))
                .ok()?
                .read_at(&mut bytes, args[path])
                .ok()?;
            let path = Path::new(OsStr::from_bytes(
                CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes(),
            ));
            Some(match path.strip_prefix("/proc/self/fd/200") {
                Ok(below) => fs::read_link(format!("{process}/fd/200")).ok()?.join(below),
                Err(_) => folder
                    .and_then(open)
                    .or_else(|| fs::read_link(format!("{process}/cwd")).ok())?
                    .join(path),
            })
        }
    }
}

fn without_dots(path: PathBuf) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Waits for the next call that the filter has stopped. `None` once every process has ended.
fn next_call(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    loop {
        let mut ready = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
        assert_ne!(
            poll(&mut ready, 60_000u16),
            Ok(0),
            "it hangs, or left something running"
        );
        if ready[0].revents() == Some(PollFlags::POLLHUP) {
            return None;
        }
        // SAFETY: the kernel wants zeros, and fills them in.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &mut call,
            ) == 0
            {
                return Some(call);
            }
        }
    }
}

enum Answer {
    Proceed,
    DiskFull,
}

fn reply(listener: &OwnedFd, call: &libc::seccomp_notif, answer: Answer) {
    let (error, flags) = match answer {
        Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Answer::DiskFull => (-libc::ENOSPC, 0),
    };
    let response = libc::seccomp_notif_resp {
        id: call.id,
        val: 0,
        error,
        flags,
    };
    // SAFETY: it only reads the response. It fails if the caller has died.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &response,
        )
    };
}

/// A change to a file that is about to happen.
struct Write {
    file: PathBuf,
    needs_room: bool,
    /// The command's own process, which need not be the one that writes.
    command: Pid,
}

/// Runs `command`, and lets `decide` answer each write below `watched`. It returns only once every process has ended.
fn supervise(mut command: Command, watched: &Path, mut decide: impl FnMut(Write) -> Answer) -> Ran {
    let (send_listener, listener) = mpsc::channel();
    let (send_id, id) = mpsc::channel();
    let runner = std::thread::spawn(move || {
        send_listener.send(listen()).unwrap();
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        send_id
            .send(Pid::from_raw(child.id().cast_signed()))
            .unwrap();
        Ran::from(child.wait_with_output().unwrap())
    });
    let listener = listener.recv().unwrap();
    // Not yet, because starting the command may itself make calls that have to be answered.
    let id = LazyCell::new(|| id.recv().unwrap());
    while let Some(call) = next_call(&listener) {
        let &(_, subject, needs_room) = CALLS
            .iter()
            .find(|(number, ..)| *number == c_long::from(call.data.nr))
            .unwrap();
        let answer = match file_of(&call, subject).map(without_dots) {
            Some(file) if file.starts_with(watched) => decide(Write {
                file,
                needs_room,
                command: *id,
            }),
            _ => Answer::Proceed,
        };
        reply(&listener, &call, answer);
    }
    runner.join().unwrap()
}

/// How many writes `command` makes below `watched`.
pub fn count_writes(command: Command, watched: &Path) -> usize {
    let mut writes = 0;
    supervise(command, watched, |_| {
        writes += 1;
        Answer::Proceed
    });
    writes
}

/// Spoils the write numbered `victim` of those below `watched`, and returns its file; `None` if there were fewer.
pub fn sabotage(
    command: Command,
    watched: &Path,
    victim: usize,
    fault: Fault,
) -> (Ran, Option<PathBuf>) {
    let mut seen = 0;
    let mut struck = None;
    let ran = supervise(command, watched, |write| {
        let is_victim = seen == victim;
        seen += 1;
        if is_victim {
            struck = Some(write.file);
        }
        match fault {
            Fault::Kill if is_victim => {
                // It fails if the command has ended before the child that writes.
                let _ = kill(write.command, Signal::SIGKILL);
                Answer::Proceed
            }
            Fault::Fail if is_victim => Answer::DiskFull,
            Fault::Fill if struck.is_some() && write.needs_room => Answer::DiskFull,
            _ => Answer::Proceed,
        }
    });
    (ran, struck)
}
