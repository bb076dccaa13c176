//! Proves that a late start is safe: that all the tool did before it first touched its arguments or
//! its environment was to compute and to allocate. It then does the same for every step.
//!
//! The server is traced meanwhile, and is stopped before any other system call takes effect. Reading
//! the clock needs no system call, so the kernel's code for that is replaced by traps.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use nix::libc::{self, c_long};
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use object::{Object, ObjectSection};
use procfs::process::{MMapPath, Process};

use super::children::Child;
use super::protocol::CHANNEL;

/// The tool's and QEMU's calls for memory and locks, and those with which QEMU delivers a fault. The
/// shim checks that the tool's mappings are as they were. -1 is what a returning handler shows.
const HARMLESS_CALLS: [c_long; 10] = [
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    libc::SYS_futex,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    -1,
];
/// The shim sends a message before the tool's code and one after it. A call stops twice.
const STOPS_AT_FIRST_MARK: usize = 2;
const TIME_LIMIT: Duration = Duration::from_secs(3);
const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// A breakpoint on x86_64, and no instruction at all on aarch64.
const TRAP: u8 = 0xcc;

pub enum Rehearsal {
    Proved,
    /// The host does not allow tracing. The server is as it was.
    NotWatched,
    /// The server is of no further use.
    Failed,
}

/// Watches `server` while it does what `order` tells it.
pub fn watch(server: &Child, order: impl FnOnce() -> bool) -> Rehearsal {
    let Some(clock) = ClockCode::of(server.id()) else {
        return Rehearsal::NotWatched;
    };
    let options = Options::PTRACE_O_TRACESYSGOOD | Options::PTRACE_O_EXITKILL;
    if ptrace::seize(server.id(), options).is_err() {
        return Rehearsal::NotWatched;
    }
    match trace(server, &clock, order) {
        Some(()) => Rehearsal::Proved,
        None => Rehearsal::Failed,
    }
}

fn trace(server: &Child, clock: &ClockCode, order: impl FnOnce() -> bool) -> Option<()> {
    let id = server.id();
    let deadline = Instant::now() + TIME_LIMIT;
    ptrace::interrupt(id).ok()?;
    next_stop(server, deadline)?;
    clock.write(&vec![TRAP; clock.original.len()])?;
    if !order() {
        return None;
    }
    let mut stops_at_marks = 0;
    let mut to_deliver = None;
    while stops_at_marks <= STOPS_AT_FIRST_MARK {
        ptrace::syscall(id, to_deliver.take()).ok()?;
        let signal = next_stop(server, deadline)?;
        if signal == libc::SIGSEGV {
            to_deliver = Some(Signal::SIGSEGV);
            continue;
        }
        // `TRACESYSGOOD` sets this bit at a system call.
        if signal != libc::SIGTRAP | 0x80 {
            return None;
        }
        let (call, first_argument) = current_call(id)?;
        if call == libc::SYS_sendto && first_argument == format!("{CHANNEL:#x}") {
            stops_at_marks += 1;
        } else if stops_at_marks > 0 && !HARMLESS_CALLS.contains(&call) {
            return None;
        }
    }
    clock.write(&clock.original)?;
    ptrace::detach(id, None).ok()
}

/// Returns the signal. This polls, because any thread of the pool may be the one to get the status.
fn next_stop(server: &Child, deadline: Instant) -> Option<i32> {
    let mut pause = SHORTEST_PAUSE;
    while server.wait_status().is_none() && Instant::now() < deadline {
        if let Some(status) = server.take_stop() {
            return Some(libc::WSTOPSIG(status));
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    None
}

fn current_call(process: Pid) -> Option<(c_long, String)> {
    let text = fs::read_to_string(format!("/proc/{process}/syscall")).ok()?;
    let mut fields = text.split_whitespace();
    Some((fields.next()?.parse().ok()?, fields.next()?.to_owned()))
}

/// The instructions of a process's vDSO, which gives it the time and random bytes.
struct ClockCode {
    memory: File,
    address: u64,
    original: Vec<u8>,
}

impl ClockCode {
    /// `None` unless they can be changed.
    fn of(process: Pid) -> Option<Self> {
        let maps = Process::new(process.as_raw()).ok()?.maps().ok()?;
        let vdso = maps.iter().find(|map| map.pathname == MMapPath::Vdso)?;
        let (start, end) = vdso.address;
        let path = format!("/proc/{process}/mem");
        let memory = File::options().read(true).write(true).open(path).ok()?;
        let mut library = vec![0; (end - start) as usize];
        memory.read_exact_at(&mut library, start).ok()?;
        let parsed = object::File::parse(library.as_slice()).ok()?;
        let text = parsed.section_by_name(".text")?;
        let code = Self {
            memory,
            address: start + text.file_range()?.0,
            original: text.data().ok()?.to_vec(),
        };
        code.write(&code.original)?;
        Some(code)
    }

    fn write(&self, instructions: &[u8]) -> Option<()> {
        self.memory.write_all_at(instructions, self.address).ok()
    }
}
