//! A second process that ends samebits's children and removes its scratch folders if samebits
//! itself is killed.
//!
//! It reads what to watch from a pipe. The pipe closes however samebits dies, even by SIGKILL.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{ChildStdin, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::descendants::{GRACE, end_groups, end_strays};
use super::files::remove_tree;

/// samebits is the reaper when it is started under this name.
const NAME: &str = "samebits-reaper";

/// Whether this program would do the reaper's job if it were started again. One that only links
/// this library, such as its unit tests, would do its own work a second time, without end.
static CAN_BE_REAPER: AtomicBool = AtomicBool::new(false);

/// `None` if the reaper could not be started; samebits then works without one.
static PIPE: LazyLock<Option<Mutex<ChildStdin>>> = LazyLock::new(|| start().map(Mutex::new));

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Resource {
    ProcessGroup(i32),
    /// The folder, and every process that was started in it.
    ScratchFolder(PathBuf),
    /// Something that these commands remove.
    RemovedBy(Vec<Vec<String>>),
}

/// One line on the pipe.
#[derive(Serialize, Deserialize)]
enum Request {
    Watch(Resource),
    Release(Resource),
}

/// If samebits dies before this is dropped, the reaper cleans up the resource.
pub(super) struct Watch(Resource);

impl Watch {
    pub(super) fn new(resource: Resource) -> Self {
        send(&Request::Watch(resource.clone()));
        Self(resource)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        send(&Request::Release(self.0.clone()));
    }
}

/// Commands that the reaper runs if samebits dies before this is dropped.
pub struct Errand {
    _watch: Watch,
}

impl Errand {
    pub fn if_killed(commands: Vec<Vec<String>>) -> Self {
        Self {
            _watch: Watch::new(Resource::RemovedBy(commands)),
        }
    }
}

/// Says that this program calls [`run_if_invoked`] when it starts.
pub fn enable() {
    CAN_BE_REAPER.store(true, Ordering::Relaxed);
}

fn start() -> Option<ChildStdin> {
    if !CAN_BE_REAPER.load(Ordering::Relaxed) {
        return None;
    }
    let reaper = Command::new(std::env::current_exe().ok()?)
        .arg0(NAME)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    reaper.ok()?.stdin
}

fn send(request: &Request) {
    if let Some(pipe) = PIPE.as_ref()
        && let Ok(line) = serde_json::to_string(request)
    {
        let mut pipe = pipe.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = pipe.write_all((line + "\n").as_bytes());
    }
}

/// Does the reaper's job, if this process was started as the reaper.
pub fn run_if_invoked() -> Option<ExitCode> {
    if std::env::args_os().next()? != NAME {
        return None;
    }
    clean_up(still_watched_at_end(std::io::stdin().lock()));
    Some(ExitCode::SUCCESS)
}

fn still_watched_at_end(pipe: impl BufRead) -> HashSet<Resource> {
    let mut watched = HashSet::new();
    for line in pipe.lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(Request::Watch(resource)) => {
                watched.insert(resource);
            }
            Ok(Request::Release(resource)) => {
                watched.remove(&resource);
            }
            Err(_) => {}
        }
    }
    watched
}

fn clean_up(resources: HashSet<Resource>) {
    let mut groups = Vec::new();
    let mut folders = Vec::new();
    let mut commands = Vec::new();
    for resource in resources {
        match resource {
            // To `killpg`, 0 means the caller's own group and 1 means every process.
            Resource::ProcessGroup(..=1) => {}
            Resource::ProcessGroup(group) => groups.push(Pid::from_raw(group)),
            Resource::ScratchFolder(folder) => folders.push(folder),
            Resource::RemovedBy(more) => commands.extend(more),
        }
    }
    if !groups.is_empty() {
        end_groups(&groups, GRACE);
    }
    for (program, args) in commands.iter().filter_map(|words| words.split_first()) {
        let _ = Command::new(program).args(args).status();
    }
    for folder in folders {
        end_strays(|path| path.starts_with(&folder));
        let _ = remove_tree(&folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_is_not_samebits_is_not_started_again() {
        assert!(PIPE.is_none());
    }
}
