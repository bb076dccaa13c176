//! What a process inherits that a server can neither take from a step nor put back after one.

use std::fs;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::wire::MEMORY_COPY;

const STATUS_LINES: [&str; 9] = [
    "Name",
    "Uid",
    "Gid",
    "Groups",
    "CapEff",
    "NoNewPrivs",
    "Seccomp",
    "Cpus_allowed",
    "THP_enabled",
];

/// Rust ignores SIGPIPE, and gives its children the default. 32 and 33 are glibc's own, and its
/// `posix_spawn` leaves them ignored where `fork` does not.
const INCIDENTAL_SIGNALS: u64 = 1 << (Signal::SIGPIPE as i32 - 1) | 0b11 << 31;

#[derive(PartialEq, Eq)]
pub struct Attributes {
    name: String,
    /// Ignored and blocked.
    signals: [u64; 2],
    rest: String,
}

impl Attributes {
    pub fn of(process: Pid) -> Option<Self> {
        let read = |file: &str| fs::read(format!("/proc/{process}/{file}")).ok();
        let text = |file| read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let status = text("status")?;
        let line = |name: &str| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
        };
        let signals =
            |name| Some(u64::from_str_radix(line(name)?.trim(), 16).ok()? & !INCIDENTAL_SIGNALS);
        let [name, others @ ..] = STATUS_LINES.map(|name| line(name).unwrap_or(""));

        let stat = text("stat")?;
        let after_name: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let [session, niceness, policy] = [3, 16, 38].map(|field| after_name.get(field));
        let places = ["root", "ns/mnt", "ns/net"]
            .map(|link| fs::read_link(format!("/proc/{process}/{link}")).ok());
        let files = ["limits", "personality", "timers"].map(text);
        Some(Self {
            name: name.to_owned(),
            signals: [signals("SigIgn")?, signals("SigBlk")?],
            rest: format!("{:?}", (others, session, niceness, policy, places, files)),
        })
    }

    /// Whether a child of either would start out the same.
    pub fn bequeath_the_same(&self, other: &Self) -> bool {
        self.signals == other.signals && self.rest == other.rest
    }

    /// Whether a server is as it was. Its signals are the shim's to put back.
    pub fn are_unchanged(&self, before: &Self) -> bool {
        self.name == before.name && self.rest == before.rest
    }
}

/// A server's memory in bytes, with what it shares divided among those who share it.
pub fn memory(process: Pid) -> Option<u64> {
    let kilobytes = |file: &str, name: &str| -> Option<u64> {
        let text = fs::read_to_string(format!("/proc/{process}/{file}")).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(name))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let saved =
        fs::metadata(format!("/proc/{process}/fd/{MEMORY_COPY}")).map_or(0, |file| file.len());
    Some(
        saved
            + (kilobytes("smaps_rollup", "Pss:").or_else(|| kilobytes("status", "VmRSS:"))? << 10),
    )
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn how_a_process_was_started_makes_no_difference() {
        let [spawned, forked] = [false, true].map(|is_forked| {
            let mut command = Command::new("/bin/cat");
            if is_forked {
                // SAFETY: the call takes plain values. It makes the default of a signal that glibc will not touch.
                let reset = || unsafe {
                    nix::libc::syscall(nix::libc::SYS_rt_sigaction, 32, [0u64; 4].as_ptr(), 0, 8)
                };
                // SAFETY: that is one system call, safe between `fork` and `exec`.
                unsafe {
                    command.pre_exec(move || Ok(nix::errno::Errno::result(reset()).map(drop)?))
                };
            }
            let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
            let attributes = Attributes::of(Pid::from_raw(child.id().cast_signed())).unwrap();
            child.wait().unwrap();
            attributes
        });
        assert!(spawned.bequeath_the_same(&forked));
    }
}
