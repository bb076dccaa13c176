//! Ends everything that a child of samebits started, including the processes that have left its
//! process group, as `timeout`, Ninja's compilers and daemons do.
//!
//! Most are found through their parents. A stray is one that has no such link any more, and is
//! recognised by the scratch folder in which it was started.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use procfs::process::{FDTarget, Process, all_processes};

/// The shell script of every test holds its scratch folder open on this descriptor. Children
/// inherit it, so a stray is recognised even if it has cleared its environment.
pub const WORK_DESCRIPTOR: u32 = 200;
/// How long a program has to clean up. Make needs it to remove a file that it was writing.
pub(super) const GRACE: Duration = Duration::from_secs(1);
/// A stray can start another before it is killed, so the search is repeated, up to this often.
const MOST_ROUNDS: usize = 100;

/// A process as it was when `/proc` was read.
#[derive(Clone, Copy)]
struct Snapshot {
    id: Pid,
    parent: Pid,
    group: Pid,
    /// In clock ticks since boot. Ids are reused, but never together with a start time.
    start_time: u64,
}

impl Snapshot {
    /// `None` if the process has ended, even if it has not been reaped.
    fn of(process: &Process) -> Option<Self> {
        let stat = process.stat().ok()?;
        if matches!(stat.state, 'Z' | 'X') {
            return None;
        }
        Some(Self {
            id: Pid::from_raw(stat.pid),
            parent: Pid::from_raw(stat.ppid),
            group: Pid::from_raw(stat.pgrp),
            start_time: stat.starttime,
        })
    }

    fn of_id(id: Pid) -> Option<Self> {
        Self::of(&Process::new(id.as_raw()).ok()?)
    }

    fn is_same_process(&self, other: &Self) -> bool {
        self.id == other.id && self.start_time == other.start_time
    }

    fn is_running(&self) -> bool {
        Self::of_id(self.id).is_some_and(|now| now.is_same_process(self))
    }

    /// If the process leads a group, the whole group gets the signal.
    fn signal(&self, signal: Signal) {
        if !self.is_running() {
            return;
        }
        if self.group == self.id {
            let _ = killpg(self.id, signal);
        } else {
            let _ = kill(self.id, signal);
        }
    }
}

/// Every process that can be read. Each item holds a file descriptor, so collecting them could
/// exhaust this process's descriptors.
fn processes() -> impl Iterator<Item = Process> {
    all_processes().into_iter().flatten().flatten()
}

/// The members of `groups`, those of `known` that still run, and all their descendants.
fn process_tree(groups: &[Pid], known: &[Snapshot]) -> Vec<Snapshot> {
    let mut tree = Vec::new();
    let mut children: HashMap<Pid, Vec<Snapshot>> = HashMap::new();
    for process in processes().filter_map(|process| Snapshot::of(&process)) {
        let is_known = known.iter().any(|old| old.is_same_process(&process));
        if is_known || groups.contains(&process.group) {
            tree.push(process);
        } else {
            children.entry(process.parent).or_default().push(process);
        }
    }
    let mut next = 0;
    while next < tree.len() {
        if let Some(children) = children.remove(&tree[next].id) {
            tree.extend(children);
        }
        next += 1;
    }
    tree
}

/// Ends the process `groups` with their descendants. Unless `grace` is zero, they first get SIGTERM
/// and that long to clean up.
///
/// A member of `groups` is signalled only through its group and never by its id. It may be a warm
/// server (an emulated tool's process that tests reuse), which can have moved to another test's
/// group since it was listed.
pub(super) fn end_groups(groups: &[Pid], grace: Duration) {
    let mut tree = process_tree(groups, &[]);
    if !grace.is_zero() {
        let deadline = Instant::now() + grace;
        ask_to_terminate(groups, &tree);
        while Instant::now() < deadline && tree.iter().any(Snapshot::is_running) {
            std::thread::sleep(Duration::from_millis(10));
        }
        tree = process_tree(groups, &tree);
    }
    for process in &tree {
        if !groups.contains(&process.group) {
            process.signal(Signal::SIGKILL);
        }
    }
    signal_groups(groups, Signal::SIGKILL);
}

/// Sends SIGTERM once to each process in `tree`.
fn ask_to_terminate(groups: &[Pid], tree: &[Snapshot]) {
    signal_groups(groups, Signal::SIGTERM);
    for process in tree {
        let is_signalled_with_its_leader =
            process.group != process.id && tree.iter().any(|other| other.id == process.group);
        if !groups.contains(&process.group) && !is_signalled_with_its_leader {
            process.signal(Signal::SIGTERM);
        }
    }
}

fn signal_groups(groups: &[Pid], signal: Signal) {
    for group in groups {
        let _ = killpg(*group, signal);
    }
}

/// Kills what was started in a folder for which `is_scratch` holds, however it has detached itself.
pub fn end_strays(is_scratch: impl Fn(&Path) -> bool) {
    let Some(samebits) = Snapshot::of_id(Pid::this()) else {
        return;
    };
    for _ in 0..MOST_ROUNDS {
        let strays = find_strays(&samebits, &is_scratch);
        if strays.is_empty() {
            return;
        }
        for stray in strays {
            stray.signal(Signal::SIGKILL);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn find_strays(samebits: &Snapshot, is_scratch: &impl Fn(&Path) -> bool) -> Vec<Snapshot> {
    let mut strays = Vec::new();
    for process in processes() {
        // The age comes first, as it spares reading the environment of most processes.
        if let Some(snapshot) = Snapshot::of(&process)
            && snapshot.start_time >= samebits.start_time
            && snapshot.id != samebits.id
            && was_started_in(&process, is_scratch)
        {
            strays.push(snapshot);
        }
    }
    strays
}

/// Whether `is_scratch` holds for its `HOME`, its `TMPDIR` or the folder at `WORK_DESCRIPTOR`.
fn was_started_in(process: &Process, is_scratch: &impl Fn(&Path) -> bool) -> bool {
    let environment = process.environ().unwrap_or_default();
    for name in ["HOME", "TMPDIR"] {
        if let Some(folder) = environment.get(OsStr::new(name))
            && is_scratch(Path::new(folder))
        {
            return true;
        }
    }
    let work = process.fd_from_fd(WORK_DESCRIPTOR.cast_signed());
    work.is_ok_and(|work| matches!(work.target, FDTarget::Path(folder) if is_scratch(&folder)))
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_stray_is_known_by_its_home_its_temporary_folder_or_its_work_descriptor() {
        let folder = tempfile::tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let this = Snapshot::of_id(Pid::this()).unwrap();
        for (variable, setup, is_stray) in [
            ("HOME", ":", true),
            ("TMPDIR", ":", true),
            ("OTHER", "exec 200<\"$OTHER\"", true),
            ("OTHER", ":", false),
        ] {
            let mut child = Command::new("bash")
                .args(["-c", &format!("{setup}; echo; read line")])
                .env(variable, &scratch)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
            let strays = find_strays(&this, &|path| path == scratch);
            child.wait().unwrap();
            let id = Pid::from_raw(child.id().cast_signed());
            let is_found = strays.iter().any(|stray| stray.id == id);
            assert_eq!(is_found, is_stray, "{variable}, {setup}");
        }
    }
}
