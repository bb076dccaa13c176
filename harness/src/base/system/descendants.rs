//! Finds the processes that have left their process group, as `timeout`, Ninja's compilers and daemons do.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

/// Every script holds its own scratch folder open on this descriptor.
pub const WORK_DESCRIPTOR: u32 = 200;
/// Each round ends what the one before could still start.
const MOST_ROUNDS: usize = 100;

#[derive(Clone, Copy)]
struct Process {
    id: Pid,
    parent: Pid,
    group: Pid,
    /// With the id, it names one process for good.
    started: u64,
}

impl Process {
    /// `None` once it has ended.
    fn read(id: Pid) -> Option<Self> {
        let status = fs::read(format!("/proc/{id}/stat")).ok()?;
        // Its name comes first, and may hold anything.
        let fields: Vec<&str> = str::from_utf8(status.rsplit(|byte| *byte == b')').next()?)
            .ok()?
            .split(' ')
            .collect();
        let other = |index: usize| fields.get(index)?.parse().ok().map(Pid::from_raw);
        (!matches!(*fields.get(1)?, "Z" | "X")).then_some(())?;
        Some(Self {
            id,
            parent: other(2)?,
            group: other(3)?,
            started: fields.get(20)?.parse().ok()?,
        })
    }

    fn all() -> impl Iterator<Item = Self> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| {
            Self::read(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
        })
    }

    fn is_running(&self) -> bool {
        Self::read(self.id).is_some_and(|now| now.started == self.started)
    }

    fn signal(&self, signal: Signal) {
        if self.is_running() {
            let _ = if self.group == self.id {
                killpg(self.id, signal)
            } else {
                kill(self.id, signal)
            };
        }
    }

    /// Whether its `HOME`, its `TMPDIR` or its work descriptor is a folder for which `is_marked` holds.
    fn belongs_to(&self, is_marked: &impl Fn(&Path) -> bool) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.id)).unwrap_or_default();
        let variables = environment.split(|byte| *byte == 0);
        let mut folders = variables.filter_map(|each| {
            each.strip_prefix(b"HOME=")
                .or(each.strip_prefix(b"TMPDIR="))
        });
        folders.any(|folder| is_marked(Path::new(OsStr::from_bytes(folder))))
            || fs::read_link(format!("/proc/{}/fd/{WORK_DESCRIPTOR}", self.id))
                .is_ok_and(|work| is_marked(&work))
    }
}

/// The members of `groups`, and all that descends from them or from those `known` already.
fn family(groups: &[Pid], known: &[Process]) -> Vec<Process> {
    let is_known = |process: &Process| {
        known
            .iter()
            .any(|old| (old.id, old.started) == (process.id, process.started))
    };
    let (mut found, others): (Vec<_>, Vec<_>) =
        Process::all().partition(|process| groups.contains(&process.group) || is_known(process));
    let mut children: HashMap<Pid, Vec<Process>> = HashMap::new();
    others
        .into_iter()
        .for_each(|process| children.entry(process.parent).or_default().push(process));
    let mut next = 0;
    while let Some(parent) = found.get(next).map(|process| process.id) {
        found.extend(children.remove(&parent).unwrap_or_default());
        next += 1;
    }
    found
}

/// Ends `groups` with their descendants. With any `grace`, they first get SIGTERM and that long to clean up.
pub fn end_groups(groups: &[Pid], grace: Duration) {
    let (mut members, asked) = (family(groups, &[]), Instant::now());
    // A member is signalled through its group, which a warm server may have left since for another case's.
    let is_outside = |process: &&Process| !groups.contains(&process.group);
    if !grace.is_zero() {
        groups
            .iter()
            .for_each(|group| _ = killpg(*group, Signal::SIGTERM));
        // One that leads a group passes for all of it.
        let has_leader = |process: &&Process| {
            members
                .iter()
                .any(|other| other.id == process.group && other.id != process.id)
        };
        let leaders = members
            .iter()
            .filter(is_outside)
            .filter(|process| !has_leader(process));
        leaders.for_each(|process| process.signal(Signal::SIGTERM));
        while asked.elapsed() < grace && members.iter().any(Process::is_running) {
            std::thread::sleep(Duration::from_millis(10));
        }
        members = family(groups, &members);
    }
    members
        .iter()
        .filter(is_outside)
        .for_each(|process| process.signal(Signal::SIGKILL));
    groups
        .iter()
        .for_each(|group| _ = killpg(*group, Signal::SIGKILL));
}

/// Kills what was started in the scratch folders for which `is_marked` holds, however it has detached itself.
pub fn end_strays(is_marked: impl Fn(&Path) -> bool) {
    let Some(this) = Process::read(Pid::this()) else {
        return;
    };
    for _ in 0..MOST_ROUNDS {
        let younger = Process::all()
            .filter(|process| process.started >= this.started && process.id != this.id);
        let strays: Vec<Process> = younger
            .filter(|process| process.belongs_to(&is_marked))
            .collect();
        if strays.is_empty() {
            return;
        }
        strays
            .iter()
            .for_each(|process| process.signal(Signal::SIGKILL));
        std::thread::sleep(Duration::from_millis(1));
    }
}
