//! The inherited attributes of a process, such as its limits and priority, read from /proc.
//!
//! A step is one start of a tool by a test. To save time, a warm server runs many steps in one
//! process, but it can neither take these attributes over from a step nor put them back after one.
//! So a step runs in a server only if its attributes are those that servers inherit from the pool,
//! their parent process. A server is used again only if its own are unchanged.
//!
//! Under Yama a process may read some of them only of itself and its descendants. So a client reads
//! its own, and sends them to the pool.

use std::collections::BTreeMap;
use std::fs;

use nix::sys::personality;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use procfs::process::{Stat, Status};
use procfs::{FromBufRead, FromRead};
use serde::{Deserialize, Serialize};

use crate::toolchain::launch::process_tag;

const fn signal_bit(number: i32) -> u64 {
    1 << (number - 1)
}

/// Signals whose settings only show how a process was started. Rust ignores SIGPIPE, and gives its
/// children the default. 32 and 33 are glibc's own: its `posix_spawn` leaves them ignored, and
/// `fork` does not.
const INCIDENTAL_SIGNALS: u64 =
    signal_bit(Signal::SIGPIPE as i32) | signal_bit(32) | signal_bit(33);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Attribute {
    Name,
    Signals,
    Limits,
    Personality,
    Credentials,
    Confinement,
    Scheduling,
    Session,
    HugePages,
    Timers,
}

impl Attribute {
    /// It completes "the script has changed …".
    pub fn description(self) -> &'static str {
        match self {
            Self::Name => "the process's name",
            Self::Signals => "which signals are ignored or blocked",
            Self::Limits => "a resource limit",
            Self::Personality => "the personality, as setarch does",
            Self::Credentials => "the user, the groups or the capabilities",
            Self::Confinement => "the root folder, a namespace or the seccomp mode",
            Self::Scheduling => "the priority or the processors",
            Self::Session => "the session",
            Self::HugePages => "the use of huge pages",
            Self::Timers => "the timers",
        }
    }
}

/// The values are only ever compared, so each is kept as text.
#[derive(Serialize, Deserialize)]
pub struct Attributes(BTreeMap<Attribute, String>);

impl Attributes {
    /// `None` if /proc cannot be read.
    pub fn own() -> Option<Self> {
        let mut own = Self::of(Pid::this())?;
        // A process whose file is not readable may not read its own personality in /proc either.
        let personality = format!("{:?}", personality::get());
        own.0.insert(Attribute::Personality, personality);
        Some(own)
    }

    /// Those of a descendant. `None` if it has gone, or /proc cannot be read.
    pub fn of(process: Pid) -> Option<Self> {
        let status = Status::from_buf_read(read_proc(process, "status")?.as_bytes()).ok()?;
        let stat = Stat::from_read(read_proc(process, "stat")?.as_bytes()).ok()?;
        let text = |file| read_proc(process, file).unwrap_or_default();

        let signals = [status.sigign, status.sigblk].map(|mask| mask & !INCIDENTAL_SIGNALS);
        let users = [status.ruid, status.euid, status.suid, status.fuid];
        let groups = [status.rgid, status.egid, status.sgid, status.fgid];
        let credentials = (users, groups, status.groups, status.capeff);
        let views = ["root", "ns/mnt", "ns/net"]
            .map(|link| fs::read_link(format!("/proc/{process}/{link}")).ok());
        let confinement = (views, status.nonewprivs, status.seccomp);
        let scheduling = (stat.nice, stat.policy, status.cpus_allowed);
        Some(Self(BTreeMap::from([
            (Attribute::Name, stat.comm),
            (Attribute::Signals, format!("{signals:?}")),
            (Attribute::Limits, without_tag(&text("limits"))),
            (Attribute::Personality, text("personality")),
            (Attribute::Credentials, format!("{credentials:?}")),
            (Attribute::Confinement, format!("{confinement:?}")),
            (Attribute::Scheduling, format!("{scheduling:?}")),
            (Attribute::Session, stat.session.to_string()),
            (Attribute::HugePages, format!("{:?}", status.thp_enabled)),
            (Attribute::Timers, text("timers")),
        ])))
    }

    /// What would differ between the children of the two processes. A name is not inherited.
    pub fn inherited_difference(&self, other: &Self) -> Option<Attribute> {
        self.differences(other)
            .find(|attribute| *attribute != Attribute::Name)
    }

    /// Whether a server is as it was `before`. Signals do not count, because the library that is
    /// preloaded into a server puts them back.
    pub fn are_unchanged(&self, before: &Self) -> bool {
        self.differences(before)
            .all(|attribute| attribute == Attribute::Signals)
    }

    fn differences(&self, other: &Self) -> impl Iterator<Item = Attribute> {
        self.0
            .iter()
            .filter(|(attribute, value)| other.0.get(attribute) != Some(value))
            .map(|(attribute, _)| *attribute)
    }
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
        assert_eq!(spawned.inherited_difference(&after("", &mut forking)), None);
    }

    #[test]
    fn limits_signals_and_names_each_count_where_they_matter() {
        let plain = after("", &mut Command::new("/bin/sh"));
        for (setup, inherited, is_unchanged) in [
            ("", None, true),
            ("ulimit -n 99", Some(Attribute::Limits), false),
            ("trap '' USR1", Some(Attribute::Signals), true),
            (r"printf 'sh:) \303' >/proc/self/comm", None, false),
        ] {
            let changed = after(setup, &mut Command::new("/bin/sh"));
            assert_eq!(changed.inherited_difference(&plain), inherited, "{setup}");
            assert_eq!(changed.are_unchanged(&plain), is_unchanged, "{setup}");
        }
    }
}
