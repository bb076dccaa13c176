//! The inherited attributes of a process, such as its limits and priority, read from /proc.
//!
//! A step is one start of a tool by a test. To save time, a warm server runs many steps in one
//! process, but it can neither take these attributes over from a step nor put them back after one.
//! So a step runs in a server only if its attributes are those that servers inherit from the pool,
//! their parent process. A server is used again only if its own are unchanged.

use std::fs;
use std::path::PathBuf;

use nix::sys::personality;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use procfs::process::{Stat, Status};
use procfs::{FromBufRead, FromRead};

use crate::toolchain::launch::process_tag;

const fn signal_bit(number: i32) -> u64 {
    1 << (number - 1)
}

/// Signals whose settings only show how a process was started. Rust ignores SIGPIPE, and gives its
/// children the default. 32 and 33 are glibc's own: its `posix_spawn` leaves them ignored, and
/// `fork` does not.
const INCIDENTAL_SIGNALS: u64 =
    signal_bit(Signal::SIGPIPE as i32) | signal_bit(32) | signal_bit(33);

pub struct Attributes {
    name: String,
    signals: SignalMasks,
    settings: Settings,
    /// Under Yama this can be read only of a descendant, so a client tells the pool its own.
    personality: Option<String>,
}

#[derive(PartialEq)]
struct SignalMasks {
    ignored: u64,
    blocked: u64,
}

#[derive(PartialEq)]
struct Settings {
    users: [u32; 4],
    groups: [u32; 4],
    supplementary_groups: Vec<u32>,
    capabilities: u64,
    no_new_privileges: Option<u64>,
    seccomp_mode: Option<u32>,
    allowed_cpus: Option<Vec<u32>>,
    has_huge_pages: Option<bool>,
    session: i32,
    niceness: i64,
    scheduling_policy: Option<u32>,
    root_and_namespaces: [Option<PathBuf>; 3],
    // The text of files in /proc. It is only ever compared, so it is not parsed.
    limits: Option<String>,
    timers: Option<String>,
}

impl Attributes {
    /// `None` if the process has gone, or /proc cannot be read.
    pub fn of(process: Pid) -> Option<Self> {
        let status = Status::from_buf_read(read_proc(process, "status")?.as_bytes()).ok()?;
        let stat = Stat::from_read(read_proc(process, "stat")?.as_bytes()).ok()?;
        Some(Self {
            name: stat.comm,
            personality: read_proc(process, "personality"),
            signals: SignalMasks {
                ignored: status.sigign & !INCIDENTAL_SIGNALS,
                blocked: status.sigblk & !INCIDENTAL_SIGNALS,
            },
            settings: Settings {
                users: [status.ruid, status.euid, status.suid, status.fuid],
                groups: [status.rgid, status.egid, status.sgid, status.fgid],
                supplementary_groups: status.groups,
                capabilities: status.capeff,
                no_new_privileges: status.nonewprivs,
                seccomp_mode: status.seccomp,
                allowed_cpus: status.cpus_allowed,
                has_huge_pages: status.thp_enabled,
                session: stat.session,
                niceness: stat.nice,
                scheduling_policy: stat.policy,
                root_and_namespaces: ["root", "ns/mnt", "ns/net"]
                    .map(|link| fs::read_link(format!("/proc/{process}/{link}")).ok()),
                limits: read_proc(process, "limits").map(|text| without_tag(&text)),
                timers: read_proc(process, "timers"),
            },
        })
    }

    /// Whether a child of either process would start out the same. A name is not inherited.
    pub fn children_would_match(&self, other: &Self) -> bool {
        self.signals == other.signals && self.settings == other.settings
    }

    /// Whether a server is as it was `before`. Signals do not count, because the library that is
    /// preloaded into a server puts them back.
    pub fn are_unchanged(&self, before: &Self) -> bool {
        self.name == before.name
            && self.settings == before.settings
            && self.personality == before.personality
    }
}

/// This process's personality, which says for one whether its addresses are randomised.
pub fn own_personality() -> Option<i32> {
    personality::get().ok().map(|persona| persona.bits())
}

/// One of the limits is the observer's tag, which is another in each step.
fn without_tag(limits: &str) -> String {
    let lines = limits.lines();
    lines
        .filter(|line| !line.starts_with(process_tag::LIMIT_NAME))
        .collect()
}

/// A file of `process` in /proc. `procfs` would refuse one that is not UTF-8, and the kernel cuts
/// a process's name after 15 bytes, even inside a character.
pub fn read_proc(process: Pid, file: &str) -> Option<String> {
    let bytes = fs::read(format!("/proc/{process}/{file}")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use nix::errno::Errno;
    use nix::libc;

    use super::*;

    /// The attributes of a shell after it has run `setup`.
    fn after(setup: &str, command: &mut Command) -> Attributes {
        let mut child = command
            .args(["-c", &format!("{setup}\necho; read line")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let attributes = Attributes::of(Pid::from_raw(child.id().cast_signed())).unwrap();
        child.wait().unwrap();
        attributes
    }

    /// glibc's `sigaction` will not touch this signal.
    fn reset_signal_32() -> std::io::Result<()> {
        let default_action = [0u64; 4];
        // SAFETY: the kernel only reads `default_action`, which is large enough.
        let result =
            unsafe { libc::syscall(libc::SYS_rt_sigaction, 32, default_action.as_ptr(), 0, 8) };
        Errno::result(result)?;
        Ok(())
    }

    #[test]
    fn how_a_process_was_started_makes_no_difference() {
        let spawned = after("", &mut Command::new("/bin/sh"));
        let mut forking = Command::new("/bin/sh");
        // SAFETY: that is one system call, safe between `fork` and `exec`.
        unsafe { forking.pre_exec(reset_signal_32) };
        assert!(spawned.children_would_match(&after("", &mut forking)));
    }

    #[test]
    fn limits_signals_and_names_each_count_where_they_matter() {
        let plain = after("", &mut Command::new("/bin/sh"));
        for (setup, children_match, is_unchanged) in [
            ("", true, true),
            ("ulimit -n 99", false, false),
            ("trap '' USR1", false, true),
            (r"printf 'sh:) \303' >/proc/self/comm", true, false),
        ] {
            let changed = after(setup, &mut Command::new("/bin/sh"));
            assert_eq!(
                changed.children_would_match(&plain),
                children_match,
                "{setup}"
            );
            assert_eq!(changed.are_unchanged(&plain), is_unchanged, "{setup}");
        }
    }
}
